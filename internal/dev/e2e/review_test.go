package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

// worker starts smith in a worktree, where it may do anything.
func worker(r *rig.Rig, title string) api.Session {
	id := r.NewSession("--worktree", "--title", title, "smith")
	r.Must("approval-mode", id, "always-approve")
	return r.AwaitState(id, harness.Idle)
}

func mustHold(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %q (%v), not %q", path, got, err, want)
	}
}

func commentsOn(r *rig.Rig, id string) []api.Comment {
	return rig.JSON[[]api.Comment](r, "review", "list", id, "--json")
}

func inboxKinds(r *rig.Rig) (kinds []api.ItemKind) {
	for _, item := range rig.Call(r, api.ListInbox, api.None{}) {
		kinds = append(kinds, item.Kind)
	}
	return kinds
}

func TestClaudeGetsCommentsAndItsTurnIsUndone(t *testing.T) {
	t.Parallel()
	r, m := projectRig(t)
	id := r.NewSession("--worktree", "--title", "poet", "claude")
	poem := filepath.Join(r.Session(id).Cwd, "poem.txt")
	m.On("write a poem", model.Shell(`printf 'roses\nviolets\nsugar\n' >poem.txt; echo x >notes.txt`), model.Say("Written."))
	m.On("has reviewed your changes", model.Shell(`printf 'TITLE\nroses\nviolets\nhoney\n' >poem.txt`), model.Say("Revised."))
	m.On("what now", model.Say("I see."))
	r.Must("approval-mode", id, "always-approve")
	r.Must("send", "--wait", id, "write a poem")
	r.AwaitSession(id, "work to review", func(api.Session) bool { return slices.Contains(inboxKinds(r), api.ReviewItem) })

	r.Must("review", "comment", id, "poem.txt:1-2", "Give it a title.")
	r.Must("review", "comment", id, "poem.txt:3", "Too sweet.")
	r.Must("stop", id) // it is resumed for the comments
	r.Must("review", "send", id)
	mustSay(t, r.Must("result", id), "Revised.")
	mustSay(t, m.Asked("has reviewed your changes")[0].Prompt,
		"poem.txt:1-2\n```\nroses\nviolets\n```\nGive it a title.", "poem.txt:3\n```\nsugar\n```\nToo sweet.")
	for _, scope := range [][]string{{"--turn", "2"}, {"--since-review"}} {
		diff := r.Must(append([]string{"diff", id}, scope...)...)
		if !strings.Contains(diff, "\n+TITLE\n roses\n violets\n-sugar\n+honey") || strings.Contains(diff, "notes.txt") {
			t.Errorf("diff %v is\n%s", scope, diff)
		}
	}
	if c := commentsOn(r, id); c[0].Place() != "poem.txt:2-3" || c[0].Outdated || c[0].State != api.CommentSent ||
		!c[1].Outdated || !slices.Equal(c[1].Now, []string{"honey"}) {
		t.Errorf("the comments are %+v", c)
	}

	r.Must("undo", id)
	mustHold(t, poem, "roses\nviolets\nsugar\n")
	r.AwaitState(id, harness.Idle)
	r.Must("keys", id, "what now") // typed in the pane, so only a hook can tell the agent
	r.AwaitOutput(id, "what now")
	r.Must("keys", id, "Enter")
	r.AwaitOutput(id, "I see.")
	if !m.Asked("what now")[0].Mentions("undid the file changes of your turn 2") {
		t.Error("Claude was not told of the undo")
	}
}

func TestUndoAndRedoKeepEveryoneElsesWork(t *testing.T) {
	t.Parallel()
	r, m := smithInRepository(t)
	m.On("first", model.Shell("echo one >>main.go; mkdir d; echo new >d/new"), model.Say("ok"))
	m.On("second", model.Shell("echo two >>main.go; rm d/new"), model.Say("ok"))
	m.On("third", model.Say("ok"))
	r.Write("main.go", "package main\nmine\n")
	r.Write("staged", "s\n")
	r.Git("add", "staged")
	state := func() string { return r.Git("ls-files", "--stage") + r.Git("for-each-ref") + r.Git("count-objects") }
	before, main := state(), filepath.Join(r.Work, "main.go")
	id := r.NewSession("smith")
	r.Must("approval-mode", id, "always-approve")
	r.Must("send", "--wait", id, "first")
	r.Must("review", "turns", id)
	r.Write("between", "b\n")
	r.Must("send", "--wait", id, "second")
	mustSay(t, r.Must("diff", id, "--turn", "1", "--stat"), "d/new")
	r.Refused(1, "its latest is 2", "diff", id, "--turn", "3")
	r.CrashDaemon()

	r.Write("main.go", "package main\nmine\none\ntwo\nlater\n")
	r.Refused(1, "would lose a later edit of main.go", "undo", id)
	r.Write("main.go", "package main\nmine\none\ntwo\n")
	mustSay(t, r.Must("undo", id, "--turn", "1"), "undid turns 1 to 2")
	mustHold(t, main, "package main\nmine\n")
	mustHold(t, filepath.Join(r.Work, "between"), "b\n")
	r.Refused(1, "no turn", "undo", id)
	r.Must("redo", id)
	mustHold(t, main, "package main\nmine\none\ntwo\n")
	r.Refused(1, "nothing to redo", "redo", id)
	r.Must("undo", id)
	mustHold(t, filepath.Join(r.Work, "d/new"), "new\n")
	r.Must("send", "--wait", id, "third")
	if prompt := m.Asked("third")[0].Prompt; strings.Count(prompt, "[construct]") != 1 || !strings.Contains(prompt, "your turn 2") {
		t.Errorf("the next prompt was %q", prompt)
	}
	if after := state(); after != before {
		t.Errorf("the repository was\n%s\nand is\n%s", before, after)
	}
}

func TestAProgramThatWritesAtOnceHasItsTurnRecorded(t *testing.T) {
	t.Parallel()
	r := rigInRepository(t)
	r.Write("mine", "m\n")
	r.Must("run", "--title", "quick", "shell", "echo x >made; rm main.go")
	if done := r.Must("undo", "quick"); done != "undid turn 1; 2 files changed\n  made\n  main.go" {
		t.Errorf("it said %q", done)
	}
	if status := r.Git("status", "--porcelain"); status != "?? mine" {
		t.Errorf("the checkout has %q", status)
	}
}

func TestSeenMarksAndRevertedHunks(t *testing.T) {
	t.Parallel()
	r := rigInRepository(t)
	r.Write("list", "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n")
	r.Git("add", ".")
	r.Git("commit", "-qm", "list")
	s := r.Session(r.Shell("--worktree"))
	list := r.Write(filepath.Join(s.Cwd, "list"), "one\n2\n3\n4\n5\n6\n7\n8\n9\nten\n")
	request := api.DiffRequest{Target: api.Target{Session: s.ID}, Path: "list"}
	file := func() api.FileDiff { return rig.Call(r, api.GetDiff, request).Files[0] }
	rig.Call(r, api.MarkSeen, api.SeenRequest{Target: request.Target, Path: "list", ContentID: file().ContentID, Seen: true})
	if !file().Seen {
		t.Error("the mark is not there")
	}
	rig.Call(r, api.Revert, api.RevertRequest{DiffRequest: request, ContentID: file().ContentID, Hunk: new(1)})
	mustHold(t, list, "one\n2\n3\n4\n5\n6\n7\n8\n9\n10\n")
	if file().Seen {
		t.Error("the mark outlasted a change")
	}
	rig.Call(r, api.Revert, api.RevertRequest{DiffRequest: request, ContentID: file().ContentID})
	mustHold(t, list, "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n")
	r.Must("redo", s.ID)
	r.Must("redo", s.ID)
	mustHold(t, list, "one\n2\n3\n4\n5\n6\n7\n8\n9\nten\n")

	r.Refused(1, "its last is 10", "review", "comment", s.ID, "list:11", "x")
	r.Refused(1, "no file", "review", "comment", s.ID, "absent:1", "x")
	r.Refused(2, "name a file in", "review", "comment", s.ID, "../outside:1", "x")
	r.Must("review", "comment", s.ID, list+":1", "rm -rf .")
	r.Refused(1, "runs no agent", "review", "send", s.ID)
}

func TestAReviewingAgentsCommentsWaitForTheUser(t *testing.T) {
	t.Parallel()
	r, m := projectRig(t)
	id := r.Shell("--worktree", "--title", "work")
	r.Write(filepath.Join(r.Session(id).Cwd, "a.txt"), "one\ntwo\n")
	comment := func(line int, text string) model.Reply {
		return model.MCP("construct", "agentd_review_comment", toolArgs{"session_id": id, "path": "a.txt", "line": line, "text": text})
	}
	m.On("Review the work", model.MCP("construct", "agentd_get_diff", toolArgs{"session_id": id}),
		comment(1, "Wrong."), model.MCP("construct", "agentd_review_comment", toolArgs{"path": "a.txt", "line": 2, "text": "Odd."}), model.Say("Two findings."))
	reviewer := r.Must("review", "ask", id, "claude", "--wait")
	c := commentsOn(r, id)
	if len(c) != 2 || c[0].State != api.CommentDraft || c[0].Author != reviewer || !r.Session(reviewer).Scope.ReadOnly {
		t.Fatalf("the comments are %+v, after %q", c, m.Requests()[len(m.Requests())-1].Results)
	}
	if !slices.Contains(inboxKinds(r), api.DraftsItem) {
		t.Errorf("the inbox has %v", inboxKinds(r))
	}
	r.Refused(1, "no comment to send", "review", "send", id)
	r.Must("review", "keep", id, c[0].ID)
	r.Must("review", "drop", id, c[1].ID)
	if badge := r.Session(id).Review; badge.Drafts != 0 || badge.Unsent != 1 {
		t.Errorf("the badge is %+v", badge)
	}
	r.Must("review", "resolve", id, c[0].ID)
	if c = commentsOn(r, id); len(c) != 1 || c[0].State != api.CommentResolved {
		t.Errorf("the comments are %+v", c)
	}
}

func TestReviewAndLandingOverHTTPOnAnotherHost(t *testing.T) {
	t.Parallel()
	r, far := withHost(t)
	far.Write("a", "a\n")
	far.Write(".construct/config.toml", "[worktree]\ncheck = 'cat b'\n")
	far.Git("init", "-q")
	far.Git("add", ".")
	far.Git("commit", "-qm", "first")
	id := r.Shell("--host", "far", "--cwd", far.Work, "--worktree")
	far.Write(filepath.Join(r.Session(id).Cwd, "b"), "far away\n")
	r.Must("trust", "--session", id)
	web, path := serve(r, "127.0.0.1:0"), " /v1/sessions/"+id
	diff := fetch[api.Diff](web, 200, "GET"+path+"/diff?context=0", "")
	made := fetch[api.Comment](web, 201, "POST"+path+"/comments", `{"path":"b","line":1,"text":"Why?"}`)
	listed := fetch[[]api.Comment](web, 200, "GET"+path+"/comments", "")
	checked := fetch[api.CheckResult](web, 200, "POST"+path+"/check", "{}")
	if len(diff.Files) != 1 || len(listed) != 1 || listed[0].ID != made.ID || checked.Output != "far away\n" ||
		r.Session(id).Check.Status != api.CheckPassed {
		t.Errorf("got %+v, %+v, %+v", diff, listed, checked)
	}
	if landed := fetch[api.LandResult](web, 200, "POST"+path+"/land", "{}"); landed.Status != api.Landed || landed.Session != id {
		t.Errorf("got %+v", landed)
	}
	mustHold(t, filepath.Join(far.Work, "b"), "far away\n")
}

func TestCommentsOnRenamedAndBinaryFiles(t *testing.T) {
	t.Parallel()
	r := rigInRepository(t)
	id := r.Shell("--worktree")
	r.Must("send", "--wait", id, `mv main.go moved.go; printf 'a\0b' >data.bin`)
	for _, name := range []string{"main.go", "moved.go"} {
		r.Must("review", "comment", id, name+":1", "--old", "Why?")
	}
	for _, c := range rig.Call(r, api.ListComments, api.CommentsRequest{Target: api.Target{Session: id}}) {
		if c.Path != "moved.go" || fmt.Sprint(c.Quote) != "[package main]" {
			t.Errorf("%+v", c)
		}
	}
	mustSay(t, r.Must("review", "list", id), "moved.go:1 (old)")
	r.Refused(2, "is a binary file", "review", "comment", id, "data.bin:1", "Why?")
}
