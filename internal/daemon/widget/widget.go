// Package widget serves the Markdown files in each session's widgets folder, which are its only state.
package widget

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"construct/internal/api"
	"construct/internal/cond"
	"construct/internal/daemon/access"
	"construct/internal/sys/paths"
	"construct/internal/sys/textfile"
	"construct/widgets"
)

const (
	maxWidgets     = 64
	maxWidgetBytes = 4 << 20 // of all that one session shows
	// widgetSettle lets a file that is being written be finished, and bounds what a busy writer costs.
	widgetSettle = 50 * time.Millisecond
)

// Sessions is what this service needs of the session service.
type Sessions interface {
	Get(ref string) (api.Session, error)
	Permit(by access.Caller, ref string) (api.Session, error)
	Send(context.Context, access.Caller, api.SendRequest) (api.Sent, error)
}

// Service is every session's widgets.
type Service struct {
	dirs     paths.Dirs
	sessions Sessions
	folders  *folderWatcher
}

// New returns a service that watches folders until ctx ends.
func New(ctx context.Context, dirs paths.Dirs, sessions Sessions) *Service {
	return &Service{dirs, sessions, &folderWatcher{ctx: ctx}}
}

// Close removes a widget.
func (ws *Service) Close(by access.Caller, in api.WidgetRequest) error {
	path, err := ws.path(by, in)
	if err == nil {
		err = os.Remove(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Watch sends a session's widgets, at once and on each change.
func (ws *Service) Watch(ctx context.Context, _ access.Caller, in api.Target, send func([]api.Widget) error) error {
	s, err := ws.sessions.Get(in.Session)
	if err != nil {
		return err
	}
	dir, changed := ws.dirs.Widgets(s.ID), cond.NewFlag()
	defer ws.folders.unwatch(dir, changed)
	for last := []api.Widget(nil); ; {
		if _, err := ws.sessions.Get(s.ID); err != nil {
			return err
		}
		_ = os.Mkdir(dir, 0o700) // the agent may have removed it; if it is not there, watch says so
		unwatched := ws.folders.watch(dir, changed)
		now := readWidgets(dir)
		if unwatched != nil {
			now = append(now, api.Widget{ID: "widgets", Problem: "changes will not show: " + unwatched.Error()})
		}
		if last == nil || !slices.Equal(now, last) {
			last = now
			if err := send(now); err != nil {
				return err
			}
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
		if !cond.Sleep(ctx, widgetSettle) {
			return ctx.Err()
		}
	}
}

// readWidgets returns a folder's widgets in the order of their names.
func readWidgets(dir string) []api.Widget {
	entries, _ := os.ReadDir(dir) // a folder that is not there has none
	found, size := []api.Widget{}, 0
	for _, entry := range entries {
		id, markdown := strings.CutSuffix(entry.Name(), ".md")
		if !markdown || !validWidgetID(id) {
			continue
		}
		if len(found) == maxWidgets || size > maxWidgetBytes {
			problem := fmt.Sprintf("this and later widgets are past the limit of %d files or %d MiB; remove some", maxWidgets,
				maxWidgetBytes>>20)
			return append(found, api.Widget{ID: id, Problem: problem})
		}
		switch source, err := readWidget(filepath.Join(dir, entry.Name())); {
		case err == nil:
			found, size = append(found, api.Widget{ID: id, Source: source}), size+len(source)
		case !errors.Is(err, fs.ErrNotExist):
			found = append(found, api.Widget{ID: id, Problem: err.Error()})
		}
	}
	return found
}

// readWidget follows no link: an agent that may write only here must not get other files put on show.
func readWidget(path string) (string, error) {
	if _, err := os.Readlink(path); err == nil {
		return "", fmt.Errorf("%s is a symbolic link; replace it with a file", filepath.Base(path))
	}
	source, err := textfile.Read(path, widgets.MaxSize)
	if errors.Is(err, textfile.ErrNotUTF8) { // it may only be half written, so what there is still shows
		return strings.ToValidUTF8(source, "\uFFFD") + "\n\n(" + err.Error() + ")", nil
	}
	return source, err
}

func validWidgetID(id string) bool { return id != "" && id[0] != '.' && !strings.ContainsRune(id, '/') }

func (ws *Service) path(by access.Caller, in api.WidgetRequest) (string, error) {
	s, err := ws.sessions.Permit(by, in.Session)
	if err == nil && !validWidgetID(in.Widget) {
		err = api.Errorf(api.Invalid, "%q is not a widget's id, which is its file's name without .md", in.Widget)
	}
	return filepath.Join(ws.dirs.Widgets(s.ID), in.Widget+".md"), err
}

// Press tells the agent of a button that its file holds now.
func (ws *Service) Press(ctx context.Context, by access.Caller, in api.WidgetRequest) (sent api.Sent, err error) {
	path, err := ws.path(by, in)
	if err != nil {
		return sent, err
	}
	gone := api.Errorf(api.NotFound, "the widget %q has no button %q now", in.Widget, in.Action)
	source, err := readWidget(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return sent, err
	}
	w := widgets.Parse(in.Widget, source)
	action, ok := w.Action(in.Action)
	if !ok {
		return sent, gone
	}
	if action.Close {
		// It goes before the agent hears, so that a second click finds nothing and the agent's next version is spared.
		aside := path + ".closing"
		if os.Rename(path, aside) != nil {
			return sent, gone
		}
		defer func() {
			if err != nil {
				_ = os.Link(aside, path) // fails if there is a newer one
			}
			_ = os.Remove(aside)
		}()
	}
	return ws.sessions.Send(ctx, by, api.SendRequest{Target: in.Target, Text: w.Observation(action), AgentOnly: true})
}
