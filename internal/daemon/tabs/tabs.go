// Package tabs keeps the tabs and their splits, which all clients share.
package tabs

import (
	"path/filepath"
	"sync"

	"construct/internal/api"
	"construct/internal/daemon/feed"
	"construct/internal/daemon/problem"
	"construct/internal/store"
	"construct/internal/sys/paths"
)

const fileVersion = 1

// Service is the tabs.
type Service struct {
	feed   *feed.Feed
	writer *store.Writer

	mu     sync.Mutex
	layout api.Layout
	setBy  any // the client that replaced it last
}

// Open loads the stored tabs.
func Open(dirs paths.Dirs, changes *feed.Feed, problems *problem.List) *Service {
	s := &Service{feed: changes}
	file := store.Open(filepath.Join(dirs.State, "layout.json"), fileVersion)
	_, trouble := file.Restore(&s.layout)
	problems.Add(trouble)
	s.writer = store.NewWriter(func() error {
		s.mu.Lock()
		layout := s.layout
		s.mu.Unlock()
		return file.Save(layout)
	}, func(err error) { problems.Track("storing the tabs", err) })
	return s
}

// Replace stores a whole layout that a client sent.
func (s *Service) Replace(client any, layout api.Layout) error {
	s.mu.Lock()
	s.layout, s.setBy = layout, client
	s.feed.Touch(feed.Layout)
	s.writer.Changed()
	s.mu.Unlock()
	return s.writer.Flush()
}

// Flush returns once every change is on the disk.
func (s *Service) Flush() error { return s.writer.Flush() }

// Source returns the feed.Source for a client, which is not sent the layout that it set itself.
func (s *Service) Source(client any) feed.Source {
	return func(u *api.Update, c feed.Changes) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if c.Has(feed.Layout) && (c.Since == 0 || s.setBy != client) {
			u.Layout = new(s.layout)
		}
	}
}
