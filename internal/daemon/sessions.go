package daemon

import (
	"context"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/launch"
	"construct/internal/daemon/session"
	"construct/keymap"
)

// as adapts a method of the fleet that wants to know its caller.
func as[In, Out any](method func(context.Context, session.Caller, In) (Out, error)) func(context.Context, *peer, In) (Out, error) {
	return func(ctx context.Context, p *peer, in In) (Out, error) { return method(ctx, p.caller(), in) }
}

func (d *daemon) serveSessions() {
	f := d.fleet
	handle(d, api.CreateSession, as(f.Create))
	handle(d, api.EditSession, as(f.Edit))
	handle(d, api.StopSession, as(f.Stop))
	handle(d, api.RestartSession, as(f.Restart))
	handle(d, api.ForkSession, as(f.Fork))
	handle(d, api.ListSessions, func(_ context.Context, _ *peer, in api.ListRequest) ([]api.Session, error) {
		d.hosts.Settle()
		return append(f.List(in.All), f.Mirrored(in.All)...), nil
	})
	handle(d, api.GetSession, func(_ context.Context, _ *peer, in api.Target) (api.Session, error) { return f.Get(in.Session) })
	handle(d, api.Explain, func(_ context.Context, _ *peer, in api.Target) (api.Explanation, error) { return f.Explain(in.Session) })
	do(d, api.MoveSession, func(_ context.Context, _ *peer, in api.MoveRequest) error { return f.Move(in) })
	do(d, api.DeleteSession, func(ctx context.Context, p *peer, in api.DeleteRequest) error { return f.Delete(ctx, p.caller(), in) })
	handle(d, api.PruneSessions, func(ctx context.Context, p *peer, in api.PruneRequest) (api.Pruned, error) {
		return f.Prune(ctx, p.caller(), in), nil
	})
	handle(d, api.ListHarnesses, func(ctx context.Context, p *peer, in api.HarnessesRequest) ([]api.Harness, error) {
		if len(in.Inherit) == 0 {
			in.Inherit = f.Env(p.identity.Session)
		}
		return launch.Harnesses(ctx, f.Config(), in.Inherit, in.Versions), nil
	})
}

func (d *daemon) serveTurns() {
	f := d.fleet
	handle(d, api.Send, as(f.Send))
	do(d, api.SendKeys, func(_ context.Context, p *peer, in api.KeysRequest) error {
		events := keymap.Typed(in.Keys...)
		if in.Paste != "" {
			events = append(events, keymap.Event{Kind: keymap.PasteEvent, Text: in.Paste})
		}
		return f.Type(p.caller(), in.Session, events...)
	})
	do(d, api.Interrupt, func(_ context.Context, p *peer, in api.Target) error { return f.Interrupt(p.caller(), in.Session) })
	handle(d, api.GetResult, func(ctx context.Context, _ *peer, in api.ResultRequest) (api.Result, error) { return f.Result(ctx, in) })
	handle(d, api.Wait, func(ctx context.Context, _ *peer, in api.WaitRequest) (api.Session, error) { return f.Wait(ctx, in) })
	handle(d, api.Output, func(_ context.Context, _ *peer, in api.OutputRequest) (api.Text, error) {
		text, err := f.Output(in)
		return api.Text{Text: text}, err
	})
	stream(d, api.Events, func(ctx context.Context, _ *peer, in api.EventsRequest, send func(harness.Event) error) error {
		return f.Events(ctx, in, send)
	})
	stream(d, api.Search, func(ctx context.Context, _ *peer, in api.SearchRequest, send func(api.Match) error) error {
		return f.Search(ctx, in, send)
	})
}

func (d *daemon) serveApprovals() {
	f := d.fleet
	handle(d, api.ListApprovals, func(context.Context, *peer, api.None) ([]api.Approval, error) {
		d.hosts.Settle()
		return f.Approvals(), nil
	})
	do(d, api.Answer, func(_ context.Context, p *peer, in api.AnswerRequest) error { return f.Answer(p.caller(), in) })
	do(d, api.Settle, func(_ context.Context, p *peer, in api.SettleRequest) error { return f.Settle(p.caller(), in) })
	handle(d, api.SetApprovalMode, func(_ context.Context, p *peer, in api.ApprovalModeRequest) (api.Session, error) {
		return f.SetApprovalMode(p.caller(), in)
	})
	handle(d, api.Ask, func(ctx context.Context, p *peer, in api.AskRequest) (harness.Decision, error) {
		return f.Ask(ctx, p.caller(), in.Request)
	})
}
