package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/api"
	"construct/internal/dev/e2e/agents"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

// tuiCLI is how the tests drive one real agent's TUI.
type tuiCLI struct {
	id         string
	gate       bool     // it asks only if construct is told to gate it
	permissive []string // arguments with which it asks for nothing
	yes        string   // the key that allows a call in its own dialog
	clear      string   // the command that starts a new conversation
	menu       string   // a command that opens a menu
	model      string
}

var tuiCLIs = []tuiCLI{
	{id: "claude", permissive: []string{"--allowedTools=Bash,Write"}, yes: "1", clear: "/clear", menu: "/model",
		model: "claude-"},
	{id: "codex", yes: "y", clear: "/new", menu: "/model", model: "gpt-6.2-sol"},
	{id: "opencode", gate: true, yes: "Enter", clear: "/new", menu: "/models", model: "m1"},
	{id: "gemini", permissive: []string{"--yolo"}, yes: "1", clear: "/clear", menu: "/settings", model: "gemini-"},
	{id: "pi", gate: true, yes: "Enter", clear: "/new", menu: "/model", model: "m1"},
	{id: "kimi", yes: "1", clear: "/new", menu: "/model", model: "m1"},
	{id: "grok", permissive: []string{"--always-approve"}, yes: "2", clear: "/new", menu: "/settings", model: "m1"},
}

// tuiAgent is a real agent in a pane, with a scripted model behind it.
type tuiAgent struct {
	*rig.Rig
	cli     tuiCLI
	model   *model.Server
	session string
	mode    []string // the options that choose the mode and the size
}

func eachTUI(t *testing.T, test func(t *testing.T, a *tuiAgent), only ...string) {
	for _, cli := range tuiCLIs {
		if len(only) > 0 && !slices.Contains(only, cli.id) {
			continue
		}
		t.Run(cli.id, func(t *testing.T) {
			t.Parallel()
			a := &tuiAgent{Rig: rig.New(t), cli: cli, model: model.Start(t), mode: []string{"--size", "100x32"}}
			agents.Use(t, a.Rig, a.model.URL, cli.id)
			t.Cleanup(func() {
				if t.Failed() && a.session != "" {
					t.Log(a.Run("output", a.session, "--screen").Stdout, a.Run("explain", a.session).Stdout,
						a.Run("show", a.session).Stdout, a.story())
				}
			})
			test(t, a)
		})
	}
}

// eachMode is eachTUI in a pane of the default size, and again headless.
func eachMode(t *testing.T, test func(t *testing.T, a *tuiAgent), only ...string) {
	for name, mode := range map[string][]string{"interactive": {"--size", "80x24"}, "headless": {"--mode", "headless"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachTUI(t, func(t *testing.T, a *tuiAgent) {
				a.mode = mode
				test(t, a)
			}, only...)
		})
	}
}

func (a *tuiAgent) headless() bool { return slices.Contains(a.mode, "headless") }

// edit changes a file in the home, which need not exist.
func (a *tuiAgent) edit(name string, change func(text string) string) {
	text, _ := os.ReadFile(filepath.Join(a.Home, name))
	a.Write(filepath.Join(a.Home, name), change(string(text)))
}

// said returns the messages of the session's events of one type.
func (a *tuiAgent) said(kind harness.EventType) (messages []string) {
	for _, e := range eventsOfType(a.Events(a.session), kind) {
		messages = append(messages, e.Message)
	}
	return messages
}

func (a *tuiAgent) can(c harness.Capability) bool {
	return slices.Contains(catalog.Find(a.cli.id).TUI.Capabilities, c)
}

// start starts the agent. Options go to construct, and what follows a "--" to the agent.
func (a *tuiAgent) start(options ...string) {
	a.T.Helper()
	var args []string
	if i := slices.Index(options, "--"); i >= 0 {
		options, args = options[:i], options[i+1:]
	}
	if a.cli.gate {
		options = append([]string{"--gate"}, options...)
	}
	a.session = a.NewSession(slices.Concat(a.mode, options, []string{a.cli.id}, args)...)
}

// say sends a prompt, and checks the answer that the model is told to give.
func (a *tuiAgent) say(prompt, answer string) {
	a.T.Helper()
	a.model.On(prompt, model.Say(answer))
	if got := a.Must("send", a.session, prompt, "--wait", "--timeout", "90s"); got != answer {
		a.T.Fatalf("%q was answered with %q, want %q", prompt, got, answer)
	}
}

// provoke has the model ask to run a command that makes the named file.
func (a *tuiAgent) provoke(file string) api.Approval {
	a.T.Helper()
	command := "rm -f nothing; echo made > " + file
	a.model.On("make "+file, model.ShellEscalated(command), model.Say("that was "+file))
	a.Must("send", a.session, "make "+file)
	approval := a.AwaitApproval(file)
	if approval.Summary != command || approval.InPane || approval.Session != a.session {
		a.T.Fatalf("the approval is %+v, want one of %q", approval, command)
	}
	return approval
}

// answerInPane answers the CLI's own dialog, known by any of its labels, and waits for the queue to let go of the
// request.
func (a *tuiAgent) answerInPane(key string, labels ...string) {
	a.T.Helper()
	var pressed time.Time
	rig.Await(a.T, "an answer in the pane to empty the queue", func() (bool, string) {
		answered, screen := len(a.Approvals()) == 0, a.Must("output", a.session, "--screen")
		open := slices.ContainsFunc(labels, func(label string) bool { return strings.Contains(screen, label) })
		if !answered && open && time.Since(pressed) > 3*time.Second { // a CLI ignores a key that comes as its dialog opens
			pressed = time.Now()
			a.Must("keys", a.session, key)
		}
		return answered, screen
	})
}

func (a *tuiAgent) result() api.Result {
	a.T.Helper()
	return rig.Call(a.Rig, api.GetResult, api.ResultRequest{Target: api.Target{Session: a.session}})
}

func (a *tuiAgent) awaitRest() api.Session {
	a.T.Helper()
	return a.AwaitSession(a.session, "rest", func(s api.Session) bool { return s.State == harness.Idle && s.Queued == 0 })
}

func (a *tuiAgent) wantFile(name string, want bool) {
	a.T.Helper()
	if _, err := os.Stat(filepath.Join(a.Work, name)); (err == nil) != want {
		a.T.Fatalf("whether %s exists is %v, want %v", name, err == nil, want)
	}
}

// story is the transcript's turns, messages and decisions, one to a line.
func (a *tuiAgent) story() string {
	var lines []string
	for _, e := range a.Events(a.session) {
		switch e.Type {
		case harness.Message:
			lines = append(lines, e.Role+": "+e.Text)
		case harness.TurnEnded:
			lines = append(lines, fmt.Sprintf("turn %d %s", e.Turn, e.Status))
		case harness.ApprovalResolved:
			lines = append(lines, fmt.Sprintf("%s by %s", e.Decision, e.By))
		case harness.ToolUse, harness.ToolResult, harness.ProviderEvent:
			lines = append(lines, string(e.Type)+string(e.Raw))
		}
	}
	return strings.Join(lines, "\n")
}

func (a *tuiAgent) wantStory(lines ...string) {
	a.T.Helper()
	if got, want := a.story(), strings.Join(lines, "\n"); got != want {
		a.T.Fatalf("the transcript is\n%s\nwant\n%s", got, want)
	}
}

func (a *tuiAgent) decisions() []string {
	return slices.DeleteFunc(strings.Split(a.story(), "\n"),
		func(line string) bool { return !strings.Contains(line, " by ") })
}

// awaitSubagent waits for the row of a subagent named scout.
func (a *tuiAgent) awaitSubagent(state harness.State) (row api.Session) {
	a.T.Helper()
	rig.Await(a.T, "a subagent that is "+string(state), func() (bool, string) {
		for _, row = range a.Sessions() {
			if row.Native && row.Title == "scout" && row.Parent == a.session && row.State == state &&
				row.Archived == state.Ended() {
				return true, ""
			}
		}
		return false, a.Must("list", "--all")
	})
	return row
}

func (a *tuiAgent) wantSubagentsAnswer() {
	a.T.Helper()
	child := *a
	child.session = a.awaitSubagent(harness.Done).ID
	if story := child.story(); strings.Count(story, "assistant: nothing to see") != 1 || len(a.Sessions()) != 2 {
		a.T.Errorf("of %d sessions, the subagent's transcript is\n%s", len(a.Sessions()), story)
	}
}
