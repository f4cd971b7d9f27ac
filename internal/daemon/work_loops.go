package daemon

import (
	"context"
	"path/filepath"
	"sync"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/loop"
	"construct/internal/daemon/session"
)

func (d *daemon) serveLoops(ctx context.Context) {
	f, changed := d.fleet, newFlag()
	loops, problem := loop.Open(filepath.Join(f.Dirs.Data, "loops.json"))
	if problem != "" {
		f.Problem(problem)
	}
	// A loop is checked against its maker's rights when it is made or changed, and then runs with the user's.
	existing := func(p *peer, id string) (api.Loop, error) {
		l, err := loops.Get(id)
		if err == nil && p.caller().Agent {
			_, err = f.Permit(p.caller(), l.Session)
		}
		return l, err
	}
	handle(d, api.CreateLoop, func(_ context.Context, p *peer, in api.LoopRequest) (api.Loop, error) {
		s, err := f.Permit(p.caller(), in.Session)
		if err != nil {
			return api.Loop{}, err
		}
		defer changed.raise()
		return loops.Create(s.ID, runsAgent(s), in)
	})
	handle(d, api.UpdateLoop, func(_ context.Context, p *peer, in api.LoopRequest) (api.Loop, error) {
		if l, err := existing(p, in.ID); err != nil {
			return l, err
		}
		defer changed.raise()
		return loops.Update(in)
	})
	do(d, api.RemoveLoop, func(_ context.Context, p *peer, in api.LoopRequest) error {
		found, err := existing(p, in.ID)
		if err != nil {
			return err
		}
		return loops.Remove(func(l api.Loop) bool { return l.ID == found.ID })
	})
	handle(d, api.ListLoops, func(_ context.Context, _ *peer, in api.Target) ([]api.Loop, error) {
		if in.Session == "" {
			return loops.List(""), nil
		}
		s, err := f.Get(in.Session)
		return loops.List(s.ID), err
	})
	d.followSessions(ctx, "following sessions for loops", func(api.Session) { changed.raise() }, func(id string) {
		d.report(ctx, "removing the loops of session "+id, loops.Remove(func(l api.Loop) bool { return l.Session == id }))
	})
	f.Go("running loops", func() { d.runLoops(ctx, loops, changed) })
}

func (d *daemon) runLoops(ctx context.Context, loops *loop.Schedule, changed flag) {
	var sending sync.Map // sessions whose prompt is on its way
	free := func(l api.Loop) bool {
		_, busy := sending.Load(l.Session)
		s, err := d.fleet.Get(l.Session)
		return !busy && err == nil && (s.State == harness.Idle || s.State == harness.Unknown) && s.Queued == 0 && (!l.AgentOnly || runsAgent(s))
	}
	for {
		due, next, err := loops.Take(free)
		d.report(ctx, "running loops", err)
		for _, l := range due {
			sending.Store(l.Session, true)
			d.fleet.Go("running loop "+l.ID, func() {
				defer changed.raise()
				defer sending.Delete(l.Session)
				_, err := d.fleet.Send(ctx, session.Caller{}, api.SendRequest{Target: api.Target{Session: l.Session}, Text: l.Prompt, Queue: true, AgentOnly: l.AgentOnly})
				d.report(ctx, "loop "+l.ID, err)
			})
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-alarm(next):
		}
	}
}
