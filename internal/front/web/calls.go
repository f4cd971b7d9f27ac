package web

import (
	"context"
	"errors"

	"construct/internal/api"
	"construct/internal/client"
)

// RunRequest is a headless session with one prompt.
type RunRequest struct {
	api.CreateRequest
	Detach bool `json:"detach,omitempty"`
}

func run(ctx context.Context, c *client.Client, in RunRequest) (api.Result, error) {
	in.Once = true
	s, err := client.Call(ctx, c, api.CreateSession, in.CreateRequest)
	if err != nil {
		return api.Result{}, err
	}
	return client.CallRetrying(ctx, c, api.GetResult, api.ResultRequest{Target: api.Target{Session: s.ID}, Turn: 1, NoWait: in.Detach})
}

const maxMatches = 1000

func search(ctx context.Context, c *client.Client, in api.SearchRequest) ([]api.Match, error) {
	matches, enough := []api.Match{}, errors.New("enough")
	err := client.Follow(ctx, c, api.Search, in, func(m api.Match) error {
		if matches = append(matches, m); len(matches) == maxMatches {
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
