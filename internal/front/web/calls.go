package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/client"
)

// run gives the request a key, if it has none, so that the wait outlasts a restart of the daemon.
func run(ctx context.Context, c *client.Client, in api.RunRequest) (api.Result, error) {
	in.Key = cmp.Or(in.Key, rand.Text())
	return client.CallRetrying(ctx, c, api.Run, in)
}

// deleteRoute replies with no body, so what was saved of a worktree is in a header.
func deleteRoute(pattern string) route {
	r := newRoute[api.DeleteRequest, api.None](pattern, api.DeleteSession.Summary)
	r.serve = func(x *exchange) error {
		var in api.DeleteRequest
		if err := x.decode(&in); err != nil {
			return err
		}
		deleted, err := client.Call(x.req.Context(), x.daemon, api.DeleteSession, in)
		if err != nil {
			return err
		}
		if deleted.Saved != "" {
			x.w.Header().Set("Construct-Saved", deleted.Saved)
		}
		x.w.WriteHeader(r.status)
		return nil
	}
	return r
}

const maxMatches = 1000

func search(ctx context.Context, c *client.Client, in api.SearchRequest) ([]api.Match, error) {
	matches, enough := []api.Match{}, errors.New("enough")
	err := client.Follow(ctx, c, api.Search, in, func(m api.Match) error {
		matches = append(matches, m)
		if len(matches) == maxMatches {
			return enough
		}
		return nil
	})
	if errors.Is(err, enough) {
		err = nil
	}
	return matches, err
}

func listRooms(ctx context.Context, c *client.Client, _ api.None) ([]api.Room, error) {
	return client.CallRetrying(ctx, c, api.ListRooms, api.WhoRequest{All: true})
}

type waitRequest struct {
	Sessions []string        `json:"sessions"`
	Any      bool            `json:"any,omitempty"`
	For      []harness.State `json:"for,omitempty"`
	Text     string          `json:"text,omitempty"`
}

func waitSeveral(ctx context.Context, c *client.Client, in waitRequest) ([]api.Session, error) {
	if len(in.Sessions) == 0 {
		return nil, api.Errorf(api.Invalid, "name at least one session")
	}
	return client.WaitSeveral(ctx, c, in.Sessions, api.WaitRequest{For: in.For, Text: in.Text}, in.Any)
}
