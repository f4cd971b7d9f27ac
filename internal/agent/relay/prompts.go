package relay

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/client"
)

// followOrders sends the prompts and interrupts of this fleet there, each once.
func (r *relay) followOrders(ctx context.Context) {
	sent, interrupts := map[string]bool{}, -1
	_ = client.Retry(ctx, func() error {
		return client.Follow(ctx, r.daemon, api.TakeOrders, api.None{}, func(o api.Orders) error {
			if interrupts >= 0 && o.Interrupts > interrupts {
				r.reportError(ctx, r.server.call(ctx, http.MethodPost, r.path+"/interrupt", nil, nil))
			}
			interrupts = o.Interrupts
			for _, p := range o.Queue {
				if !sent[p.Ticket] {
					sent[p.Ticket] = true
					r.send(ctx, p)
				}
			}
			return nil
		})
	})
}

// send delivers a prompt. Others may be sending to the same session, so only its ticket there tells which turn is its.
func (r *relay) send(ctx context.Context, p api.Prompt) {
	var sent api.Sent
	r.mu.Lock()
	err := r.server.call(ctx, http.MethodPost, r.path+"/input", api.SendRequest{Text: p.Text, Queue: true}, &sent)
	if err == nil && sent.Ticket != "" {
		r.tickets[p.Ticket] = sent.Ticket
	}
	r.mu.Unlock()
	if err != nil {
		r.reportFailure(ctx, p, "it may not have arrived: "+err.Error())
		return
	}
	go func() {
		// A prompt that was held there can still fail, and then no turn would come.
		var res api.Result
		var err error
		if ticket := sent.Ticket + sent.LineTicket; ticket != "" {
			err = persist(ctx, func() error { return r.result(ctx, ticket, "", &res) }, func(error) {})
		}
		if err != nil {
			r.reportFailure(ctx, p, err.Error())
		} else if sent.Ticket == "" {
			r.reportLine(ctx, p, res.Text)
		}
	}()
}

func (r *relay) result(ctx context.Context, ticket, query string, res *api.Result) error {
	return r.server.call(ctx, http.MethodGet, r.path+"/result?ticket="+url.QueryEscape(ticket)+query, nil, res)
}

// deliveryOf finds the prompt from here that a turn there answers. It returns nil if the turn is someone else's.
func (r *relay) deliveryOf(ctx context.Context, turn int) (*api.Delivery, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for here, there := range r.tickets {
		var res api.Result
		err := r.result(ctx, there, "&no_wait=true", &res)
		switch _, refused := errors.AsType[refusal](err); {
		case refused:
			delete(r.tickets, here) // send reports why
		case err != nil:
			return nil, err
		case res.Turn == turn:
			delete(r.tickets, here)
			return &api.Delivery{Ticket: here}, nil
		}
	}
	return nil, nil
}

func (r *relay) reportFailure(ctx context.Context, p api.Prompt, why string) {
	// A report fails only once the daemon has gone for good, which ends the relay.
	_ = r.report(ctx, api.Report{Delivery: &api.Delivery{Ticket: p.Ticket, Error: why}})
}

// reportLine reports a turn for a line that was typed into a shell there, which has no turns.
func (r *relay) reportLine(ctx context.Context, p api.Prompt, output string) {
	records := []harness.Record{
		{Event: harness.Event{Type: harness.TurnStarted}}, {Event: harness.Said(harness.User, p.Text)},
	}
	if output != "" {
		records = append(records, harness.Record{Event: harness.Said(harness.Assistant, output)})
	}
	records = append(records, harness.Record{Event: harness.Event{Type: harness.TurnEnded, Status: harness.Completed}})
	_ = r.report(ctx, api.Report{Records: records, Delivery: &api.Delivery{Ticket: p.Ticket}})
}

// reportError puts an error, if there is one, in the transcript.
func (r *relay) reportError(ctx context.Context, err error) {
	if err != nil {
		_ = r.report(ctx, api.Report{Records: []harness.Record{{Event: harness.Trouble(err.Error())}}})
	}
}
