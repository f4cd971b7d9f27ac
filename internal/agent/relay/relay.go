// Package relay is the runner of the remote harness. It makes a session of another construct, reached by
// its HTTP API, a member of this fleet: the same events, screen and approvals, and prompts and keys sent back.
package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/client"
)

type relay struct {
	daemon  *client.Client
	server  server
	session string // its id there
	path    string

	after  int64                         // the last event passed on
	asking map[string]context.CancelFunc // approvals there, by id, that stand in the queue here

	// mu is held while a prompt is being sent, so that its turn cannot be passed on before its ticket is known.
	mu      sync.Mutex
	tickets map[string]string // of the prompts whose turns have not begun: the one there, by the one here
}

// Relay runs until the session there ends.
func Relay(ctx context.Context, c *client.Client) error {
	setup, err := client.CallRetrying(ctx, c, api.SetUpRunner, api.None{})
	if err != nil {
		return err
	}
	args := setup.Spec.Args
	r := &relay{
		daemon: c, server: server{strings.TrimRight(args[0], "/"), os.Getenv("CONSTRUCT_TOKEN")},
		asking: map[string]context.CancelFunc{}, tickets: map[string]string{},
	}
	r.path = "/v1/sessions/" + url.PathEscape(cmp.Or(setup.Spec.Resume, args[1]))
	var there api.Session
	look := func() error { return r.server.call(ctx, http.MethodGet, r.path, nil, &there) }
	if setup.Spec.Resume == "" {
		err = look() // a wrong address is to fail at once
	} else {
		err = persist(ctx, look, r.showUnreachable(ctx))
	}
	if err != nil {
		return err
	}
	r.session, r.path = there.ID, "/v1/sessions/"+url.PathEscape(there.ID)
	if err := r.report(ctx, api.Report{ID: there.ID, Title: there.Title}); err != nil {
		return err
	}
	defer r.mirrorPane(ctx)()

	// The turns that are over there come first.
	if err := persist(ctx, func() error { return r.events(ctx, false) }, r.showUnreachable(ctx)); err != nil {
		return err
	}
	go r.followOrders(ctx)
	err = persist(ctx, func() error {
		if err := r.resume(ctx); err != nil {
			return err
		}
		return r.events(ctx, true)
	}, r.showUnreachable(ctx))
	if err = cmp.Or(err, look()); err == nil && there.State == harness.Errored {
		err = errors.New("the session there failed: " + there.Detail)
	}
	return err
}

func (r *relay) report(ctx context.Context, report api.Report) error {
	_, err := client.CallRetrying(ctx, r.daemon, api.SendReport, report)
	return err
}

// showUnreachable returns what shows the session as out of reach.
func (r *relay) showUnreachable(ctx context.Context) func(error) {
	return func(err error) {
		reading := harness.Reading{State: harness.Unknown, Detail: "reconnecting: " + err.Error(), Signal: "relay"}
		_ = r.report(ctx, api.Report{Reading: &reading})
	}
}

// resume takes up the state and the approvals as they are there now.
func (r *relay) resume(ctx context.Context) error {
	var there api.Session
	if err := r.server.call(ctx, http.MethodGet, r.path, nil, &there); err != nil || there.State.Ended() {
		return err
	}
	return cmp.Or(r.syncApprovals(ctx), r.report(ctx, api.Report{Reading: readingOf(there.State, there.Detail)}))
}

func readingOf(state harness.State, detail string) *harness.Reading {
	return &harness.Reading{State: state, Detail: detail, Signal: "relay", Seen: "the state there"}
}

// events passes on what has happened since the last event. The daemon drops any that it has already.
func (r *relay) events(ctx context.Context, live bool) error {
	path, after := fmt.Sprintf("%s/events?follow=%t", r.path, live), strconv.FormatInt(r.after, 10)
	return follow(ctx, r.server, path, after, func(e harness.Event) error { return r.passOn(ctx, e, live) })
}

func (r *relay) passOn(ctx context.Context, e harness.Event, live bool) (err error) {
	e.ProviderSessionID = "" // here that is the session's id there
	report := api.Report{Records: []harness.Record{{Event: e, Source: harness.Source{Stream: "remote", Pos: e.Seq}}}}
	if live && e.Type == harness.StateChanged && !e.State.Ended() {
		report.Reading = readingOf(e.State, e.Detail)
	}
	if e.Type == harness.TurnStarted {
		if report.Delivery, err = r.deliveryOf(ctx, e.Turn); err != nil {
			return err
		}
	}
	if err := r.report(ctx, report); err != nil {
		return refusal{err}
	}
	r.after = e.Seq
	switch e.Type {
	case harness.ApprovalRequested, harness.ApprovalResolved, harness.StateChanged:
		if live {
			return r.syncApprovals(ctx)
		}
	}
	return nil
}

// syncApprovals makes the queue here hold the session's approvals there.
func (r *relay) syncApprovals(ctx context.Context) error {
	var queue []api.Approval
	if err := r.server.call(ctx, http.MethodGet, "/v1/approvals", nil, &queue); err != nil {
		return err
	}
	for id, withdraw := range r.asking {
		if !slices.ContainsFunc(queue, func(a api.Approval) bool { return a.ID == id }) {
			withdraw()
			delete(r.asking, id)
		}
	}
	for _, a := range queue {
		if a.Session == r.session && r.asking[a.ID] == nil {
			ctx, withdraw := context.WithCancel(ctx)
			r.asking[a.ID] = withdraw
			go r.ask(ctx, a)
		}
	}
	return nil
}

func (r *relay) ask(ctx context.Context, a api.Approval) {
	request := harness.Request{
		Key: a.ID, Tool: a.Tool, Summary: a.Summary, Detail: a.Detail, Input: a.Input, InPane: a.InPane,
	}
	d, err := client.CallRetrying(ctx, r.daemon, api.Ask, api.AskRequest{Request: request})
	if err != nil || d.Verdict == harness.Withdrawn {
		return
	}
	// It is refused only if someone there has answered first.
	_ = persist(ctx, func() error {
		return r.server.call(ctx, http.MethodPost, "/v1/approvals/"+url.PathEscape(a.ID),
			api.AnswerRequest{ID: a.ID, Approve: d.Allowed(), Reason: d.Reason}, nil)
	}, func(error) {})
}
