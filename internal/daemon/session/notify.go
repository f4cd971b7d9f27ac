package session

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/term"
)

// Everything here but runNotifier is called with f.mu held.

// longCommand is how long a shell's command must have run for its end to be news.
const longCommand = 10 * time.Second

// announce tells the user when a session that nobody is looking at comes to need them, or finishes.
func (s *session) announce(was api.Session) {
	if s.State == harness.Working || s.State == harness.Blocked {
		s.Unseen = false
	}
	if s.Native || s.inSight() || s.fleet.closing() {
		return
	}
	finished := s.State.Ended() && s.Ending == nil || s.State == harness.Idle && was.State == harness.Working &&
		(s.adapter.Agent || s.Agent != "" || time.Since(was.StateSince) > longCommand)
	switch {
	case s.State == harness.Blocked:
		s.notify("needs you: " + s.Detail)
	case finished && !s.Archived:
		// The agent that started a session is the one to hear of its end.
		if s.Unseen = true; s.Parent == "" {
			s.notify(cmp.Or(s.Detail, "finished"))
		}
	}
}

func (s *session) viewers() []*Viewer {
	return slices.DeleteFunc(slices.Clone(s.fleet.viewers), func(v *Viewer) bool { return v.panes[s] == nil })
}

func (s *session) inSight() bool {
	return slices.ContainsFunc(s.viewers(), func(v *Viewer) bool { return !v.away })
}

// notifyGap keeps one session from flooding the user.
const notifyGap = time.Second

func (s *session) notify(text string) {
	f := s.fleet
	if text == s.notified.text && time.Since(s.notified.at) < notifyGap {
		return
	}
	s.notified.text, s.notified.at = text, time.Now()
	settings := f.Config().Notify
	if settings.Terminal {
		f.signal(api.Signal{Kind: api.NotifySignal, Session: s.ID, Title: term.Visible(s.Title), Text: text}, f.viewers...)
	}
	if view := s.view(); len(settings.Command) > 0 && f.notifiers.Load() < maxNotifiers {
		f.notifiers.Add(1)
		f.Go("running the notify command", func() { f.runNotifier(settings.Command, view, text) })
	}
}

const maxNotifiers = 16

// runNotifier gives the user's command the news in its environment, so that no shell ever reads an agent's words as code.
func (f *Fleet) runNotifier(command []string, s api.Session, text string) {
	defer f.notifiers.Add(-1)
	ctx, cancel := context.WithTimeout(f.ctx, 30*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env, cmd.WaitDelay = append(os.Environ(),
		"CONSTRUCT_NOTIFY_SESSION="+s.ID, "CONSTRUCT_NOTIFY_STATE="+string(s.State),
		"CONSTRUCT_NOTIFY_TITLE="+term.Visible(s.Title), "CONSTRUCT_NOTIFY_TEXT="+text), time.Second
	if out, err := cmd.CombinedOutput(); err != nil && !f.closing() {
		f.Problem(fmt.Sprintf("the notify command failed: %v: %s", err, oneLine(string(out))))
	}
}

// relay passes on what a program asked of its terminal.
func (s *session) relay(notices []term.Notice) {
	for _, n := range notices {
		switch n.Kind {
		case term.BellNotice:
			s.fleet.signal(api.Signal{Kind: api.BellSignal, Session: s.ID}, s.viewers()...)
		case term.ClipboardNotice:
			s.fleet.signal(api.Signal{Kind: api.ClipboardSignal, Session: s.ID, Text: n.Text}, s.viewers()...)
		case term.NotifyNotice:
			s.notify(oneLine(n.Title + " " + n.Text))
		}
	}
}

// maxSignals bounds what waits for a stalled client.
const maxSignals = 64

func (f *Fleet) signal(sig api.Signal, to ...*Viewer) {
	for _, v := range to {
		if sig.Kind != api.ProblemSignal {
			// Only the latest of its kind matters, and a clipboard can be large.
			v.signals = slices.DeleteFunc(v.signals, func(old api.Signal) bool { return old.Kind == sig.Kind && old.Session == sig.Session })
		}
		v.signals = tail(append(v.signals, sig), maxSignals)
		f.changed.Broadcast()
	}
}
