package observe

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"construct/harness"
	"construct/keymap"
)

func claudeDraft(text string) string { return strings.Replace(claudeBox, "▮", text, 1) }

// submitting starts to submit "hello" to an idle Claude, and returns where its error will be.
func (s *stage) submitting() *error {
	s.watch(worded("claude"))
	s.show(claudeBox)
	err := errors.New("it has not returned")
	go func() { err = s.agent.Submit(context.Background(), "hello") }()
	s.pass(time.Second)
	s.want("keys", s.typed, "paste hello")
	return &err
}

func TestSubmitPressesEnterUntilTheTurnBegins(t *testing.T) {
	onStage(t, func(s *stage) {
		err := s.submitting()
		s.show(claudeDraft("hello▮"))
		s.pass(echoTime)
		s.write("log", "user hello\n")
		s.show("{state=working}\n" + claudeBox)
		s.want("keys", s.typed, "paste hello", "Enter", "Enter")
		if s.want("events", s.events, "turn_started", "message hello"); *err != nil {
			t.Error(*err)
		}
	})
}

func TestSubmitNeverPressesEnterOnADialogThatOpensMeanwhile(t *testing.T) {
	onStage(t, func(s *stage) {
		err := s.submitting()
		s.show(" Trust these folders?\n ● Sure")
		s.pass(time.Minute)
		s.want("keys", s.typed, "paste hello")
		if !errors.Is(*err, harness.ErrHeld) {
			t.Error(*err)
		}
	})
}

func TestAPromptThatVanishesIsAnError(t *testing.T) {
	onStage(t, func(s *stage) {
		err := s.submitting()
		s.show(claudeDraft("hello▮"))
		s.show(claudeBox)
		s.pass(time.Minute)
		if s.want("events", s.events); *err == nil || !strings.Contains((*err).Error(), "no turn began") {
			t.Error(*err)
		}
	})
}

func TestADraftHoldsPromptsAndAPlaceholderDoesNot(t *testing.T) {
	onStage(t, func(s *stage) {
		s.watch(worded("claude"))
		for _, step := range []struct {
			box  string
			held bool
		}{
			{`▮Try "fix the tests"`, false},
			{"half▮", true},
			{"▮half", true},
			{"\n  second line▮", true},
			{"▮", false},
			{"▮run the tests", false},
		} {
			s.show(claudeDraft(step.box))
			if (s.agent.Hold() != "") != step.held {
				t.Fatalf("with %q in the box, the hold is %q", step.box, s.agent.Hold())
			}
			if step.held && !errors.Is(s.agent.Submit(context.Background(), "x"), harness.ErrHeld) {
				t.Fatalf("a prompt was typed over %q", step.box)
			}
		}
		s.want("keys", s.typed)
	})
}

func TestInterruptSparesAnIdleAgentAndClearsTheReturnedPrompt(t *testing.T) {
	onStage(t, func(s *stage) {
		s.watch(worded("claude"))
		s.show(claudeBox)
		_ = s.agent.Interrupt()
		s.want("keys", s.typed)
		s.write("log", "user hello\n")
		s.show("{state=working}\n" + claudeBox)
		time.AfterFunc(time.Second, func() { s.draw("{state=idle}\n" + claudeDraft("hello▮")) })
		if err := s.agent.Interrupt(); err != nil {
			t.Fatal(err)
		}
		s.pass(time.Second)
		s.pass(lateRecordTime)
		s.want("keys", s.typed, "Esc", "Ctrl+C")
		s.want("events", s.events, "turn_started", "message hello", "turn_ended cancelled")
	})
}

func TestAnInterruptThatIsIgnoredFails(t *testing.T) {
	onStage(t, func(s *stage) {
		s.watch(worded("claude"))
		s.write("log", "user hello\n")
		s.show("{state=working}\n" + claudeBox)
		if err := s.agent.Interrupt(); err == nil || !strings.Contains(err.Error(), "still working") {
			t.Errorf("the interrupt gave %v", err)
		}
		s.want("keys", s.typed, "Esc", "Esc", "Esc")
	})
}

func TestADraftHoldsPromptsAfterADaemonCrash(t *testing.T) {
	for rules, screens := range map[string][]string{
		"claude": {claudeBox, claudeDraft("half▮"), claudeDraft("▮half")}, // which then looks like a placeholder
		"hermes": {"[✓ hermes]\n", "[✓ hermes]\nhalf"},                    // whose input box is not known
	} {
		onStage(t, func(s *stage) {
			s.watch(Dialect{ID: rules})
			s.show(screens[0])
			s.agent.Typed(keymap.Typed("h")[0])
			for _, screen := range screens[1:] {
				s.show(screen)
			}
			s.watch(Dialect{ID: rules})
			s.pass(2 * time.Second)
			if err := s.agent.Submit(t.Context(), "x"); !errors.Is(err, harness.ErrHeld) || len(s.typed) > 0 {
				t.Errorf("%s: a prompt over the draft gave %v, and the keys %q", rules, err, s.typed)
			}
			s.agent.Typed(keymap.Typed("C-u")[0])
			s.show(screens[0])
			if hold := s.agent.Hold(); hold != "" {
				t.Errorf("%s: without the draft, prompts are held since %s", rules, hold)
			}
		})
	}
}

func TestKeysFollowTheUsersBindings(t *testing.T) {
	for _, c := range []struct {
		own, usual string
		bound      []string
		want       string
	}{
		{usual: "enter", want: "[Enter]"},
		{usual: "enter", bound: []string{"ctrl+s", "Return"}, want: "[Enter]"},
		{usual: "enter", bound: []string{"hyperspace", "meta+enter"}, want: "[Alt+Enter]"},
		{usual: "enter", bound: []string{"ctrl-x s"}, want: "[Ctrl+X s]"},
		{usual: "esc esc", bound: []string{"f7"}, want: "[F7 F7]"},
		{usual: "enter", bound: []string{}, want: "[]"},
		{own: "f2", usual: "enter", bound: []string{}, want: "[F2]"},
	} {
		if got := fmt.Sprint(pick(parseBinding(c.own), parseBinding(c.usual), c.bound)); got != c.want {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}
