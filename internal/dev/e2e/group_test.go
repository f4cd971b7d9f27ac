package e2e

import (
	"slices"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/agents"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

// byAgent gives Claude one reply and Codex another.
func byAgent(claude, codex model.Reply) model.Reply {
	return model.From(func(r model.Request) model.Reply {
		if r.Wire == model.Anthropic {
			return claude
		}
		return codex
	})
}

func TestAGroupAnswersSideBySideFromItsOwnWorktrees(t *testing.T) {
	t.Parallel()
	r, m := rigInRepository(t), model.Start(t)
	agents.Use(t, r, m.URL, "claude", "codex")
	claudes, codexes := model.NewGate(), model.NewGate()
	m.On("which way", byAgent(model.Say("go left").After(claudes), model.Say("go right").After(codexes)))
	m.On("and then", byAgent(model.Say("straight on"), model.Fail(400, "out of ideas")))
	id := r.NewSession("--size", "100x30", "--room", "debate", "--prompt", "which way?", "group", "claude", "codex")
	rig.Await(t, "both to be asked at once", func() (bool, string) { return len(m.Asked("which way")) == 2, r.Output(id) })
	claudes.Release()
	mustSay(t, r.AwaitOutput(id, "Waiting for 1 more"), "go left")
	codexes.Release()
	output := r.AwaitOutput(id, "go right")
	if !slices.ContainsFunc(strings.Split(output, "\n"), func(row string) bool {
		return strings.Contains(row, "go left") && strings.Contains(row, "│ go right")
	}) || strings.Contains(output, "Waiting for") {
		t.Errorf("the answers are not side by side:\n%s", output)
	}
	members := slices.DeleteFunc(r.Sessions(), func(s api.Session) bool { return s.Parent != id })
	if len(members) != 2 || members[0].Worktree == nil || members[1].Worktree == nil || members[0].Cwd == members[1].Cwd {
		t.Fatalf("the members are %+v", members)
	}
	if rooms := rig.JSON[[]api.Room](r, "room", "who", "--all", "--json"); len(rooms) != 1 || rooms[0].Name != "shared:debate" || len(rooms[0].Members) != 2 {
		t.Errorf("the rooms are %+v", rooms)
	}

	r.Must("stop", id)
	for _, member := range members {
		r.AwaitState(member.ID, harness.Done)
	}
	res := r.Run("send", id, "and then?", "--wait")
	if res.Code != 1 || !strings.Contains(res.Stderr, "1 of 2 agents did not complete the turn: codex") {
		t.Errorf("a turn that one member failed gave %+v", res)
	}
	answer := res.Stdout
	if !strings.Contains(answer, "straight on") || !strings.Contains(answer, "out of ideas") || len(r.Sessions()) != 3 {
		t.Errorf("after a restart it has %d sessions, and says\n%s", len(r.Sessions()), answer)
	}
	if !slices.ContainsFunc(m.Asked("and then"), func(r model.Request) bool { return r.Mentions("go left") }) {
		t.Error("the conversation was not resumed")
	}
}

func TestAGroupThatCannotStartLeavesNoMembers(t *testing.T) {
	t.Parallel()
	r := rigInRepository(t)
	agents.Use(t, r, model.Start(t).URL, "claude")
	r.Refused(1, "2 to 8 agents", "new", "--no-tui", "group", "claude")
	r.Refused(1, "nonesuch", "run", "group", "hello", "--", "claude", "nonesuch")
	r.Refused(1, "ZAI_API_KEY", "run", "group", "hello", "--", "claude", "zai") // which shows only once claude has started
	if left := r.Sessions(); len(left) != 1 || r.Git("branch") != "* main" {
		t.Errorf("left behind: %+v and %s", left, r.Git("branch"))
	}
}

func TestInterruptingAGroupKeepsTheAnswersThatCame(t *testing.T) {
	t.Parallel()
	r, m := smithRig(t)
	r.Setenv("OPENAI_BASE_URL", m.URL+"/v1")
	never := model.NewGate()
	m.On("which way", byAgent(model.Say("go left"), model.Say("too late").After(never)))
	id := r.NewSession("--size", "100x30", "--prompt", "which way?", "group", "smith", "smith:openai:slow")
	r.AwaitOutput(id, "go left")
	<-never.Reached()
	r.Must("interrupt", id)
	mustSay(t, r.Run("result", id, "--json").Stdout, `"cancelled"`, "go left", "it was interrupted")
	r.AwaitState("smith:openai:slow", harness.Idle)
}

func TestAGroupsApprovalModeIsItsMembers(t *testing.T) {
	t.Parallel()
	r, m := smithRig(t)
	r.Setenv("OPENAI_BASE_URL", m.URL+"/v1")
	m.On("hello", model.Say("Hello."))
	id := r.NewSession("--size", "100x30", "group", "smith", "smith:openai:other")
	r.Must("approval-mode", id, string(api.AutoReview)) // while the members are still being made
	r.Must("send", "--wait", id, "hello")
	for _, s := range r.Sessions() {
		if s.ApprovalMode != api.AutoReview {
			t.Errorf("%s is in mode %q", s.Title, s.ApprovalMode)
		}
	}
	for _, mode := range []api.ApprovalMode{api.AlwaysApprove, api.Manual} {
		if r.Must("approval-mode", id, string(mode)); r.Session("smith:openai:other").ApprovalMode != mode {
			t.Errorf("a member is not in mode %s", mode)
		}
	}
}

// smithGroupRig has a repository, and a model for the members "smith" and "smith:openai:other".
func smithGroupRig(t *testing.T) (*rig.Rig, *model.Server) {
	t.Parallel()
	r, m := smithRig(t)
	r.Setenv("OPENAI_BASE_URL", m.URL+"/v1")
	r.Write("cart.txt", "committed\n")
	r.Git("init")
	r.Git("add", ".")
	r.Git("commit", "-m", "start")
	return r, m
}

func TestAGroupSeesUncommittedWorkOrSaysThatItDoesNot(t *testing.T) {
	r, m := smithGroupRig(t)
	r.Write("cart.txt", "not yet in git\n")
	m.On("review", model.Use("read_file", toolArgs{"path": "cart.txt"}), sayResults())
	answer := r.Must("run", "--read-only", "group", "review", "--", "smith", "smith:openai:other")
	if strings.Count(answer, "not yet in git") != 2 {
		t.Errorf("a read-only group said\n%s", answer)
	}
	mustSay(t, r.Must("run", "group", "review", "--", "smith", "smith:openai:other"), "without your uncommitted changes")

	rig.Await(t, "the members to be archived with their groups", func() (bool, string) {
		return len(rig.JSON[[]api.Session](r, "list", "--json")) == 0, r.Must("list")
	})
	r.Must("prune")
	if left := rig.JSON[[]api.Session](r, "list", "--all", "--json"); len(left) > 0 || r.Git("branch") != "* main" {
		t.Errorf("left behind: %+v and %s", left, r.Git("branch"))
	}
}

func TestAGroupShowsItsMembersRequestsAndChanges(t *testing.T) {
	r, m := smithGroupRig(t)
	m.On("change it", byAgent(model.Shell("echo left >cart.txt"), model.Shell("echo right >cart.txt")), model.Say("Done."))
	id := r.NewSession("--prompt", "change it", "group", "smith", "smith:openai:other")
	left, right := r.AwaitApproval("echo left"), r.AwaitApproval("echo right")
	r.AwaitState(id, harness.Blocked)
	r.Must("approve", left.ID)
	r.AwaitSession(id, "the other request", func(s api.Session) bool {
		return s.State == harness.Blocked && strings.Contains(s.Detail, "echo right")
	})
	r.Must("approve", right.ID)
	r.AwaitState(id, harness.Idle)

	mustSay(t, r.Must("diff", id), "# smith ("+left.Session, "+left", "# smith:openai:other ("+right.Session, "+right")
	r.Refused(1, "construct merge "+left.Session, "merge", id)
	r.Must("merge", left.Session)
	r.Refused(1, "its member "+right.Session, "delete", id)
	r.Must("delete", "--force", id)
	if all := rig.JSON[[]api.Session](r, "list", "--all", "--json"); len(all) > 0 || r.Git("branch") != "* main" {
		t.Errorf("left behind: %+v and %s", all, r.Git("branch"))
	}
}
