package web

import (
	"context"
	"strconv"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/client"
	"construct/widgets"
)

func (x *exchange) session(t api.Target) (api.Target, error) {
	s, err := client.CallRetrying(x.req.Context(), x.daemon, api.GetSession, t)
	return api.Target{Session: s.ID}, err
}

// FleetUpdate is what has changed in the fleet. The first one on a connection holds everything.
type FleetUpdate struct {
	Sessions  []api.Session   `json:"sessions,omitempty"`
	Order     *[]string       `json:"order,omitempty"`
	Approvals *[]api.Approval `json:"approvals,omitempty"`
	Hosts     *[]api.Host     `json:"hosts,omitempty"`
	Tasks     *api.TaskQueue  `json:"tasks,omitempty"`
	// Plans holds the plan of each of Approvals that has one, as HTML, by the approval's id.
	Plans map[string]string `json:"plans,omitempty"`
}

func followFleet(x *exchange, _ api.None) (source[FleetUpdate], error) {
	return func(ctx context.Context, send func(string, FleetUpdate) error) error {
		return client.Retry(ctx, func() error {
			return client.Follow(ctx, x.daemon, api.WatchFleet, api.None{}, func(u api.Update) error {
				return send("", FleetUpdate{u.Sessions, u.Order, u.Approvals, u.Hosts, u.Tasks, renderPlans(u.Approvals)})
			})
		})
	}, nil
}

func renderPlans(queue *[]api.Approval) map[string]string {
	plans := map[string]string{}
	if queue == nil {
		return plans
	}
	for _, a := range *queue {
		if a.Plan != "" {
			plans[a.ID] = widgets.Parse("plan", "---\n---\n"+a.Plan).HTML() // a plan has no front matter of its own
		}
	}
	return plans
}

// EventsRequest selects events. Unless follow is false, the stream lasts until the session ends.
type EventsRequest struct {
	api.Target
	After  int64 `json:"after,omitempty"`
	Last   int64 `json:"last,omitempty"`
	Follow *bool `json:"follow,omitempty"`
	Linger bool  `json:"linger,omitempty"`
}

func followEvents(x *exchange, in EventsRequest) (_ source[harness.Event], err error) {
	req := api.EventsRequest{After: in.After, Last: in.Last, Follow: in.Follow == nil || *in.Follow, Linger: in.Linger}
	if last := x.req.Header.Get("Last-Event-ID"); last != "" {
		if req.After, err = strconv.ParseInt(last, 10, 64); err != nil {
			return nil, api.Errorf(api.Invalid, "Last-Event-ID is %q; it must be the seq of an event", last)
		}
		req.Last = 0
	}
	req.Target, err = x.session(in.Target)
	return func(ctx context.Context, send func(string, harness.Event) error) error {
		return client.Events(ctx, x.daemon, req, func(e harness.Event) error { return send(strconv.FormatInt(e.Seq, 10), e) })
	}, err
}

// Panel is a widget, ready for a page.
type Panel struct {
	ID      string `json:"id"`
	Title   string `json:"title"`
	Inline  bool   `json:"inline,omitempty"`
	HTML    string `json:"html"`
	Problem string `json:"problem,omitempty"`
}

func followWidgets(x *exchange, in api.Target) (source[[]Panel], error) {
	in, err := x.session(in)
	return func(ctx context.Context, send func(string, []Panel) error) error {
		return client.Retry(ctx, func() error {
			return client.Follow(ctx, x.daemon, api.WatchWidgets, in, func(files []api.Widget) error {
				panels := []Panel{}
				for _, file := range files {
					w := widgets.Parse(file.ID, file.Source)
					panels = append(panels, Panel{w.ID, w.Title, w.Inline, w.HTML(), file.Problem})
				}
				return send("", panels)
			})
		})
	}, err
}
