package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

// A token of any model in these tests costs a tenth of a cent, so each reply costs $0.15.
const testPrices = `
[prices.m1]
input = 1000
output = 1000
[prices."gpt-6.2-sol"]
input = 1000
output = 1000
`

// loopForever has the model call a tool after every result.
func loopForever(m *model.Server, prompt string) {
	m.On(prompt, slices.Repeat([]model.Reply{model.Shell("echo again")}, 5000)...)
}

func TestACapStopsAnAgentThatLoops(t *testing.T) {
	t.Parallel()
	eachMode(t, func(t *testing.T, a *tuiAgent) {
		loopForever(a.model, "go round")
		a.model.On("has now been raised", model.Say("Going on."))
		a.start("--max-tokens", "1000", "--approvals", "always-approve")
		a.Must("send", a.session, "go round")
		question := a.AwaitApproval("cap of 1000 tokens")
		if got := a.Run("result", a.session); got.Code != 1 || !strings.Contains(got.Stderr, "cap of 1000 tokens") {
			t.Errorf("the turn ended with %+v", got)
		}
		a.Refused(1, "cap of 1000 tokens", "send", a.session, "more")
		a.Must("answer", question.ID, "900000")
		a.AwaitOutput(a.session, "Going on.")
	}, "claude", "codex")
}

func TestARunAtItsCapExitsWithTheCauseAndItsChildrenCount(t *testing.T) {
	t.Parallel()
	r, m := smithRig(t)
	r.Configure(testPrices)
	loopForever(m, "go round")
	m.On("delegate", model.Shell("construct run --model anthropic:m1 smith 'go round'"), model.Shell("sleep 600"))
	got := r.Run("run", "--json", "--max-cost", "1", "--model", "anthropic:m1", "--approvals", "always-approve", "smith", "delegate")
	if got.Code != 1 || !strings.Contains(got.Stdout, `"cause": "budget"`) || !strings.Contains(got.Stdout, "the cap of $1.00") {
		t.Errorf("got %+v", got)
	}
	r.Refused(1, "no known price", "run", "--max-cost", "1", "--model", "anthropic:m2", "smith", "hello")
	r.Refused(1, "cannot be enforced", "run", "--max-cost", "1", "shell", "true")
	r.Refused(2, "above 0", "run", "--max-cost", "0", "smith", "hello")
}

func TestTheDailyBudgetHoldsTheQueueAndOutlastsADeletedSession(t *testing.T) {
	t.Parallel()
	r, _ := smithInRepository(t)
	r.Configure("[budget]\ndaily = 0.1\n" + testPrices)
	r.Run("run", "--title", "spender", "--model", "anthropic:m1", "smith", "hello") // its one reply is over the budget
	question := r.AwaitApproval("daily budget of $0.10")
	r.Must("delete", "spender")
	r.CrashDaemon()
	report := rig.JSON[api.UsageReport](r, "usage", "--by", "session", "--since", "1d", "--json")
	if len(report.Rows) != 1 || report.Rows[0].Title != "spender" || report.Today.Cost() != "~$0.15" {
		t.Errorf("got %+v", report)
	}
	r.Refused(1, "daily budget", "run", "smith", "hello")
	task := addTask(r, "--model", "anthropic:m1", "hello again")
	awaitTask(r, task, api.TaskWaiting, "daily budget")
	r.Must("answer", r.AwaitApproval(question.Summary).ID, "$5")
	awaitTask(r, task, api.TaskReview, "")
	mustSay(t, r.Must("usage"), "Today: ~$0.30 of a budget of $5.00")
}

func TestATaskAtItsCapWaitsForTheAnswerAndFailsOnANo(t *testing.T) {
	t.Parallel()
	r, m := smithInRepository(t)
	loopForever(m, "go round")
	loopForever(m, "has now been raised")
	task := addTask(r, "--max-tokens", "500", "go round")
	awaitTask(r, task, api.TaskWaiting, "cap of 500 tokens")
	r.Must("answer", r.AwaitApproval("cap of 500 tokens").ID, "9000")
	r.Must("answer", r.AwaitApproval("cap of 9000 tokens").ID, "Leave it")
	awaitTask(r, task, api.TaskFailed, "chose not to raise it")
}

func TestASessionOutOfQuotaHoldsItsAccountAndGoesOnAsTheUserSays(t *testing.T) {
	t.Parallel()
	r, m := smithInRepository(t)
	m.On("big job", model.Fail(429, "You have hit your usage limit").Retry("7200"))
	m.On("out of quota", model.Shell("touch big"), model.Say("Finished."))
	big := addTask(r, "big job")
	question := r.AwaitApproval("smith is out of quota until")
	s := r.Session(awaitTask(r, big, api.TaskWaiting, "the inbox asks").Sessions[0])
	if s.Cause != harness.CauseQuota || s.ResetsAt.IsZero() {
		t.Errorf("got %+v", s)
	}
	next := addTask(r, "small job")
	awaitTask(r, next, api.TaskWaiting, "smith is out of quota until")
	awaitTask(r, addTask(r, "--harness", "shell", "touch other"), api.TaskReview, "")
	r.CrashDaemon()
	r.Must("answer", r.AwaitApproval(question.Summary).ID, "Go on now")
	r.Must("task", "wait", big, next)
	mustSay(t, r.Must("diff", s.ID), "big")
}

func TestOnLimitResumeGoesOnOnceAtTheReset(t *testing.T) {
	t.Parallel()
	r, m := smithRig(t)
	r.Configure("[quota]\non_limit = 'resume'\n")
	for _, prompt := range []string{"big job", "out of quota"} {
		m.On(prompt, model.Fail(400, "Your credit balance is too low").Retry("1"))
	}
	id := r.NewSession("--mode", "headless", "--prompt", "big job", "smith")
	r.AwaitApproval("out of quota") // it got nowhere, so it is not tried a second time
	if s := r.Session(id); s.Turn != 2 {
		t.Errorf("it has had %d turns", s.Turn)
	}
}

func TestWorkIsHandedFromAClaudeThatIsGoneToCodex(t *testing.T) {
	t.Parallel()
	r, m := projectRig(t)
	m.On("write the parser", model.Shell("echo half >parser"), model.Say("Half of it is there."))
	m.On("taking over work from another agent", model.Shell("echo whole >>parser"), model.Say("It is whole."))
	old := r.NewSession("--worktree", "--approvals", "always-approve", "--prompt", "write the parser", "claude")
	r.Must("result", old)
	before := r.Session(old)
	r.Must("kill", old)
	r.Refused(1, "nobody", "handoff", old, "nobody")
	next := r.Must("handoff", old, "codex", "--note", "Keep it short.")
	mustSay(t, r.Must("result", next), "It is whole.")
	mustSay(t, m.Asked("taking over")[0].Prompt, "write the parser", "Half of it is there.", "added parser +1", "Keep it short.")
	r.Must("delete", old)
	if s := r.Session(next); s.Worktree == nil || *s.Worktree != *before.Worktree {
		t.Fatalf("got %+v", s)
	}
	r.Must("land", next)
	mustHold(t, filepath.Join(r.Work, "parser"), "half\nwhole\n")
}

// remembers has the model say whether it has been told a word earlier in the conversation.
func remembers(m *model.Server, prompt, word string) {
	m.On(prompt, model.From(func(q model.Request) model.Reply { return model.Say(fmt.Sprint(prompt, "? ", q.Mentions(word))) }))
}

func putToSleep(r *rig.Rig, id string) {
	r.T.Helper()
	process := liveProcess(r, r.AwaitState(id, harness.Idle).PID)
	rig.Await(r.T, "it to fall asleep", func() (bool, string) {
		got := r.Run("sleep", id)
		return got.Code == 0, got.Stderr
	})
	awaitProcessGone(r, process)
}

func TestASleepingAgentWakesAndRemembers(t *testing.T) {
	t.Parallel()
	eachMode(t, func(t *testing.T, a *tuiAgent) {
		remembers(a.model, "by prompt", "heliotrope")
		remembers(a.model, "by keys", "heliotrope")
		a.start()
		a.say("the word is heliotrope", "Noted.")
		putToSleep(a.Rig, a.session)
		a.CrashDaemon()
		if s := a.Session(a.session); !s.Asleep || s.State != harness.Idle || s.PID != 0 {
			t.Errorf("got %+v", s)
		}
		mustSay(t, a.Must("output", a.session, "--screen"), "Noted.")
		mustSay(t, a.Must("send", "--wait", a.session, "by prompt"), "by prompt? true")
		putToSleep(a.Rig, a.session)
		a.Must("keys", a.session, "by keys", "Enter")
		a.AwaitOutput(a.session, "by keys? true")

		a.AwaitState(a.session, harness.Idle)
		a.Must("keys", a.session, "a draft")
		a.AwaitOutput(a.session, "a draft")
		a.Refused(1, "stays awake", "sleep", a.session)
	}, "claude", "codex")
}

func TestIdleAgentsSleepByThemselvesUnlessTheyRunSomething(t *testing.T) {
	t.Parallel()
	r, m := smithRig(t)
	m.On("serve", model.Shell("setsid sleep 600 >/dev/null 2>&1 &"), model.Say("It runs."))
	server, idle, shell := r.NewSession("--approvals", "always-approve", "smith"), r.NewSession("smith"), r.Shell()
	r.Must("send", "--wait", server, "serve")
	r.Configure("[sleep]\nafter = '50ms'\n")
	r.AwaitSession(idle, "sleep", func(s api.Session) bool { return s.Asleep })
	r.Refused(1, `"sleep 600" in the background`, "sleep", server)
	r.Refused(1, "only an agent's conversation", "sleep", shell)
}

func TestAConversationFromAPlainTerminalIsAdopted(t *testing.T) {
	t.Parallel()
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		remembers(a.model, "which word", "heliotrope")
		line := map[string]string{"claude": "claude -p", "codex": "codex exec --skip-git-repo-check"}[a.cli.id]
		if got := a.Start(a.Program("/bin/sh", "-c", line+" 'the word is heliotrope'"))(); got.Code != 0 {
			t.Fatalf("got %+v", got)
		}
		found := rig.JSON[[]api.Conversation](a.Rig, "adopt", "--json")
		if len(found) != 1 || found[0].Harness != a.cli.id || found[0].Title == "" {
			t.Fatalf("got %+v", found)
		}
		if elsewhere := rig.JSON[[]api.Conversation](a.Rig, "adopt", "--json", "--cwd", "/usr"); len(elsewhere) > 0 {
			t.Errorf("another project has %+v", elsewhere)
		}
		a.session = a.Must("adopt", found[0].ID[:13])
		mustSay(t, a.Must("send", "--wait", a.session, "which word"), "which word? true")
		a.Refused(1, "in the fleet already", "adopt", found[0].ID)
		if used := rig.JSON[api.UsageReport](a.Rig, "usage", "--json").Total; used.Output != int64(model.DefaultTokens.Output) {
			t.Errorf("what it had used before counts as today's: %+v", used)
		}
	}, "claude", "codex")
}

func TestHeadlessWorkIsNotHandedToAShell(t *testing.T) {
	t.Parallel()
	r, _ := smithRig(t)
	id := r.NewSession("--mode", "headless", "--prompt", "hello", "smith")
	r.Must("result", id)
	r.Refused(2, "shell is not an agent that can take over", "handoff", id, "shell")
}

func TestACapOnCostStopsEachCLIsOwnModelWithNoPriceSet(t *testing.T) {
	t.Parallel()
	r, m := projectRig(t)
	loopForever(m, "go round")
	for _, cli := range []string{"claude", "codex"} {
		r.Refused(1, "is reached", "run", "--max-cost", "0.005", "--approvals", "always-approve", cli, "go round")
	}
}
