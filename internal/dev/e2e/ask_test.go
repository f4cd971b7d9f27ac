package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/dev/e2e/rig"
)

func TestAScriptAsksAndHearsTheAnswer(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Must("daemon", "start")
	approved := r.Start(r.Command("ask", "deploy?"))
	first := r.AwaitApproval("deploy?")
	denied := r.Start(r.Command("ask", "drop \x1b[2J\u202ethe table?"))
	second := r.AwaitApproval("the table?")
	if list := r.Must("approvals"); strings.ContainsAny(list, "\x1b\u202e") || strings.Index(list, first.ID) > strings.Index(list, second.ID) {
		t.Errorf("the queue is shown as %q", list)
	}

	r.CrashDaemon()
	r.Must("approve", first.ID)
	r.Must("deny", second.ID, "--reason", "not today")
	r.Refused(1, "answered already", "deny", first.ID)
	if yes, no := approved(), denied(); yes.Code != 0 || no.Code != 1 || !strings.Contains(no.Stderr, "not today") {
		t.Errorf("the scripts got %+v and %+v", yes, no)
	}

	r.Refused(124, "timed out", "ask", "anyone?", "--timeout", "100ms")
	r.AwaitNoApprovals()
}

func TestNothingIsTypedIntoABlockedSession(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	id := r.Shell()
	r.Must("send", id, "construct ask 'go on?'; echo status=$?")
	approval := r.AwaitApproval("go on?")
	if s := r.Session(id); s.State != harness.Blocked || approval.Session != id {
		t.Fatalf("the session is %+v, and the approval %+v", s, approval)
	}
	r.Refused(3, "needs a person", "send", id, "echo refused")
	r.Must("send", "--queue", id, "echo que''ued")
	if out := r.Output(id); strings.Contains(out, "que") || strings.Contains(out, "refused") {
		t.Fatalf("something was typed:\n%s", out)
	}
	r.Must("approve", approval.ID)
	r.AwaitOutput(id, "status=0")
	r.AwaitOutput(id, "\nqueued\n")
}

func TestAlwaysAllowsOnlyThatExactCallAndEveryDecisionIsRecorded(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	id := r.NewSession("--prompt", "for x in one one two three; do construct ask $x; done", "shell")
	r.Must("approve", "--always", r.AwaitApproval("one").ID)
	r.AwaitApproval("two")
	r.Refused(2, "not an approval mode", "approval-mode", id, "yolo")
	r.Must("approval-mode", id, "always-approve")
	r.AwaitState(id, harness.Done)

	var decisions []string
	for i, e := range r.Events(id) {
		if e.Seq != int64(i+1) {
			t.Errorf("event %d has seq %d", i+1, e.Seq)
		}
		if e.Type == harness.ApprovalResolved {
			decisions = append(decisions, fmt.Sprint(e.Decision, " by ", e.By))
		}
	}
	if want := []string{"approved by user", "approved by always", "approved by always-approve", "approved by always-approve"}; !slices.Equal(decisions, want) {
		t.Errorf("the transcript has %q", decisions)
	}
	if found := r.Must("search", "THREE"); !strings.Contains(found, id) {
		t.Errorf("search found:\n%s", found)
	}
}

func TestTheNotifyCommandHearsOfASessionOutOfSight(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	log := r.Shell()
	r.Must("send", log, "touch news; tail -f news")
	r.Configure(`[notify]
command = ["sh", "-c", 'echo "$CONSTRUCT_NOTIFY_TITLE|$CONSTRUCT_NOTIFY_STATE|$CONSTRUCT_NOTIFY_TEXT" >>"$HOME/work/news"']`)
	r.NewSession("--title", "$(build)", "--prompt", "construct ask 'ship?'", "shell")
	r.AwaitOutput(log, "$(build)|blocked|needs you: ship?")
	r.Must("approve", r.AwaitApproval("ship?").ID)
	r.AwaitOutput(log, "$(build)|done|finished")
	if !r.Session("$(build)").Unseen {
		t.Error("it is not marked as unseen")
	}
}

func TestARunSaysWhichApprovalItWaitsFor(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Must("daemon", "start")
	u := r.Open(200, 50, "run", "--stream", "shell", "construct ask 'go on?'")
	id := r.AwaitApproval("go on?").ID
	u.Await("construct approve " + id)
	if r.Must("approve", id); u.AwaitExit() != 0 {
		t.Errorf("the run failed:\n%s", u.Screen())
	}
}
