// Package tabs owns the tabs and their splits, which all clients share. It applies the clients' changes one at a time,
// so that none overwrites another's. Package tabtree says what each change does.
package tabs

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"construct/internal/api"
	"construct/internal/api/tabtree"
	"construct/internal/daemon/feed"
	"construct/internal/daemon/problem"
	"construct/internal/store"
)

// Options are what the service depends on.
type Options struct {
	Path     string // of its file
	Feed     *feed.Feed
	Problems *problem.List
	// Exists reports whether there is a session with exactly this id, here or on another host.
	Exists func(session string) bool
	// ProjectOf returns the project of a session on this host, or "". It is called with the service's lock held.
	ProjectOf func(session string) string
}

// Service is the tabs. Its methods may be called from any goroutine.
type Service struct {
	Options
	writer *store.Writer

	mu         sync.Mutex
	tabs       tabtree.Tabs
	lastID     int
	focusMoved bool     // since the file was last written
	setBy      any      // the client that made the last change, if it did so with Replace
	places     []*Place // of the clients that have detached and not come back, the latest last
}

// Open loads the stored tabs.
func Open(o Options) *Service {
	s := &Service{Options: o}
	file := store.Open(o.Path, fileVersion, migrate1)
	var loaded stored
	_, trouble := file.Restore(&loaded)
	o.Problems.Add(trouble)
	s.tabs, s.lastID = (&tabtree.Tabs{Layout: loaded.Layout}).Copy(), loaded.LastID
	s.complete()
	s.writer = store.NewWriter(func() error {
		s.mu.Lock()
		now := stored{s.tabs.Copy().Layout, s.lastID}
		now.Revision, s.focusMoved = 0, false
		s.mu.Unlock()
		return file.Save(now)
	}, func(err error) { o.Problems.Track("storing the tabs", err) })
	return s
}

// complete gives each new or migrated tab an id and a project. The caller holds s.mu.
func (s *Service) complete() {
	for i := range s.tabs.Tabs {
		if s.tabs.Tabs[i].ID == "" {
			s.lastID++
			s.tabs.Tabs[i].ID = tabID(s.lastID)
		}
		if tab := &s.tabs.Tabs[i]; tab.Project == "" {
			for _, session := range tabtree.Sessions(tab.Root) {
				tab.Project = cmp.Or(tab.Project, s.ProjectOf(session))
			}
		}
	}
}

func tabID(n int) string { return "t" + strconv.Itoa(n) }

// apply changes the layout in memory and returns it. If more than the focus has changed, clients are told and the file
// is due to be written. A client is given only for Replace.
func (s *Service) apply(client any, change func(*tabtree.Tabs)) api.Layout {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.tabs.Copy()
	change(&s.tabs)
	s.complete()
	s.tabs.Project = "" // the daemon shows none
	if reflect.DeepEqual(withoutFocus(&before), withoutFocus(&s.tabs)) {
		s.focusMoved = s.focusMoved || !reflect.DeepEqual(before, s.tabs.Copy())
	} else {
		s.tabs.Revision++
		s.setBy = client
		s.Feed.Touch(feed.Layout)
		s.writer.Changed()
	}
	return s.tabs.Copy().Layout
}

func withoutFocus(t *tabtree.Tabs) api.Layout {
	l := t.Copy().Layout
	l.Current = 0
	for i := range l.Tabs {
		l.Tabs[i].Focus, l.Tabs[i].Zoomed, l.Tabs[i].Visited = "", false, 0
	}
	return l
}

// commit is apply, and returns once the change is on the disk. If the disk refuses it, the change holds in memory,
// and the failure is listed as a problem until a later write succeeds.
func (s *Service) commit(change func(*tabtree.Tabs)) (api.Layout, error) {
	layout := s.apply(nil, change)
	_ = s.writer.Flush()
	return layout, nil
}

// OpenPane gives a session a pane.
func (s *Service) OpenPane(req api.OpenPaneRequest) (api.Layout, error) {
	switch {
	case !slices.Contains([]api.Place{api.Here, api.ToRight, api.Below, api.NewTab}, req.Place):
		return api.Layout{}, api.Errorf(api.Invalid, "%q is not a place; choose here, right, below or tab", req.Place)
	case req.Percent < 0 || req.Percent > 99:
		return api.Layout{}, api.Errorf(api.Invalid, "a new pane takes from 1 to 99 percent, not %d", req.Percent)
	case !s.Exists(req.Session):
		return api.Layout{}, api.Errorf(api.NotFound, "no session has the id %q", req.Session)
	}
	return s.commit(func(t *tabtree.Tabs) { t.Open(req) })
}

// ClosePane closes a session's pane, if it has one.
func (s *Service) ClosePane(req api.PaneRequest) (api.Layout, error) {
	return s.commit(func(t *tabtree.Tabs) { t.Close(req) })
}

// Swap exchanges two panes.
func (s *Service) Swap(req api.SwapRequest) (api.Layout, error) {
	return s.commit(func(t *tabtree.Tabs) { t.Swap(req) })
}

// Resize divides a split anew.
func (s *Service) Resize(req api.ResizeRequest) (api.Layout, error) {
	return s.commit(func(t *tabtree.Tabs) { t.Resize(req) })
}

// EvenOut gives the panes of a tab equal shares.
func (s *Service) EvenOut(req api.PaneRequest) (api.Layout, error) {
	return s.commit(func(t *tabtree.Tabs) { t.EvenOut(req) })
}

// Arrange lays out a tab's panes in a standard way.
func (s *Service) Arrange(req api.ArrangeRequest) (api.Layout, error) {
	if err := req.Arrangement.Check(); err != nil {
		return api.Layout{}, err
	}
	return s.commit(func(t *tabtree.Tabs) { t.Arrange(req) })
}

// Rotate moves the sessions of a tab round its panes.
func (s *Service) Rotate(req api.RotateRequest) (api.Layout, error) {
	return s.commit(func(t *tabtree.Tabs) { t.Rotate(req) })
}

// Sync has the panes of a tab take the same keys, or not.
func (s *Service) Sync(req api.SyncRequest) (api.Layout, error) {
	return s.commit(func(t *tabtree.Tabs) { t.Sync(req) })
}

// MoveTab gives a tab another number, or another project.
func (s *Service) MoveTab(req api.MoveTabRequest) (api.Layout, error) {
	return s.commit(func(t *tabtree.Tabs) { t.MoveTab(req) })
}

// SwapTabs exchanges two tabs.
func (s *Service) SwapTabs(req api.SwapRequest) (api.Layout, error) {
	return s.commit(func(t *tabtree.Tabs) { t.SwapTabs(req) })
}

// CloseTab closes every pane in a tab.
func (s *Service) CloseTab(req api.PaneRequest) (api.Layout, error) {
	return s.commit(func(t *tabtree.Tabs) { t.CloseTab(req) })
}

// Get returns a copy of the tabs.
func (s *Service) Get() tabtree.Tabs {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tabs.Copy()
}

// SetOptions changes the layout's options.
func (s *Service) SetOptions(req api.LayoutOptions) (api.Layout, error) {
	return s.commit(func(t *tabtree.Tabs) { t.SetOptions(req) })
}

// Rename names a tab.
func (s *Service) Rename(req api.RenameTabRequest) (api.Layout, error) {
	req.Name = strings.TrimSpace(req.Name)
	if utf8.RuneCountInString(req.Name) > api.MaxName {
		return api.Layout{}, api.Errorf(api.TooLarge, "a tab's name may have %d characters", api.MaxName)
	}
	var found bool
	layout, err := s.commit(func(t *tabtree.Tabs) {
		found = t.IndexToRename(req) >= 0
		t.Rename(req)
	})
	if !found {
		return layout, api.Errorf(api.NotFound, "no tab has the id %q", req.Tab)
	}
	return layout, err
}

// Focus says which pane a new client opens on. It is stored with the next change, or when the daemon exits.
func (s *Service) Focus(req api.FocusRequest) (api.None, error) {
	s.apply(nil, func(t *tabtree.Tabs) { t.SetFocus(req) })
	return api.None{}, nil
}

// Replace takes a whole layout from a client of the first release. That knows no ids or names, so a tab keeps those
// of the tab that had one of its sessions.
func (s *Service) Replace(client any, layout api.Layout) error {
	s.apply(client, func(t *tabtree.Tabs) {
		next := (&tabtree.Tabs{Layout: layout}).Copy()
		taken := map[int]bool{-1: true}
		for i := range next.Tabs {
			tab, name := &next.Tabs[i], next.Tabs[i].Name
			tab.ID = ""
			for _, session := range tabtree.Sessions(tab.Root) {
				if old := t.Index(session); !taken[old] {
					taken[old], tab.ID, tab.Name = true, t.Tabs[old].ID, cmp.Or(name, t.Tabs[old].Name)
					tab.Project = cmp.Or(tab.Project, t.Tabs[old].Project)
					break
				}
			}
		}
		next.Revision = t.Revision
		*t = next
	})
	return s.writer.Flush()
}

// Sessions returns the sessions that have a pane.
func (s *Service) Sessions() (sessions []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, tab := range s.tabs.Tabs {
		sessions = append(sessions, tabtree.Sessions(tab.Root)...)
	}
	return sessions
}

// Forget closes the pane of a session that was deleted.
func (s *Service) Forget(session string) {
	s.apply(nil, func(t *tabtree.Tabs) {
		t.Close(api.PaneRequest{Session: session})
		t.SetOptions(api.LayoutOptions{HideWidgets: map[string]bool{session: false}})
	})
}

// Flush returns once every change is on the disk, the focus included.
func (s *Service) Flush() error {
	s.mu.Lock()
	if s.focusMoved {
		s.writer.Changed()
	}
	s.mu.Unlock()
	return s.writer.Flush()
}

// Source returns the feed.Source for a client. One that uses Replace is not sent the layout that it set itself.
func (s *Service) Source(client any) feed.Source {
	return func(u *api.Update, c feed.Changes) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if c.Has(feed.Layout) && (c.Since == 0 || s.setBy != client) {
			u.Layout = new(s.tabs.Copy().Layout)
		}
	}
}
