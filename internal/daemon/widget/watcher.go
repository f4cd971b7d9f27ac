package widget

import (
	"context"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"

	"construct/internal/cond"

	"github.com/fsnotify/fsnotify"
)

// folderWatcher shares one watcher, of which a user may have few, among all who follow a folder.
type folderWatcher struct {
	ctx context.Context

	mu      sync.Mutex
	watcher *fsnotify.Watcher // made on first use
	flags   map[string][]cond.Flag
}

// watch raises changed whenever something in dir changes. Calling it again follows a folder that was replaced.
func (w *folderWatcher) watch(dir string, changed cond.Flag) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.watcher == nil {
		watcher, err := fsnotify.NewWatcher()
		if err != nil {
			return err
		}
		w.watcher, w.flags = watcher, map[string][]cond.Flag{}
		go w.relay()
	}
	if !slices.Contains(w.flags[dir], changed) {
		w.flags[dir] = append(w.flags[dir], changed)
	}
	return w.watcher.Add(dir)
}

func (w *folderWatcher) unwatch(dir string, changed cond.Flag) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.watcher == nil {
		return
	}
	w.flags[dir] = slices.DeleteFunc(w.flags[dir], func(f cond.Flag) bool { return f == changed })
	if len(w.flags[dir]) == 0 {
		delete(w.flags, dir)
		_ = w.watcher.Remove(dir) // it may be gone
	}
}

func (w *folderWatcher) relay() {
	defer w.watcher.Close()
	for {
		var name string
		select {
		case <-w.ctx.Done():
			return
		case event := <-w.watcher.Events:
			name = event.Name
		case err := <-w.watcher.Errors: // events were lost, so anything may have changed
			slog.Warn("watching widgets", "err", err)
		}
		parent := filepath.Dir(name)
		w.mu.Lock()
		for dir, flags := range w.flags {
			if name == "" || dir == name || dir == parent {
				for _, f := range flags {
					f.Raise()
				}
			}
		}
		w.mu.Unlock()
	}
}
