package catalog

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"construct/harness"
)

func tuiSpec(t *testing.T, args ...string) harness.Spec {
	home := t.TempDir()
	return harness.Spec{
		SessionID: "s", Command: []string{"cli"}, Args: args, Cwd: home, Dir: home, Self: "/it's here/construct",
		Env: []string{"HOME=" + home, "ZAI_API_KEY=z", "ANTHROPIC_API_KEY=secret"},
	}
}

func putFile(t *testing.T, spec harness.Spec, name, text string) {
	t.Helper()
	path := filepath.Join(spec.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func launchTUI(t *testing.T, id string, spec harness.Spec) harness.Launch {
	t.Helper()
	l, err := Find(id).TUI.Launch(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestARestartKeepsFlagsAndDropsPrompts(t *testing.T) {
	for id, c := range map[string]struct{ args, stored, keeps string }{
		"claude": {"--add-dir a b --verbose PROMPT --effort high -c", ".claude/projects/p/ID.jsonl",
			"--resume=ID --add-dir a b --verbose --effort high"},
		"zai": {"--continue -- PROMPT", ".claude/projects/p/ID.jsonl", "--resume=ID"},
		"codex": {"resume --last -s read-only --search PROMPT", ".codex/sessions/1/2/3/rollout-t-ID.jsonl",
			"--no-daemon -s read-only --search"},
		"opencode":    {"project --prompt PROMPT --agent plan -c", "", "--session=ID project --agent plan"},
		"gemini":      {"-y PROMPT -i PROMPT -m x", ".gemini/tmp/p/chats/session-t-ID.jsonl", "--resume=ID -y -m x"},
		"pi":          {"--offline PROMPT @PROMPT --thinking low", "", "--session-id ID --offline --thinking low"},
		"kimi":        {"--plan -c", ".kimi-code/sessions/w/ID/agents/main/wire.jsonl", "--session=ID --plan"},
		"grok":        {"--minimal PROMPT -m x", ".grok/sessions/w/ID/updates.jsonl", "--resume=ID --minimal -m x"},
		"antigravity": {"-i PROMPT", "", "--conversation ID"},
		"hermes":      {"--yolo", "", "chat --resume ID --no-restore-cwd --yolo"},
		"prime-agent": {"PROMPT", "sessions/other.jsonl", "other.jsonl"},
		"muse":        {"PROMPT", "", "cli resume ID --workspace DIR"},
		"aider":       {"main.py", "", "--restore-chat-history main.py"},
	} {
		spec := tuiSpec(t, strings.Fields(c.args)...)
		if first := launchTUI(t, id, spec).Argv; !slices.Equal(first[len(first)-len(spec.Args)+1:], spec.Args[1:]) {
			t.Errorf("%s starts as %q", id, first)
		}
		spec.Resume = "ID"
		if c.stored != "" {
			putFile(t, spec, c.stored, `{"type":"gemini","id":"ID"}`+"\n")
		}
		again := strings.ReplaceAll(strings.Join(launchTUI(t, id, spec).Argv, " "), spec.Dir, "DIR")
		if !strings.HasSuffix(again, c.keeps) || strings.Contains(again, "PROMPT") {
			t.Errorf("%s starts again as %s, want it to end in %s", id, again, c.keeps)
		}
	}
}

func TestPromptsStayOutOfArguments(t *testing.T) {
	for _, a := range All() {
		if !a.Agent || a.TUI == nil {
			continue
		}
		spec := tuiSpec(t)
		spec.Prompt = "-secret"
		l := launchTUI(t, a.ID, spec)
		inArgs := slices.ContainsFunc(l.Argv, func(arg string) bool { return strings.Contains(arg, "secret") })
		if want := slices.Contains([]string{"antigravity", "muse", "prime-agent"}, a.ID); inArgs != want ||
			l.SendPrompt == inArgs || slices.Contains(l.Argv, "-secret") {
			t.Errorf("%s starts as %+v", a.ID, l)
		}
	}
}

func TestZaiIsNotGivenAnthropicsKey(t *testing.T) {
	if env := harness.Env(launchTUI(t, "zai", tuiSpec(t)).Env); env.Get("ANTHROPIC_API_KEY") != "" ||
		env.Get("ANTHROPIC_AUTH_TOKEN") != "z" {
		t.Errorf("its environment is %q", env)
	}
}

func TestClaudeKeepsTheUsersSettings(t *testing.T) {
	spec := tuiSpec(t, "--settings", "mine.json")
	putFile(t, spec, ".claude/settings.json", `{"statusLine": {"type": "command", "command": "echo 'é' | cat", "padding": 2}}`)
	putFile(t, spec, "mine.json", "\ufeff{\r\n\"model\": \"m\", "+
		"\"hooks\": {\"Stop\": [{\"hooks\": [{\"command\": \"mine\"}]}]}}")
	if argv := launchTUI(t, "claude", spec).Argv; slices.Contains(argv, "mine.json") {
		t.Fatalf("a second --settings would replace ours: %q", argv)
	}
	var got struct {
		Model      string
		Hooks      map[string][]struct{ Hooks []struct{ Command string } }
		StatusLine struct {
			Command string
			Padding int
		}
	}
	data, _ := os.ReadFile(filepath.Join(spec.Dir, "settings.json"))
	err := json.Unmarshal(data, &got)
	words, _ := shellquote.Split(got.StatusLine.Command)
	if stop := got.Hooks["Stop"]; err != nil || got.Model != "m" || len(stop) != 2 ||
		stop[0].Hooks[0].Command != "mine" || got.StatusLine.Padding != 2 ||
		!slices.Equal(words, []string{spec.Self, "__hook", "claude", "StatusLine", "echo 'é' | cat"}) {
		t.Errorf("the settings are %s", data)
	}
	if _, err := Find("claude").TUI.Launch(t.Context(), tuiSpec(t, "--settings={cut")); err == nil ||
		!strings.Contains(err.Error(), "--settings") {
		t.Errorf("broken settings gave %v", err)
	}
}

func TestInteractiveGatesTellTheTruth(t *testing.T) {
	const construct, cli, nobody = harness.GatedByConstruct, harness.GatedByCLI, harness.GatedByNobody
	for _, c := range []struct {
		id, args, file, text string
		gate                 bool
		want                 harness.Gate
	}{
		{id: "claude", want: cli},
		{id: "claude", gate: true, want: construct},
		{id: "claude", args: "--permission-mode manual", want: construct},
		{id: "claude", args: "--dangerously-skip-permissions", gate: true, want: nobody},
		{id: "claude", file: ".claude/settings.local.json", text: `{"permissions":{"defaultMode":"bypassPermissions"}}`, want: nobody},
		{id: "codex", want: construct},
		{id: "codex", args: "--yolo", want: nobody},
		{id: "codex", args: "-c approval_policy=never", want: cli},
		{id: "codex", file: ".codex/config.toml", text: `sandbox_mode = "danger-full-access"`, want: nobody},
		{id: "codex", args: "-s read-only", file: ".codex/config.toml", text: `sandbox_mode = "danger-full-access"`, want: construct},
		{id: "opencode", want: nobody},
		{id: "opencode", args: "--auto", gate: true, want: nobody},
		{id: "pi", gate: true, want: construct},
		{id: "gemini", args: "--approval-mode yolo", want: nobody},
		{id: "gemini", args: "--approval-mode auto_edit", want: cli},
		{id: "gemini", file: ".gemini/settings.json", text: "// mine\n" + `{"general": {"defaultApprovalMode": "auto_edit"}}`, want: cli},
		{id: "gemini", args: "--approval-mode=default", file: ".gemini/settings.json", text: `{"general": {"defaultApprovalMode": "auto_edit"}}`, want: construct},
		{id: "kimi", args: "--auto", want: nobody},
		{id: "kimi", file: ".kimi-code/config.toml", text: `default_permission_mode = "auto"`, want: nobody},
		{id: "kimi", args: "-y", file: ".kimi-code/config.toml", text: `default_permission_mode = "auto"`, want: cli},
		{id: "grok", want: construct},
		{id: "grok", file: ".grok/config.toml", text: `ui.permission_mode = "always-approve"`, want: nobody},
		{id: "grok", file: ".claude/settings.json", text: `{"permissions":{"defaultMode":"bypassPermissions"}}`, want: nobody},
		{id: "codex", file: ".codex/config.toml", text: `approvals_reviewer = "auto_review"`, want: cli},
		{id: "grok", args: "--permission-mode bypassPermissions", want: nobody},
	} {
		spec := tuiSpec(t, strings.Fields(c.args)...)
		spec.Gate = c.gate
		if c.file != "" {
			putFile(t, spec, c.file, c.text)
		}
		if got := Find(c.id).TUI.GateFor(spec); got != c.want {
			t.Errorf("%+v is gated by %s", c, got)
		}
	}
}

func TestRecognize(t *testing.T) {
	for line, want := range map[string]string{
		"claude --model mcp": "claude", "/h/.local/share/claude/versions/2.1.3 -c": "claude",
		"node /usr/bin/codex resume":                                        "codex",
		"node --max-old-space-size=9 /x/@google/gemini-cli/bundle/index.js": "gemini", "kimi-code": "kimi",
		"/nix/store/x/bin/.claude-unwrapped": "claude",
		".codex-wrapped_":                    "codex", "python3.12 /bin/aider": "aider", "agy": "antigravity",
		"claude -p hello": "", "codex -m x exec hello": "", "pi --help": "", "vim claude": "", "node": "",
		"python3 pi.py": "", "./pi.sh": "",
		"/bin/sh /x/bin/claude -c": "claude", "bash -lc claude": "", "bash -il": "", "": "",
	} {
		var got string
		if a := Recognize(strings.Fields(line)); a != nil {
			got = a.ID
		}
		if got != want {
			t.Errorf("%q is taken for %q, want %q", line, got, want)
		}
	}
}

func TestASignedOutAgentSaysHowToSignIn(t *testing.T) {
	spec := tuiSpec(t)
	spec.Command = []string{"/bin/sh", "-c", `read -r hello
		echo '{"id":1,"result":{"authMethods":[{"id":"a","name":"Log in","description":"Run mybot login"}]}}'
		read -r open
		echo '{"id":2,"error":{"code":-32000,"message":"Nope"}}'`}
	_, err := Find("acp").Run.Open(t.Context(), spec, new(recorder))
	if err == nil || harness.FailureOf(err).Cause != harness.CauseAuth ||
		!strings.Contains(err.Error(), "Run mybot login") {
		t.Errorf("opening gave %v", err)
	}
}

// A stand-in for the CLI prints its arguments as its failure.
func TestHeadlessCommandLines(t *testing.T) {
	for id, c := range map[string]struct{ args, has string }{
		"claude":      {"--session-id OLD --worktree OLD --effort high", "--resume=ID --effort high"},
		"pi":          {"--fork OLD --offline", "--session-id ID --offline"},
		"antigravity": {"--conversation OLD", "--conversation ID"},
		"aider":       {"", "--no-check-update --no-gitignore --no-show-release-notes --no-show-model-warnings"},
		"muse":        {"", "--approval-mode never --user-input-auto-resolve"},
		"prime-agent": {"--resume OLD", "--daemon-socket /"},
	} {
		spec := tuiSpec(t, strings.Fields(c.args)...)
		spec.Command, spec.Resume = []string{"/bin/sh", "-c", `echo "$@" >&2; exit 1`, "cli"}, "ID"
		putFile(t, spec, "sessions/other.jsonl", `{"id":"ID"}`)
		driver, err := Find(id).Run.Open(t.Context(), spec, new(recorder))
		if err == nil {
			err = driver.Turn(t.Context(), "hello")
		}
		if line := fmt.Sprint(err); !strings.Contains(line, c.has) || strings.Contains(line, "OLD") {
			t.Errorf("%s continues as: %s", id, line)
		}
	}
}

func (*recorder) Check(context.Context, harness.Request) (harness.Ruling, error) {
	return harness.Ruling{}, nil
}
