package config

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"

	"construct/internal/sys/paths"
)

// settle lets an editor finish saving, which may take a rename and several writes.
const settle = 100 * time.Millisecond

// Watch calls fn with what Load returns each time the file is saved, until ctx ends. It does not block.
func Watch(ctx context.Context, d paths.Dirs, fn func(*Config, error)) error {
	w, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("cannot watch %s: %w", d.ConfigFile(), err)
	}
	if err := w.Add(d.Config); err != nil {
		_ = w.Close()
		return fmt.Errorf("cannot watch %s: %w", d.ConfigFile(), err)
	}
	// A file kept among dotfiles is a link, and changes where it points.
	target, err := filepath.EvalSymlinks(d.ConfigFile())
	if err == nil {
		_ = w.Add(filepath.Dir(target))
	}
	go func() {
		defer w.Close()
		var settled <-chan time.Time
		for {
			select {
			case <-ctx.Done():
				return
			case err := <-w.Errors: // events were lost, and a save may be among them
				slog.Warn("watching the settings", "err", err)
				settled = time.After(settle)
			case e := <-w.Events:
				if e.Name == d.ConfigFile() || e.Name == target {
					settled = time.After(settle)
				}
			case <-settled:
				fn(Load(d))
			}
		}
	}()
	return nil
}
