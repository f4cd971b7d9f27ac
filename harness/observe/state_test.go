package observe

import (
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"construct/harness"
	"construct/harness/agents"
)

const claudeBox = "──────────\n❯ ▮\n──────────\n  ⏸ manual mode on"

func TestStates(t *testing.T) {
	for _, c := range []struct {
		name, rules, screen string
		want                harness.State
		signal              string
	}{
		{"status", "claude", "{state=working:app=claude-code}\n" + claudeBox, harness.Working, "OSC 7501"},
		{"a subagent's status", "claude", "{state=done}\n{state=working:id=a1}\n" + claudeBox, harness.Idle, "OSC 7501"},
		{"title", "claude", "[◐ Fixing]\n" + claudeBox, harness.Working, "title"},
		{"a quoted dialog", "claude", "  ❯ 1. Yes\n    2. No\n" + claudeBox, harness.Idle, "screen"},
		{"a menu that no rule knows", "claude", "{state=idle}\n──────────\n Pick a colour\n ❯ red\n   blue",
			harness.Starting, "screen"},
		{"a question at the start", "claude", "{state=idle}\n ❯ Yes, use auto mode\n enter to confirm", harness.Blocked,
			"screen"},
		{"an earlier prompt is no box", "codex", "{state=idle}\n› fix it\n\n  Pick a model\n  › red", harness.Starting,
			"screen"},
		{"a box that is not ready", "codex", "› ▮Ask Codex\n  ? for shortcuts", harness.Starting, "screen"},
		{"a title left spinning", "grok", "[⠦ - grok]\n╭──╮\n│ ❯ ▮\n╰──╯\nShift+Tab:mode  │  Ctrl+x:shortcuts",
			harness.Idle, "screen"},
		{"a working phrase higher up", "opencode", "■ esc interrupt\n\n┃\n┃  ▮\n┃\n┃  Build\n╹▀▀\n ctrl+p",
			harness.Idle, "screen"},
		{"a blinking warning", "grok", "[⠦ - thinking - grok]\n  ┃  1 (●) Perhaps", harness.Blocked, "screen"},
		{"amp working", "amp", "[⠋ thread - amp - repo]\n", harness.Working, "title"},
		{"amp idle", "amp", "[thread - amp - repo]\n", harness.Idle, "title"},
		{"amp blocked", "amp", "[thread - amp - repo]\nRun this command?", harness.Blocked, "screen"},
		{"amp's plugin", "amp", "[Plugin confirmation needed]\n", harness.Blocked, "title"},
		{"antigravity working", "antigravity", "⣾ Generating\n> ▮", harness.Working, "screen"},
		{"antigravity blocked", "antigravity", "Requesting permission for: ls\nDo you want to proceed?",
			harness.Blocked, "screen"},
		{"hermes working", "hermes", "[⏳ hermes]\n", harness.Working, "title"},
		{"hermes idle", "hermes", "[✓ hermes]\n", harness.Idle, "title"},
		{"hermes blocked", "hermes", "[⏳ hermes]\nAllow once\nDeny\nEnter to confirm", harness.Blocked, "screen"},
		{"muse idle", "muse", "│ › ▮", harness.Idle, "screen"},
		{"prime-agent working", "prime-agent", "── ⠏ Working ──\n▮\n──────────\n~/work", harness.Working, "screen"},
		{"aider idle", "aider", "main.py\narchitect> ▮", harness.Idle, "screen"},
		{"aider working", "aider", "> fix it\n\nI will", harness.Working, "screen"},
		{"aider blocked", "aider", "Open documentation url for more info? (Y)es/(N)o [Yes]: ▮", harness.Blocked,
			"screen"},
	} {
		t.Run(c.name, func(t *testing.T) {
			onStage(t, func(s *stage) {
				s.watch(Dialect{ID: c.rules})
				s.show(c.screen)
				if s.reading.State != c.want || s.reading.Signal != c.signal {
					t.Errorf("want %s by %s, got %+v", c.want, c.signal, s.agent.Readings())
				}
			})
		})
	}
}

func TestAnUnknownMenuHoldsPrompts(t *testing.T) {
	onStage(t, func(s *stage) {
		s.watch(Dialect{ID: "claude"})
		s.show("{state=idle}\n" + claudeBox)
		s.show("{state=idle}\n Pick a colour\n ❯ red")
		s.wantState(harness.Unknown)
		if s.agent.Hold() == "" {
			t.Error("a prompt would be typed into the menu")
		}
	})
}

func TestFailuresShow(t *testing.T) {
	for message, want := range map[string]string{
		"Ym9vbQ==":             "turn failed: boom",
		"NDI5IHNsb3cgZG93bg==": "out of quota: 429 slow down",
		"!!":                   "turn failed",
	} {
		onStage(t, func(s *stage) {
			s.watch(Dialect{ID: "claude"})
			s.show("{state=error:msg=" + message + "}\n" + claudeBox)
			if s.reading.State != harness.Idle || s.reading.Detail != want {
				t.Errorf("got %+v, want idle with %q", s.reading, want)
			}
		})
	}
}

func TestBuiltInRulesLoad(t *testing.T) {
	own, _ := fs.Glob(agents.Rules, "*/rules.toml")
	for _, file := range append(own, "generic/", "menus/") {
		if name, _, _ := strings.Cut(file, "/"); len(builtin(name).Rules) == 0 {
			t.Errorf("%s has no rules", file)
		}
	}
}

func TestTheUsersRulesComeFirstAndReload(t *testing.T) {
	onStage(t, func(s *stage) {
		s.watch(Dialect{ID: "claude"})
		s.show("{state=idle}\ncafé is brewing\n" + claudeBox)
		s.wantState(harness.Idle)
		path := s.write("rules/claude.toml", "\ufeffversion = 1\r\n[[rule]]\r\nstate = 'working'\r\nscreen = ['^café']")
		s.pass(time.Second)
		s.wantState(harness.Working)
		if err := os.Remove(path); err != nil {
			t.Fatal(err)
		}
		s.pass(5 * time.Second)
		s.wantState(harness.Idle)
	})
}

func TestBadRulesAreExplainedAndIgnored(t *testing.T) {
	for text, says := range map[string]string{
		"version = 2":                            "version = 1",
		"version = 1\n[[rule]]\nstat = 'idle'":   "line 3: unknown key rule.stat",
		"version = 1\n[[rule]]\ntitle = '('":     "line 3",
		"version = 1\n[[rule]]\nstate = 'done'":  "state must be",
		"version = 1\n[[rule]]\nstate = 'idle'":  "title or screen",
		"version = 1\n[input]\nbox = '>'":        "one group",
		"version = 1\n[dialog]\napprove = '(y)'": "one group",
		"version = 1\n[keys]\nclear = ['Nope']":  "Nope",
		"version = 1\ninclude = ['nobody']":      "nobody",
	} {
		onStage(t, func(s *stage) {
			s.write("rules/claude.toml", text)
			s.watch(Dialect{ID: "claude"})
			s.show(claudeBox)
			s.wantState(harness.Idle)
			all := s.agent.Readings()
			if last := all[len(all)-1].Seen; !strings.Contains(last, says) || !strings.Contains(last, "claude.toml") {
				t.Errorf("of %q it says %q, want %q", text, last, says)
			}
		})
	}
}

func TestPlainHasNoBuiltInRules(t *testing.T) {
	onStage(t, func(s *stage) {
		s.agent = Plain(harness.Watch{Spec: harness.Spec{ConfigDir: s.dir}}, s, "claude")
		s.show(claudeBox)
		s.wantState(harness.Unknown)
		s.show("{state=working}\n")
		s.show("{state=blocked:kind=question:msg=V2hpY2g/}\n")
		s.wantState(harness.Blocked)
		if s.asked().Summary != "Which?" || !s.asked().InPane {
			t.Errorf("the request is %+v", s.asked())
		}
	})
}

func TestAResumedAgentIsNotReadyBeforeItHasLoaded(t *testing.T) {
	onStage(t, func(s *stage) {
		touch := func(at time.Time) {
			if err := os.Chtimes(s.write("log", ""), at, at); err != nil {
				t.Fatal(err)
			}
		}
		touch(time.Now().Add(-time.Hour))
		d := worded("kimi")
		d.LoadsLate = true
		s.agent = d.Observe(harness.Watch{ID: "old", Spec: harness.Spec{Dir: s.dir, Resume: "old"}}, s)
		s.show(" ╭──╮\n │ > ▮\n ╰──╯")
		s.wantState(harness.Starting)
		touch(time.Now())
		s.pass(time.Second)
		s.wantState(harness.Idle)
	})
}
