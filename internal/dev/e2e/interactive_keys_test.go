package e2e

import (
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/dev/e2e/model"
)

// interruptATurn checks that `interrupt` ends a turn, and that the next prompt is sent.
func (a *tuiAgent) interruptATurn() {
	a.T.Helper()
	gate := model.NewGate()
	a.model.On("take your time", model.Say("too late").After(gate))
	a.Must("send", a.session, "take your time")
	<-gate.Reached()
	a.Must("interrupt", a.session)
	if r := a.result(); r.Status != harness.Cancelled {
		a.T.Fatalf("the interrupted turn's result is %+v", r)
	}
	a.say("carry on", "carrying on")
}

func TestAnAgentIsNeverLeftStuck(t *testing.T) {
	t.Parallel()
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		a.start()
		a.awaitRest()
		a.Must("keys", a.session, "C-z")
		a.say("are you there", "never away")

		if a.cli.id == "claude" || a.cli.id == "codex" {
			a.Refused(1, "no such command: /nosuch", "send", a.session, "/nosuch thing", "--wait", "--timeout", "90s")
		} else {
			a.say("/nosuch thing", "only text")
		}
		a.say("the next prompt", "not held up")
	})
}

func TestVimModeChangesNoCommand(t *testing.T) {
	t.Parallel()
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		switch a.cli.id {
		case "claude":
			a.edit(".claude/settings.json", func(text string) string { return `{"editorMode": "vim", ` + text[1:] })
		case "gemini":
			a.edit(".gemini/settings.json", strings.NewReplacer(`"general": {`, `"general": {"vimMode": true, `).Replace)
		case "codex":
			a.edit(".codex/config.toml", func(text string) string { return text + "[tui]\nvim_mode_default = true\n" })
		case "grok":
			a.edit(".grok/config.toml", func(text string) string { return text + "[ui]\nsimple_mode = false\n" })
		}
		a.start()
		a.interruptATurn()
		a.Must("approve", a.provoke("one").ID)
		a.result()
		a.wantFile("one", true)
	}, "claude", "codex", "gemini", "grok")
}

func TestReboundKeysChangeNoCommand(t *testing.T) {
	t.Parallel()
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		settings := map[string][2]string{
			"claude": {".claude/keybindings.json", `{"bindings": [{"context": "Chat", "bindings":
				{"enter": "chat:newline", "ctrl+s": "chat:submit", "escape": null, "ctrl+q": "chat:cancel"}}]}`},
			"codex": {".codex/config.toml", "[tui.keymap]\ncomposer.submit = 'f6'\neditor.insert_newline = 'enter'\n" +
				"chat.interrupt_turn = ['f12']\n"},
			"gemini": {".gemini/keybindings.json", `[{"command": "-input.submit", "key": "enter"},
				{"command": "input.newline", "key": "enter"}, {"command": "input.submit", "key": "ctrl+q"}]`},
			"opencode": {".config/opencode/tui.json", `{"keybinds":
				{"input_submit": "f6", "input_newline": "return", "session_interrupt": "f7"}}`},
			"pi": {".pi/agent/keybindings.json", `{"tui.input.submit": ["ctrl+s"], "tui.input.newLine": "enter",
				"app.interrupt": "ctrl+q"}`},
		}[a.cli.id]
		a.edit(settings[0], func(text string) string { return text + settings[1] })
		a.start()
		a.interruptATurn()
	}, "claude", "codex", "gemini", "opencode", "pi")
}

func TestATrustQuestionBlocks(t *testing.T) {
	t.Parallel()
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		a.Write(".claude/commands/mine.md", "Do it.")
		a.Git("init", "-q")
		a.start()
		if s := a.AwaitState(a.session, harness.Blocked); !strings.Contains(s.Detail, "trust") {
			t.Errorf("it is blocked by %q", s.Detail)
		}
	}, "grok")
}
