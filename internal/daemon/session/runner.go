package session

import (
	"context"
	"reflect"
	"slices"

	"construct/harness"
	"construct/internal/api"
)

// runner returns the child of the caller's session, which must be a runner.
func (f *Fleet) runner(by Caller) (c *child, err error) {
	s, err := f.own(by)
	if err != nil {
		return nil, err
	}
	if f.locked(func() { c = s.child }); c == nil || !s.driven() {
		return nil, api.Errorf(api.Forbidden, "only the runner of a headless session may do this")
	}
	<-c.started
	return c, nil
}

// SetUpRunner tells a runner what conversation to open.
func (f *Fleet) SetUpRunner(by Caller) (api.RunnerSetup, error) {
	c, err := f.runner(by)
	if err != nil {
		return api.RunnerSetup{}, err
	}
	setup := api.RunnerSetup{Harness: c.session.Harness, Spec: c.spec}
	if c.session.plain() {
		setup.Harness = "exec"
	}
	return setup, nil
}

// Orders sends a runner all that it is to do, at once and again whenever that changes.
func (f *Fleet) Orders(ctx context.Context, by Caller, send func(api.Orders) error) error {
	c, err := f.runner(by)
	if err != nil {
		return err
	}
	s := c.session
	if !s.relayed() {
		s.change(func() { s.Reading = harness.Reading{State: harness.Idle, Signal: "events"} })
	}
	for last := (api.Orders{}); ; {
		var now api.Orders
		err := s.await(ctx, func() bool {
			c.finishing = (s.Once || s.OneOff) && len(s.Queue) == 0 && !s.Running && !c.expecting
			now = api.Orders{Queue: []api.Prompt{}, Interrupt: s.Cancel, Interrupts: s.Interrupts, Finish: c.finishing, Session: s.published}
			for _, p := range s.Queue {
				now.Queue = append(now.Queue, api.Prompt{Turn: p.Turn, Text: p.Text})
			}
			return !reflect.DeepEqual(now, last)
		})
		if err == nil {
			err = send(now)
		}
		if last = now; err != nil {
			return err
		}
	}
}

// Report takes news from a process inside a session. It returns once a daemon crash could not lose the events.
func (f *Fleet) Report(by Caller, report api.Report) error {
	s, err := f.own(by)
	if err != nil {
		return err
	}
	var renamed bool
	s.change(func() {
		renamed = report.ID != "" && report.ID != s.ProviderSessionID
		s.identify(report.ID)
		for _, r := range report.Records {
			s.record(r)
		}
		s.retitle(report.Title)
		if r := report.Reading; r != nil && s.relayed() && slices.Contains(harness.States, r.State) && !r.State.Ended() {
			s.Reading = harness.Reading{State: r.State, Detail: oneLine(r.Detail), Signal: r.Signal, Seen: r.Seen}
		}
	})
	if renamed {
		s.report(s.save())
	}
	return nil
}
