package quota

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/access"
	"construct/internal/daemon/prompts"
)

// stop is a turn that failed for want of quota, and is its session's latest.
type stop struct {
	Turn    int         `json:"turn"`
	Until   time.Time   `json:"until"`
	Plan    api.OnLimit `json:"plan,omitempty"`    // empty until it is made
	Resumed bool        `json:"resumed,omitempty"` // construct has prompted it to go on
	// Again says that the turn came from such a prompt, so that another would be no better.
	Again   bool   `json:"again,omitempty"`
	Answers int    `json:"answers,omitempty"`
	Problem string `json:"problem,omitempty"` // why the last answer could not be carried out
}

// followStop starts or ends the care of a session that has run out, as its latest turn requires.
func (s *Service) followStop(now api.Session, deleted bool) {
	id, out := now.ID, !deleted && now.Cause == harness.CauseQuota && now.Account != ""
	s.mu.Lock()
	old, known := s.Stops[id]
	s.mu.Unlock()
	fresh := out && (!known || old.Turn != now.Turn)
	// The agent above a child decides for it, and a run has told its caller.
	cared := out && !now.State.Ended() && now.Parent == "" && !s.Sessions.Finite(id)
	if end := s.following[id]; end != nil && (!cared || fresh) {
		end()
		delete(s.following, id)
		s.Sessions.SetBadges(id, func(b *api.Badges) { b.OnLimit = "" })
	}
	switch {
	case fresh:
		next := stop{Turn: now.Turn, Until: cmp.Or(now.ResetsAt, time.Now().Add(assumedWait))}
		next.Again = old.Resumed && old.Turn == now.Turn-1
		s.change(func() {
			a := s.state.Accounts[now.Account]
			if !now.ResetsAt.IsZero() || a.Assumed || a.Until.Before(time.Now()) {
				a.Until, a.Assumed = next.Until, now.ResetsAt.IsZero()
			}
			a.RanOut, next.Until = time.Now(), a.Until
			s.state.Accounts[now.Account], s.Stops[id] = a, next
		})
	case known && !out && (deleted || now.LastTurn != ""):
		s.change(func() { delete(s.Stops, id) })
	}
	if cared && s.following[id] == nil {
		ctx, end := context.WithCancel(s.ctx)
		s.following[id] = end
		s.Problems.Go("following the quota of session "+id, func() { s.care(ctx, now) })
	}
}

// care takes a session from its failed turn to its next. ctx ends when the session goes on, or ends, in any other way.
func (s *Service) care(ctx context.Context, agent api.Session) {
	s.mu.Lock()
	st := s.Stops[agent.ID]
	s.mu.Unlock()
	store := func() {
		s.change(func() {
			if s.Stops[agent.ID].Turn == st.Turn {
				s.Stops[agent.ID] = st
			}
		})
		_ = s.writer.Flush() // on a full disk it goes on in memory, and a problem is listed
		s.Sessions.SetBadges(agent.ID, func(b *api.Badges) {
			if ctx.Err() == nil {
				b.OnLimit = st.Plan
			}
		})
	}
	if st.Plan == "" {
		st.Plan = s.plan(ctx, agent, st)
	}
	for ctx.Err() == nil {
		store()
		switch st.Plan {
		case api.LimitAsks:
			s.ask(ctx, agent, &st)
		case api.LimitResumes:
			if s.awaitReset(ctx, agent, st) {
				st.Plan = api.LimitDue
			}
		case api.LimitDue:
			// It is stored first, so that a crash cannot prompt twice. The task queue prompts its own sessions.
			first := !st.Resumed
			st.Resumed = true
			if store(); first && agent.Task == "" {
				_, err := s.Sessions.Send(s.ctx, access.Caller{}, api.SendRequest{
					Target: api.Target{Session: agent.ID}, Text: prompts.GoOn(harness.CauseQuota), Queue: true, AgentOnly: true,
				})
				s.Problems.Report(s.ctx, "session "+agent.ID+" was not told to go on", err)
			}
			return
		default:
			return
		}
	}
}

// plan applies the user's setting. It may hand the work off.
func (s *Service) plan(ctx context.Context, agent api.Session, st stop) api.OnLimit {
	setting := s.Config.Get().Quota.OnLimit
	for _, entry := range setting.Fallbacks {
		to := s.handOffTo(agent, entry)
		name, err := s.HandOffs.Account(to)
		if err == nil && (name == agent.Account || !s.OutUntil(name).IsZero()) {
			continue
		}
		if err == nil {
			_, err = s.HandOffs.HandOff(s.ctx, access.Caller{}, to)
		}
		if err == nil {
			return api.LimitLeft
		}
		s.Problems.Report(s.ctx, fmt.Sprintf("session %s could not go on with %s", agent.ID, entry), err)
	}
	if st.Again {
		last := api.ResultRequest{Target: api.Target{Session: agent.ID}, Turn: st.Turn, NoWait: true}
		if result, _ := s.Sessions.Result(ctx, access.Caller{}, last); result.Usage.Output == 0 { // it got nowhere
			return api.LimitAsks
		}
	}
	if setting.Resume {
		return api.LimitResumes
	}
	return api.LimitAsks
}

func (s *Service) handOffTo(agent api.Session, entry string) api.HandOffRequest {
	name, profile := s.Config.Get().Fallback(entry)
	return api.HandOffRequest{
		Target: api.Target{Session: agent.ID}, Harness: cmp.Or(name, agent.NamedAgent, agent.Harness), Profile: profile,
	}
}

// The answers that are offered.
const (
	atReset = "Go on at the reset"
	atOnce  = "Go on now"
	leave   = "Leave it"
)

func (s *Service) ask(ctx context.Context, agent api.Session, st *stop) {
	until, when := "", "its CLI named no time, so at "+api.Clock(st.Until)
	if !agent.ResetsAt.IsZero() {
		until, when = " until "+api.Clock(st.Until), "at "+api.Clock(st.Until)
	}
	answer, err := s.Ask(ctx, agent.ID, fmt.Sprint("quota ", agent.ID, " ", st.Turn, " ", st.Answers), harness.Question{
		Header: "Quota",
		Text: fmt.Sprintf("%s%s is out of quota%s. How should %q go on? To hand it off, write a harness or a profile.",
			st.Problem, agent.Account, until, agent.Title),
		Options: []harness.Option{
			{Label: atReset, Description: when}, {Label: atOnce, Description: "if you have added credit"}, {Label: leave},
		},
	})
	st.Answers, st.Problem = st.Answers+1, ""
	switch {
	case err != nil, answer == leave, answer == "":
		st.Plan = api.LimitLeft
	case answer == atReset:
		st.Plan = api.LimitResumes
	case answer == atOnce:
		st.Plan = api.LimitDue
		s.served(agent.Account, time.Now())
	default:
		if _, err := s.HandOffs.HandOff(s.ctx, access.Caller{}, s.handOffTo(agent, strings.TrimSpace(answer))); err != nil {
			st.Problem = "That did not work: " + err.Error() + ". "
		} else {
			st.Plan = api.LimitLeft
		}
	}
}

// ownResume is how long after the reset a CLI's TUI is given to go on by itself, as Claude Code does.
const ownResume = time.Minute

// awaitReset reports false if ctx ended first.
func (s *Service) awaitReset(ctx context.Context, agent api.Session, st stop) bool {
	for {
		s.mu.Lock()
		due, changed := s.state.Accounts[agent.Account].Until, s.changed.Next()
		s.mu.Unlock()
		if agent.Mode == harness.Interactive && !due.IsZero() && due.Equal(st.Until) {
			due = due.Add(ownResume)
		}
		wait := time.Until(due.Round(0)) // by the wall clock, since timers stand still while the machine sleeps
		if wait <= 0 {
			return ctx.Err() == nil
		}
		select {
		case <-ctx.Done():
			return false
		case <-changed:
		case <-time.After(min(wait, time.Minute)):
		}
	}
}
