package views

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"construct/internal/api"
	"construct/internal/client"
	"construct/ui/dialog"
	"construct/ui/state"
	"construct/ui/text"
)

// maxMatches is how many results of a search are listed.
const maxMatches = 500

var errEnough = errors.New("enough matches")

// Search asks for some text, and lists the events that hold it, in any transcript.
func Search(st *state.State) {
	dialog.Ask(st, "Search every transcript", "", func(_ *dialog.Question, query string) {
		if strings.TrimSpace(query) == "" {
			return
		}
		p := dialog.Pick(st, fmt.Sprintf("Transcripts that hold %q", query), "narrow the list", nil)
		st.Spawn(func() {
			matches, err := findMatches(st.Ctx, st.Client, query)
			st.Update(func() { offerMatches(st, p, matches, err) })
		})
	})
}

func offerMatches(st *state.State, p *dialog.Picker, matches []api.Match, err error) {
	p.Empty = "No transcript holds it."
	if errors.Is(err, errEnough) {
		st.Inform(fmt.Sprintf("These are the first %d matches; `construct search` prints them all.", maxMatches))
	} else if err != nil {
		p.Empty = err.Error()
	}
	choices := []dialog.Choice{}
	for _, m := range matches {
		excerpt := text.New(strings.Join(strings.Fields(m.Excerpt), " "), text.Muted)
		choices = append(choices, dialog.Choice{
			Name: m.Title, About: m.Excerpt,
			Line: dialog.Columns(text.New(m.Title, text.Plain), 18, excerpt, nil),
			Pick: func() { Transcript(st, m.Session, m.Seq) },
		})
	}
	p.Offer(choices)
}

func findMatches(ctx context.Context, c *client.Client, query string) (matches []api.Match, err error) {
	err = client.Follow(ctx, c, api.Search, api.SearchRequest{Text: query}, func(m api.Match) error {
		if len(matches) == maxMatches {
			return errEnough
		}
		matches = append(matches, m)
		return nil
	})
	return matches, err
}
