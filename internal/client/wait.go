package client

import (
	"context"
	"errors"
	"slices"

	"construct/internal/api"
)

// WaitSeveral waits as req says for each of several sessions, which may be on different hosts, and through restarts of
// the daemon. It returns those that are as asked, in the order given: all of them or, with first, the one that got there
// first. With first it fails only once no session can get there. With an error, it still returns those that got there.
func WaitSeveral(ctx context.Context, c *Client, refs []string, req api.WaitRequest, first bool) ([]api.Session, error) {
	var ids []string
	for _, ref := range refs { // a misspelt name must not go unnoticed for as long as the others take
		s, err := CallRetrying(ctx, c, api.GetSession, api.Target{Session: ref})
		if err != nil {
			return nil, err
		}
		if !slices.Contains(ids, s.ID) {
			ids = append(ids, s.ID)
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type outcome struct {
		session api.Session
		err     error
	}
	outcomes := make(chan outcome, len(ids))
	for _, id := range ids {
		go func() {
			one := req
			one.Session = id
			s, err := CallRetrying(ctx, c, api.Wait, one)
			outcomes <- outcome{s, err}
		}()
	}
	var ready []api.Session
	var failures []error
	for range ids {
		o := <-outcomes
		if o.err == nil {
			ready = append(ready, o.session)
		} else {
			failures = append(failures, o.err)
		}
		if first && o.err == nil {
			return ready, nil
		}
		if o.err != nil && (!first || ctx.Err() != nil || api.CodeOf(o.err) == api.Invalid) {
			failures = []error{o.err}
			break
		}
	}
	slices.SortFunc(ready, func(a, b api.Session) int { return slices.Index(ids, a.ID) - slices.Index(ids, b.ID) })
	return ready, errors.Join(failures...)
}
