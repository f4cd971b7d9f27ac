package view

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"construct/internal/api"
	"construct/internal/daemon/feed"
	"construct/term"
)

const (
	maxSignals   = 64 // that wait for one stalled client
	maxNotifiers = 16
	notifierTime = 30 * time.Second
)

// Signal queues a signal for this client.
func (v *Viewer) Signal(sig api.Signal) {
	v.signalsMu.Lock()
	defer v.signalsMu.Unlock()
	if sig.Kind != api.ProblemSignal {
		// Only the latest of its kind matters, and a clipboard can be large.
		v.signals = slices.DeleteFunc(v.signals, func(old api.Signal) bool {
			return old.Kind == sig.Kind && old.Session == sig.Session
		})
	}
	v.signals = append(v.signals, sig)
	v.signals = v.signals[max(0, len(v.signals)-maxSignals):]
	v.Signalled.Raise()
}

// TakeSignals is the feed.Source of this client's signals.
func (v *Viewer) TakeSignals(u *api.Update, _ feed.Changes) {
	v.signalsMu.Lock()
	defer v.signalsMu.Unlock()
	u.Signals, v.signals = v.signals, nil
}

// SignalAll signals every attached client.
func (s *Service) SignalAll(sig api.Signal) {
	for _, v := range s.viewers() {
		v.Signal(sig)
	}
}

// SignalShowing signals the clients that show the signal's session.
func (s *Service) SignalShowing(sig api.Signal) {
	for _, v := range s.showing(sig.Session) {
		v.Signal(sig)
	}
}

// SignalFromHost passes another host's signal to every client but the daemons of other machines.
func (s *Service) SignalFromHost(sig api.Signal) {
	for _, v := range s.viewers() {
		if !v.relay.Load() {
			v.Signal(sig)
		}
	}
}

// Notify tells the user about a session, in the ways that the config asks for. It does not block.
func (s *Service) Notify(about api.Session, text string) {
	settings := s.Config.Get().Notify
	if settings.Terminal {
		s.SignalAll(api.Signal{Kind: api.NotifySignal, Session: about.ID, Title: term.Visible(about.Title), Text: text})
	}
	if len(settings.Command) > 0 && s.notifiers.Load() < maxNotifiers {
		s.notifiers.Add(1)
		s.Problems.Go("running the notify command", func() { s.runNotifier(settings.Command, about, text) })
	}
}

// runNotifier passes the text in the command's environment, so that no shell ever reads an agent's words as code.
func (s *Service) runNotifier(command []string, about api.Session, text string) {
	defer s.notifiers.Add(-1)
	ctx, cancel := context.WithTimeout(s.ctx, notifierTime)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.WaitDelay = time.Second
	cmd.Env = append(os.Environ(),
		"CONSTRUCT_NOTIFY_SESSION="+about.ID, "CONSTRUCT_NOTIFY_STATE="+string(about.State),
		"CONSTRUCT_NOTIFY_TITLE="+term.Visible(about.Title), "CONSTRUCT_NOTIFY_TEXT="+text)
	out, err := cmd.CombinedOutput()
	if err != nil {
		said := term.Visible(strings.Join(strings.Fields(string(out[:min(len(out), 4096)])), " "))
		err = fmt.Errorf("%w: %s", err, term.Truncate(said, api.MaxName))
	}
	if s.ctx.Err() == nil {
		s.Problems.Track("the notify command failed", err)
	}
}
