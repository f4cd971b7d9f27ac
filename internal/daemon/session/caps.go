package session

import (
	"cmp"
	"context"
	"slices"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/access"
	"construct/internal/daemon/launch"
)

// turnAtCap is a turn that construct has interrupted at a cap.
type turnAtCap struct {
	turn int
	why  string
}

func isPerson(by access.Caller) bool { return by.PID != 0 && !by.Agent }

// checkCaps refuses a planned session whose caps could not be enforced.
func (f *Service) checkCaps(p launch.Plan, own api.Cap, above []api.Budget) error {
	if !p.Adapter.Agent && own == (api.Cap{}) {
		return nil // an agent that is started in it by hand is held to the caps above it
	}
	for _, b := range append(slices.Clip(above), api.Budget{Cap: own}) {
		if b.Cap != (api.Cap{}) && !launch.Can(p.Adapter, p.Mode, harness.CanCap) {
			return api.Errorf(api.Failure, "%s reports no usage during a turn in %s mode, so a cap of %s cannot be enforced "+
				`and nothing was started; "caps" in `+"`construct harnesses --json` shows which can", p.Adapter.ID, p.Mode, b.CapWords())
		}
		if b.MaxCost > 0 {
			if err := f.peers.Budgets.CheckPrice(p.Model); err != nil {
				return err
			}
		}
	}
	return nil
}

// SetCapped says why a session may spend no more or, with no reason, that it may again. Meanwhile each turn of it is
// interrupted, and its prompts wait.
func (f *Service) SetCapped(id, why string) {
	s, ok := f.Lookup(id)
	if !ok {
		return
	}
	s.change(func() {
		if s.capped == "" && why != "" {
			f.Problems.Go("holding session "+id+" to its cap", s.holdAtCap)
		}
		s.capped = why
	})
}

// holdAtCap interrupts the session's turns for as long as it is capped. One that will not end is ended with its process.
func (s *Session) holdAtCap() {
	const tries, patience = 3, 5 * time.Second
	f := s.service
	for failures := 0; ; {
		var at turnAtCap
		err := s.await(f.ctx, func() bool {
			at = turnAtCap{s.Turn, s.capped}
			if at.why != "" && s.Running {
				s.cappedTurn = at
			}
			return at.why == "" || s.Running
		})
		if err != nil || at.why == "" {
			return
		}
		if failures == tries {
			s.report(s.stop(f.ctx, ending{State: harness.Errored, Detail: oneLine(at.why)}, true))
			return
		}
		_ = f.Interrupt(access.Caller{}, api.Target{Session: s.ID}) // what counts is whether the turn ends
		ctx, cancel := context.WithTimeout(f.ctx, patience)
		if failures++; s.await(ctx, func() bool { return !s.Running || s.Turn != at.turn }) == nil {
			failures = 0
		}
		cancel()
	}
}

// complete adds to an event what only the session knows. The caller holds s.mu.
func (s *Session) complete(e *harness.Event) {
	switch {
	case e.Type == harness.UsageReported:
		e.Model = cmp.Or(oneLine(e.Model), s.Model)
	case e.Type != harness.TurnEnded:
	case e.Status != harness.Completed && s.cappedTurn.why != "" && s.cappedTurn.turn == s.Turn:
		e.Status, e.Cause, e.Message = harness.Failed, harness.CauseBudget, s.cappedTurn.why
	case e.Cause == harness.CauseQuota && e.RetryAt.IsZero():
		e.RetryAt = harness.LastReset(s.windows, time.Now())
	}
}

// noteWindows reports whether a CLI has said anything new of its quota. The caller holds s.mu.
func (s *Session) noteWindows(reported []harness.QuotaWindow) (changed bool) {
	known := s.windows
	s.windows = harness.MergeWindows(known, reported)
	return !slices.Equal(known, s.windows)
}
