package commands

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/launch"
	"construct/internal/daemon/session"
)

const (
	maxHooks   = 16  // that run at once
	maxWaiting = 100 // for one session
	hookTime   = 10 * time.Minute
)

// hook is a command to run for one event.
type hook struct {
	event, command string
	about          api.Session // the zero value for a client's event
	env            []string
}

func (s *Service) handle(e session.Event) {
	hooks, about := s.Config.Get().Hooks, e.Session
	if about.Native {
		return
	}
	turn := "CONSTRUCT_TURN=" + strconv.Itoa(e.Turn)
	switch e.Kind {
	case session.Changed:
		was, known := s.states[about.ID]
		s.states[about.ID] = about.State
		switch {
		case !known && about.CreatedAt.After(s.started), was.Ended() && !about.State.Ended():
			s.queue(hook{"session_started", hooks.SessionStarted, about, nil})
		case known && !was.Ended() && about.State.Ended():
			var code string
			if about.ExitCode != nil {
				code = strconv.Itoa(*about.ExitCode)
			}
			s.queue(hook{"session_ended", hooks.SessionEnded, about, []string{"CONSTRUCT_EXIT_CODE=" + code}})
		case known && was != harness.Blocked && about.State == harness.Blocked:
			s.queue(hook{"needs_you", hooks.NeedsYou, about, nil})
		}
	case session.TurnStarted:
		s.queue(hook{"turn_started", hooks.TurnStarted, about, []string{turn}})
	case session.TurnEnded:
		s.queue(hook{"turn_ended", hooks.TurnEnded, about, []string{turn, "CONSTRUCT_TURN_STATUS=" + string(e.Status)}})
	case session.Deleted:
		delete(s.states, about.ID)
		s.queue(hook{"session_deleted", hooks.SessionDeleted, about, nil})
	}
}

// ClientAttached runs the hook for a TUI that has opened.
func (s *Service) ClientAttached() {
	s.queue(hook{event: "client_attached", command: s.Config.Get().Hooks.ClientAttached})
}

// ClientDetached runs the hook for a TUI that has closed.
func (s *Service) ClientDetached() {
	s.queue(hook{event: "client_detached", command: s.Config.Get().Hooks.ClientDetached})
}

// queue runs a hook after the session's earlier ones.
func (s *Service) queue(h hook) {
	if h.command == "" {
		return
	}
	id := h.about.ID
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.waiting[id]) >= maxWaiting {
		s.Problems.Add(fmt.Sprintf("the hook %s was skipped, since %d earlier hooks have not finished", h.event, maxWaiting))
		return
	}
	s.waiting[id] = append(s.waiting[id], h)
	if len(s.waiting[id]) == 1 {
		s.Problems.Go("running hooks", func() {
			for more := true; more; h, more = s.next(id) {
				s.runHook(h)
			}
		})
	}
}

// next drops the hook of a session that has run, and returns the one after it.
func (s *Service) next(id string) (_ hook, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting[id] = s.waiting[id][1:]
	if len(s.waiting[id]) == 0 {
		delete(s.waiting, id)
		return hook{}, false
	}
	return s.waiting[id][0], true
}

func (s *Service) runHook(h hook) {
	s.slots <- struct{}{}
	defer func() { <-s.slots }()
	ctx, cancel := context.WithTimeout(s.ctx, hookTime)
	defer cancel()
	// What a sandbox wrote must not steer a command that nobody asked for at that moment.
	dir := h.about.Cwd
	if dir == "" || launch.CheckFolder(dir) != nil || launch.Adapter(h.about.Harness).Kind == harness.KindSandbox {
		dir = cmp.Or(os.Getenv("HOME"), "/")
	}
	env := harness.Env(os.Environ()).Merge(h.env...).
		Merge("CONSTRUCT_EVENT="+h.event, "CONSTRUCT_STATE="+string(h.about.State), "CONSTRUCT_DETAIL="+h.about.Detail)
	_, err := s.run(ctx, h.command, h.about, dir, env)
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("it did not end within %v", hookTime)
	}
	if s.ctx.Err() == nil {
		s.Problems.Track("the hook "+h.event+" failed", err)
	}
}
