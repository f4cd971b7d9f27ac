package session

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/access"
	"construct/internal/store"
)

// Events sends events from the transcripts on disk, so a slow reader holds up nobody.
func (f *Service) Events(
	ctx context.Context, _ access.Caller, req api.EventsRequest, send func(harness.Event) error,
) error {
	var only *Session
	if req.Session != "" {
		var err error
		if only, err = f.find(req.Session); err != nil {
			return err
		}
	}
	var had partialText
	partial := req.Partial && only != nil
	if partial {
		defer only.followPartial()()
	}
	sent := map[*Session]int64{}
	for {
		var grown <-chan struct{}
		var over bool
		sessions := []*Session{only}
		if only == nil {
			f.mu.Lock()
			grown, sessions = f.logged.Next(), f.ordered()
			f.mu.Unlock()
		} else {
			only.locked(func() { grown, over = only.changed.Next(), only.deleted || only.State.Ended() && !req.Linger })
		}
		for _, s := range sessions {
			var last int64
			s.locked(func() { last = s.Seq })
			if _, known := sent[s]; !known {
				sent[s] = req.After
				if req.Last > 0 {
					sent[s] = max(req.After, last-req.Last)
				}
			}
			if last <= sent[s] {
				continue
			}
			err := s.read(ctx, store.From{Seq: sent[s] + 1}, func(e harness.Event) error {
				sent[s] = e.Seq
				had.note(e)
				return send(e)
			})
			if err != nil {
				return err
			}
			sent[s] = max(sent[s], last)
		}
		if over || !req.Follow {
			return nil
		}
		if partial {
			if err := only.sendPartial(&had, sent[only], send); err != nil {
				return err
			}
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Search sends the events of every session that hold some text.
func (f *Service) Search(ctx context.Context, _ access.Caller, req api.SearchRequest, send func(api.Match) error) error {
	pattern, err := regexp.Compile("(?i)" + regexp.QuoteMeta(req.Text))
	if err != nil || req.Text == "" {
		return api.Errorf(api.Invalid, "give some text to search for")
	}
	for _, s := range f.all() {
		title := s.snapshot().Title
		err := s.read(ctx, store.From{}, func(e harness.Event) error {
			text := searchable(e)
			at := pattern.FindStringIndex(text)
			if at == nil {
				return nil
			}
			excerpt := clip(text[max(0, at[0]-40):], 120)
			return send(api.Match{Session: s.ID, Title: title, Seq: e.Seq, Turn: e.Turn, Type: e.Type, Excerpt: excerpt})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func searchable(e harness.Event) string {
	parts := []string{e.Text, e.Message, e.Reason}
	if e.Output != nil {
		parts = append(parts, *e.Output)
	}
	// The strings of a tool's input are searched as they read, not as JSON escapes them.
	for tokens := json.NewDecoder(strings.NewReader(string(e.Input))); ; {
		token, err := tokens.Token()
		if err != nil {
			return strings.Join(parts, " ")
		}
		if text, ok := token.(string); ok {
			parts = append(parts, text)
		}
	}
}
