package session

import (
	"context"
	"time"

	"construct/internal/api"
)

// feedGap is the least time between two updates, so that a busy fleet costs a follower little.
const feedGap = 25 * time.Millisecond

// Follow sends the whole fleet, and then what changes, until ctx ends or send fails. A slow follower skips states.
func (f *Fleet) Follow(ctx context.Context, send func(api.Update) error) error {
	return f.follow(ctx, nil, send)
}

// FollowHosts is Follow for the sessions of every host.
func (f *Fleet) FollowHosts(ctx context.Context, send func(api.Update) error) error {
	return f.follow(ctx, f.NewViewer(nil), send)
}

func (f *Fleet) follow(ctx context.Context, v *Viewer, send func(api.Update) error) error {
	var seen uint64
	for first := true; ; first = false {
		var u api.Update
		var changed <-chan struct{}
		f.locked(func() {
			u = f.since(seen, first)
			if v != nil && !v.relay {
				f.addMirrors(&u, seen, first)
			}
			if v != nil {
				if u.Signals, v.signals = v.signals, nil; v.layoutSet == f.rev.layout && !first {
					u.Layout = nil
				}
			}
			u.Revision, changed = f.rev.now, f.changed.Next()
		})
		if first || u.Revision > seen || u.Signals != nil {
			seen = u.Revision
			if err := send(u); err != nil {
				return err
			}
		}
		rested := time.After(feedGap)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-changed:
			<-rested
		}
	}
}

func (f *Fleet) since(rev uint64, all bool) (u api.Update) {
	for _, s := range f.sessions {
		if s.rev > rev {
			u.Sessions = append(u.Sessions, s.published)
		}
	}
	if all || f.rev.order > rev {
		order := []string{}
		for _, s := range f.ordered() {
			order = append(order, s.ID)
		}
		u.Order = &order
	}
	if all || f.rev.approvals > rev {
		u.Approvals = new(f.approvals())
	}
	if all || f.rev.layout > rev {
		u.Layout = new(f.layout)
	}
	return u
}
