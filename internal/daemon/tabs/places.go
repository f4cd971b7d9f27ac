package tabs

import (
	"slices"

	"construct/internal/api"
	"construct/internal/api/tabtree"
	"construct/internal/daemon/feed"
)

// maxPlaces is how many detached clients are remembered.
const maxPlaces = 16

// Place is where one client has its focus, so that it comes back there and not to another client's tab.
// The service's lock guards it.
type Place struct {
	terminal string
	focus    api.FocusRequest
}

// FocusFrom is Focus for a client that may detach.
func (s *Service) FocusFrom(p *Place, req api.FocusRequest) (api.None, error) {
	s.mu.Lock()
	p.focus = req
	s.mu.Unlock()
	return s.Focus(req)
}

// Attach returns a source, to follow Source, that opens a TUI where the last one in its terminal detached, or else
// where the last of all did. Call detach when the TUI has gone.
func (s *Service) Attach(p *Place, terminal string) (_ feed.Source, detach func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p.terminal = terminal
	at := len(s.places) - 1
	for i, left := range s.places {
		if left.terminal == terminal {
			at = i
		}
	}
	var focus api.FocusRequest
	if at >= 0 {
		focus = s.places[at].focus
		s.places = slices.Delete(s.places, at, at+1)
	}
	source := func(u *api.Update, c feed.Changes) {
		if c.Since == 0 && u.Layout != nil {
			t := tabtree.Tabs{Layout: *u.Layout}
			t.SetFocus(focus)
			u.Layout = &t.Layout
		}
	}
	return source, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.places = append(s.places[max(0, len(s.places)-maxPlaces+1):], p)
	}
}
