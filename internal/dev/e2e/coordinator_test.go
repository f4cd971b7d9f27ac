package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"construct/internal/dev/e2e/agents"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

// projectRig is a repository with one commit, and the real Claude Code and Codex.
func projectRig(t *testing.T) (*rig.Rig, *model.Server) {
	m := model.Start(t)
	r := rig.New(t)
	agents.Use(t, r, m.URL, "claude", "codex")
	r.Write("README", "A project.\n")
	r.Git("init")
	r.Git("add", ".")
	r.Git("commit", "-m", "Begin")
	return r, m
}

// approveInMinibuffer answers the oldest request, which must hold this text, as a person does.
func approveInMinibuffer(r *rig.Rig, tui *rig.Terminal, text string) {
	r.T.Helper()
	request := r.AwaitApproval(text)
	rig.Await(r.T, text+" in the minibuffer", func() (bool, string) {
		screen := tui.Screen()
		return strings.Contains(screen[strings.LastIndexByte(screen, '\n'):], text), screen
	})
	tui.Keys("C-b", "a", "y")
	rig.Await(r.T, "the answer", func() (bool, string) {
		screen := tui.Screen()
		if queue := r.Approvals(); len(queue) == 0 || queue[0].ID != request.ID {
			return true, ""
		}
		if strings.Contains(screen, "Not answered") { // the key came too soon after the request before
			tui.Keys("C-b", "a")
			tui.AwaitGone("Not answered")
			tui.Keys("y")
		}
		return false, screen
	})
}

func TestSmithCoordinatesTwoHarnesses(t *testing.T) {
	t.Parallel()
	r, m := projectRig(t)
	claudeMay, codexMay := model.NewGate(), model.NewGate()
	m.On("Write the greeting", model.Shell("echo hello > greeting.txt").After(claudeMay), model.Say("Greeted."))
	m.On("Write the farewell", model.ShellEscalated("echo goodbye > farewell.txt").After(codexMay), model.Say("Parted."))
	start := func(harness, prompt string) model.Reply {
		return model.Use("agentd_create_session", toolArgs{"harness": harness, "title": harness + "-job", "worktree": true, "prompt": prompt})
	}
	both := func(tool string, more toolArgs) (calls model.Reply) {
		for _, more["session_id"] = range []string{"claude-job", "codex-job"} {
			calls = model.Together(calls, model.Use(tool, more))
		}
		return calls
	}
	m.On("split the work",
		model.Together(start("claude", "Write the greeting"), start("codex", "Write the farewell")),
		both("agentd_wait", toolArgs{"for": []string{"idle", "done", "errored"}}),
		both("agentd_get_diff", toolArgs{}),
		model.From(func(q model.Request) model.Reply {
			return model.Say("Both are in.\n```diff\n" + q.Results[4] + q.Results[5] + "```")
		}))

	tui := r.Open(140, 50, "new", "--title", "lead", "--prompt", "split the work", "smith")
	tui.Await("agentd_create_session")
	approveInMinibuffer(r, tui, `harness="claude"`)
	approveInMinibuffer(r, tui, `harness="codex"`)
	claudeMay.Release()
	approveInMinibuffer(r, tui, "greeting.txt")
	codexMay.Release()
	approveInMinibuffer(r, tui, "farewell.txt")

	tui.Await("+hello")
	tui.Await("+goodbye")
	waited := m.Asked("split the work")[2].Results
	mustSay(t, waited[2]+waited[3], `"answer":"Greeted."`, `"answer":"Parted."`)
	if status := r.Git("status", "--porcelain"); status != "" || r.Session("codex-job").Parent != r.Session("lead").ID {
		t.Errorf("the checkout has %q, and the fleet is %+v", status, r.Sessions())
	}
}

func TestClaudeHasCodexWorkAndOffersTheMerge(t *testing.T) {
	t.Parallel()
	r, m := projectRig(t)
	id := r.NewSession("--title", "reviewer", "claude")
	codex := toolArgs{"session_id": "implementer"}
	m.On("Add the feature", model.ShellEscalated("echo shiny > feature.txt"), model.Say("Added."))
	m.On("get it built",
		model.MCP("construct", "agentd_list_sessions", toolArgs{}),
		model.MCP("construct", "agentd_create_session", toolArgs{"harness": "codex", "title": "implementer", "worktree": true, "prompt": "Add the feature"}),
		model.MCP("construct", "agentd_wait", toolArgs{"session_id": "implementer", "for": []string{"idle", "errored"}}),
		model.MCP("construct", "agentd_get_diff", codex),
		model.Write(filepath.Join(r.Dirs.Widgets(id), "review.md"), "The diff is sound.\n\n[Looks good](agentd:action/accept)\n"),
		model.Say("It awaits your word."))
	m.On("OBSERVATION: ui.action", model.Say("Merge away."))

	tui := r.Open(160, 45, "attach", id)
	r.Must("send", id, "get it built")
	r.Must("approve", r.AwaitApproval("implementer").ID) // the tools that read, and the widget, ask nobody
	r.Must("approve", r.AwaitApproval("feature.txt").ID)
	mustSay(t, r.Must("result", id), "It awaits your word.")
	results := m.Asked("get it built")[4].Results
	mustSay(t, results[0], `"title":"reviewer"`, `"you":true`)
	mustSay(t, results[3], "feature.txt", "+shiny")

	tui.Await("The diff is sound.")
	x, y := tui.Await("│ [Looks good]") // in the panel, not in Claude's echo of the file
	tui.Click(x+3, y)
	tui.Await("Merge away.")
	mustSay(t, m.Asked("OBSERVATION")[0].Prompt, `{"panel_id":"review","action_id":"accept","label":"Looks good"}`)

	r.Must("merge", "implementer")
	if merged, _ := os.ReadFile(filepath.Join(r.Work, "feature.txt")); string(merged) != "shiny\n" {
		t.Errorf("the checkout has %q", merged)
	}
}
