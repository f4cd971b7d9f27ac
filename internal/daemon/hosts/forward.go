package hosts

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/client"
	"construct/internal/daemon/access"
)

// Route is a call that belongs to another host.
type Route struct {
	host *host
	op   string
	body json.RawMessage
}

// Route looks at whom a call addresses. It returns nil for a local one.
func (hs *Hosts) Route(op api.Spec, body json.RawMessage) (*Route, error) {
	var address struct {
		Host, Session, ID string
		After             json.RawMessage
	}
	if op.Travel == api.Local || json.Unmarshal(body, &address) != nil {
		return nil, nil
	}
	h, session := hs.split(address.Session)
	owner, id := hs.split(address.ID)
	switch {
	case address.Host != "":
		h = hs.find(address.Host)
		if h == nil {
			return nil, api.Errorf(api.NotFound, "there is no host %q; add [hosts.%s] with ssh = \"destination\" to config.toml",
				address.Host, address.Host)
		}
	case h == nil && owner == nil:
		return nil, nil
	case h == nil:
		h = owner
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(body, &fields); err != nil {
		return nil, err
	}
	delete(fields, "host")
	delete(fields, "inherit") // this machine's environment, with its keys, stays here
	for name, value := range map[string]string{"session": session, "id": id} {
		if fields[name] != nil {
			fields[name], _ = json.Marshal(value) // a string always encodes
		}
	}
	if after := []string(nil); json.Unmarshal(address.After, &after) == nil && after != nil { // the tasks before a task
		for i, ref := range after {
			after[i] = strings.TrimPrefix(ref, h.name+":")
		}
		fields["after"], _ = json.Marshal(after) // strings always encode
	}
	body, err := json.Marshal(fields)
	return &Route{h, op.Name, body}, err
}

// Forward runs the call there, and gives each item, or the reply, to got. Out is the type of those.
func Forward[Out any](ctx context.Context, r *Route, by access.Caller, stream bool, got func(Out) error) error {
	h := r.host
	if by.Scoped {
		return api.Errorf(api.Forbidden, "your scope cannot be enforced on the host %s, so you cannot use it", h.name)
	}
	main, err := h.connected(ctx)
	c := main
	switch {
	case err != nil:
		return err
	case r.op == api.Events.Name: // a slow reader of a long transcript must hold up only itself
		if c, err = h.dial(ctx, dialOptions{agent: by.Agent}); err == nil {
			defer c.Close()
		}
	case by.Agent:
		c, err = h.agentLink()
	}
	if err != nil {
		return h.unreachable(err)
	}
	deliver := func(raw json.RawMessage) error {
		var out Out
		if err := json.Unmarshal(raw, &out); err != nil {
			return err
		}
		qualify(h.name, &out)
		return got(out)
	}
	reply, err := c.Raw(ctx, r.op, r.body, deliver)
	switch {
	case errors.Is(err, client.ErrLost) || errors.Is(err, client.ErrStopped):
		h.dropAgentLink(c)
		return api.Errorf(api.Lost, "the link to the host %s dropped", h.name)
	case api.CodeOf(err) == api.Unsupported:
		return api.Errorf(api.Unsupported, "on the host %s, %v; it may need a newer construct first", h.name, err)
	case err != nil || stream:
		return err
	}
	// What the call changed must be in the next list.
	if status, err := client.Call(ctx, main, api.DaemonStatus, api.None{}); err == nil {
		_ = h.await(ctx, func() bool { return h.link != main || h.revision >= status.Revision })
	}
	return deliver(reply)
}

func (h *host) agentLink() (_ *client.Client, err error) {
	h.dialing.Lock()
	defer h.dialing.Unlock()
	if h.agents == nil {
		h.agents, err = h.dial(h.ctx, dialOptions{agent: true})
	}
	return h.agents, err
}

func (h *host) dropAgentLink(c *client.Client) {
	h.dialing.Lock()
	defer h.dialing.Unlock()
	if h.agents == c {
		h.agents = nil
	}
}

// qualify puts the host's name before the ids in something that it sent.
func qualify(host string, v any) {
	prefix := func(ids ...*string) {
		for _, id := range ids {
			if *id != "" {
				*id = host + ":" + *id
			}
		}
	}
	switch v := v.(type) {
	case *api.Session:
		v.Host = host
		prefix(&v.ID, &v.Parent, &v.ForkedFrom, &v.Task, &v.HandedFrom, &v.HandedTo)
	case *api.Approval:
		prefix(&v.ID, &v.Session, &v.About)
	case *api.Task:
		v.Host = host
		prefix(&v.ID, &v.HeldBy, &v.AddedBy)
		qualifyAll(host, v.After)
		qualifyAll(host, v.Sessions)
	case *api.AddedTask:
		qualify(host, &v.Task)
	case *api.Imported:
		qualifyAll(host, v.Added)
	case *api.Comparison:
		for i := range v.Candidates {
			qualify(host, &v.Candidates[i].Session)
		}
	case *api.Digest:
		for _, section := range v.Sections() {
			for i := range section.Items {
				prefix(&section.Items[i].Session, &section.Items[i].Task)
			}
		}
	case *api.Signal:
		prefix(&v.Session)
		if v.Kind == api.ProblemSignal {
			prefix(&v.Text)
		}
	case *api.Rule:
		prefix(&v.Session)
	case *api.Rules:
		qualifyAll(host, v.Rules)
	case *api.AddedRules:
		qualifyAll(host, v.Rules)
	case *api.Sent:
		prefix(&v.Session)
	case *api.LandResult:
		prefix(&v.Session)
	case *api.Result:
		prefix(&v.RunID)
	case *harness.Event:
		prefix(&v.Session)
		if v.Type == harness.ApprovalRequested || v.Type == harness.ApprovalResolved {
			prefix(&v.ID)
		}
	case *api.Loop:
		prefix(&v.ID, &v.Session)
	case *[]api.Loop:
		qualifyAll(host, *v)
	case *string:
		prefix(v)
	}
}

func qualifyAll[T any](host string, items []T) {
	for i := range items {
		qualify(host, &items[i])
	}
}

func qualified(host string, u api.Update) api.Update {
	qualifyAll(host, u.Sessions)
	qualifyAll(host, u.Signals)
	if u.Order != nil {
		qualifyAll(host, *u.Order)
	}
	if u.Approvals != nil {
		qualifyAll(host, *u.Approvals)
	}
	if u.Tasks != nil {
		qualifyAll(host, u.Tasks.Tasks)
	}
	return u
}
