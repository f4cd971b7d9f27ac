package e2e

import (
	"maps"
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

func TestClaudeKeepsItsStatusLineAndHooks(t *testing.T) {
	t.Parallel()
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		const settings = `{"statusLine": {"type": "command", "command": "grep -q context_window && echo 'my own line'"},
			"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "touch my-hook-ran"}]}]}}`
		path := a.Write(filepath.Join(a.Home, ".claude/settings.json"), settings)
		a.start("--gate")
		a.say("hello", "hello to you")
		a.AwaitOutput(a.session, "my own line")
		a.wantFile("my-hook-ran", true)
		a.AwaitSession(a.session, "a gauge and a cost", func(s api.Session) bool {
			return s.Context.Used > 0 && s.Context.Window > s.Context.Used && s.Usage.CostUSD > 0 &&
				s.GatedBy == harness.GatedByConstruct
		})
		if now, _ := os.ReadFile(path); string(now) != settings {
			t.Errorf("the user's settings became %s", now)
		}

		// A key changes Claude's mode, and with it who gates.
		a.Must("keys", a.session, "BTab")
		a.AwaitOutput(a.session, "accept edits")
		a.say("and now", "edits are free")
		if s := a.Session(a.session); s.GatedBy != harness.GatedByCLI || s.ApprovalMode != "" {
			t.Errorf("the session is %+v", s)
		}

		// A copy that Claude starts has an id of its own, which is not the session's.
		before := a.Session(a.session)
		a.model.On("ask a copy", model.Shell(`claude -p --settings "$(dirname "$CONSTRUCT_SESSION_WIDGETS_DIR")"/*/settings.json inner </dev/null >inner.txt`), model.Say("asked"))
		a.model.On("inner", model.Say("the copy's answer"))
		a.Must("approval-mode", a.session, "always-approve")
		a.Must("send", a.session, "ask a copy", "--wait", "--timeout", "90s")
		said, _ := os.ReadFile(filepath.Join(a.Work, "inner.txt"))
		if s := a.Session(a.session); s.ProviderSessionID != before.ProviderSessionID || len(s.Lineage) > 0 ||
			!strings.Contains(string(said), "the copy's answer") {
			t.Errorf("the copy said %q, and the session is %+v", said, s)
		}
	}, "claude")
}

func TestTheGateFollowsAModeChosenInThePane(t *testing.T) {
	t.Parallel()
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		gated := func(by harness.Gate) {
			t.Helper()
			a.AwaitSession(a.session, "to be gated by "+string(by), func(s api.Session) bool {
				return s.GatedBy == by && (s.ApprovalMode == api.Manual) == (by == harness.GatedByConstruct)
			})
		}
		if a.cli.id == "codex" { // a project's own settings show only in its rollout
			a.Write(".codex/config.toml", `sandbox_mode = "danger-full-access"`)
		}
		a.start()
		a.awaitRest()
		gated(harness.GatedByConstruct)
		switch a.cli.id {
		case "codex":
			a.say("hello", "hello to you")
			gated(harness.GatedByNobody)
		case "kimi":
			a.Must("send", a.session, "/auto")
			a.AwaitOutput(a.session, "❯ Never Ask")
			a.Must("keys", a.session, "Enter")
			gated(harness.GatedByNobody)
		case "claude":
			a.Must("keys", a.session, "BTab")
			gated(harness.GatedByCLI)
		default:
			toggle := map[string]string{"gemini": "C-y", "grok": "C-o"}[a.cli.id]
			a.Must("keys", a.session, toggle)
			gated(harness.GatedByNobody)
			a.Must("keys", a.session, toggle)
			gated(harness.GatedByConstruct)
		}
	}, "claude", "codex", "gemini", "kimi", "grok")
}

// Where keys answer, the dialog must be told from that of the other call.
func TestParallelCallsAreDecidedOneByOne(t *testing.T) {
	t.Parallel()
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		files := map[string]string{
			"rm -f nothing; echo made > one": "one", "rm -f nothing\necho '1. Yes'\necho made > two": "two",
		}
		var calls []model.Reply
		for _, command := range slices.Sorted(maps.Keys(files)) {
			calls = append(calls, model.ShellEscalated(command))
		}
		a.model.On("make both", model.Together(calls...), model.Say("that was both"))
		a.start("--prompt", "make both")
		first := a.AwaitApproval("")
		a.Must("approve", first.ID)
		second := a.AwaitApproval("")
		if files[first.Summary] == "" || files[second.Summary] == "" || first.Summary == second.Summary {
			t.Fatalf("it asked about %q and %q", first.Summary, second.Summary)
		}
		a.Must("deny", second.ID)
		a.result()
		a.wantFile(files[first.Summary], true)
		a.wantFile(files[second.Summary], false)
	}, "codex", "gemini", "kimi", "grok")
}

func TestATinyPane(t *testing.T) {
	t.Parallel()
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		a.start("--size", "38x12")
		a.say("hello", "hello to you")
		if a.cli.id == "codex" { // whose dialog then has no room for "No"
			a.model.On("make one", model.ShellEscalated("rm -f nothing; echo made > one"))
			a.Must("send", a.session, "make one")
			if approval := a.AwaitApproval("echo made > one"); !approval.InPane {
				t.Errorf("the approval is %+v", approval)
			}
		}
	}, "codex", "opencode")
}

func TestAQuestionCanBeAnsweredInThePane(t *testing.T) {
	t.Parallel()
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		type option struct {
			Label       string `json:"label"`
			Description string `json:"description"`
		}
		question := []toolArgs{
			{"question": "Which colour?", "header": "Colour", "multiSelect": false,
				"options": []option{{"Red", "warm"}, {"Blue", "cool"}}},
		}
		a.model.On("ask me", model.Use("AskUserQuestion", toolArgs{"questions": question}),
			model.From(func(r model.Request) model.Reply { return model.Say(r.LastResult()) }))
		a.start()
		a.Must("approval-mode", a.session, "always-approve")
		a.Must("send", a.session, "ask me")
		a.AwaitApproval("Which colour?")
		a.answerInPane("2", "2. Blue")
		if r := a.result(); !strings.Contains(r.Text, "Blue") {
			t.Errorf("the result is %+v", r)
		}
	}, "claude")
}

func TestAFirstPromptWaitsBehindATrustDialog(t *testing.T) {
	t.Parallel()
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		a.model.On("at last", model.Say("the first answer"))
		folder := filepath.Dir(a.Write(filepath.Join(a.Home, "unknown/file"), ""))
		a.Git("init", "--quiet", folder)
		a.start("--cwd", folder, "--prompt", "at last")
		if approval := a.AwaitApproval(""); !approval.InPane || len(a.model.Requests()) > 0 {
			t.Fatalf("the approval is %+v", approval)
		}
		if a.cli.id == "claude" { // which starts on No
			a.Must("keys", a.session, "Down")
			a.AwaitOutput(a.session, "❯ Yes")
		}
		a.answerInPane("Enter", "rust")
		a.AwaitOutput(a.session, "the first answer")
	}, "claude", "codex", "kimi")
}

func TestASubagentsRequestsAndChildren(t *testing.T) {
	t.Parallel()
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		agent := func(name, task string) model.Reply {
			return model.Use("Agent", toolArgs{"description": name, "prompt": task, "subagent_type": "general-purpose"})
		}
		a.model.On("delegate this", agent("child", "pass it on"), model.Say("delegated"))
		a.model.On("pass it on", agent("grandchild", "do the work"), model.Say("passed on"))
		a.model.On("do the work", model.Shell("touch by-subagent"), model.Say("done"))
		a.start("--prompt", "delegate this")
		approval := a.AwaitApproval("touch by-subagent")
		rig.Await(t, "nested rows", func() (bool, string) {
			all := a.Sessions()
			i := slices.IndexFunc(all, func(s api.Session) bool { return s.Title == "grandchild" })
			return i > 0 && all[i-1].Title == "child" && all[i].Parent == all[i-1].ID &&
				all[i-1].Parent == a.session, a.Must("list", "--all")
		})
		a.Must("approve", approval.ID)
		rig.Await(t, "the subagents to end", func() (bool, string) {
			return !slices.ContainsFunc(a.Sessions(),
				func(s api.Session) bool { return s.Native && !s.Archived }), a.Must("list", "--all")
		})
		a.wantFile("by-subagent", true)
	}, "claude")
}

func TestLongAndOddPromptsArriveWhole(t *testing.T) {
	t.Parallel()
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		a.start()
		for _, prompt := range []string{"1. très 日本語 👩‍👩‍👧\n\n2. Yes ❯ ─────────── end",
			strings.Repeat("a line of a long prompt\n", 4000) + "its last line"} {
			a.model.On(prompt, model.Say("all of it"))
			if res := a.Feed(prompt, "send", a.session, "-", "--wait", "--timeout", "90s"); res.Stdout != "all of it\n" {
				t.Fatalf("%.30q gave %+v", prompt, res)
			}
		}
	}, "claude", "codex")
}
