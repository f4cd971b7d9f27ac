package daemon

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
	"construct/internal/sys/textfile"
	"construct/widgets"
)

const (
	maxWidgets     = 64
	maxWidgetBytes = 4 << 20 // of all that one session shows
	// widgetSettle lets a file that is being written be finished, and bounds what a busy writer costs.
	widgetSettle = 50 * time.Millisecond
)

func (d *daemon) serveWidgets(ctx context.Context) {
	folders := &folderWatcher{ctx: ctx}
	stream(d, api.WatchWidgets, func(ctx context.Context, _ *peer, in api.Target, send func([]api.Widget) error) error {
		return d.watchWidgets(ctx, folders, in.Session, send)
	})
	handle(d, api.PressWidget, d.pressWidget)
	do(d, api.CloseWidget, func(_ context.Context, p *peer, in api.WidgetRequest) error {
		path, err := d.widgetPath(p, in)
		if err == nil {
			err = os.Remove(path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

func (d *daemon) watchWidgets(ctx context.Context, folders *folderWatcher, session string, send func([]api.Widget) error) error {
	s, err := d.fleet.Get(session)
	if err != nil {
		return err
	}
	dir, changed := d.fleet.Dirs.Widgets(s.ID), newFlag()
	defer folders.unwatch(dir, changed)
	for last := []api.Widget(nil); ; {
		if _, err := d.fleet.Get(s.ID); err != nil {
			return err
		}
		_ = os.Mkdir(dir, 0o700) // the agent may have removed it; if it is not there, watch says so
		unwatched := folders.watch(dir, changed)
		now := readWidgets(dir)
		if unwatched != nil {
			now = append(now, api.Widget{ID: "widgets", Problem: "changes will not show: " + unwatched.Error()})
		}
		if last == nil || !slices.Equal(now, last) {
			if last, err = now, send(now); err != nil {
				return err
			}
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
		if !rest(ctx, widgetSettle) {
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
			problem := fmt.Sprintf("this and later widgets are past the limit of %d files or %d MiB; remove some", maxWidgets, maxWidgetBytes>>20)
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

func (d *daemon) widgetPath(p *peer, in api.WidgetRequest) (string, error) {
	s, err := d.fleet.Permit(p.caller(), in.Session)
	if err == nil && !validWidgetID(in.Widget) {
		err = api.Errorf(api.Invalid, "%q is not a widget's id, which is its file's name without .md", in.Widget)
	}
	return filepath.Join(d.fleet.Dirs.Widgets(s.ID), in.Widget+".md"), err
}

// pressWidget tells the agent of a button that its file holds now.
func (d *daemon) pressWidget(ctx context.Context, p *peer, in api.WidgetRequest) (sent api.Sent, err error) {
	path, err := d.widgetPath(p, in)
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
	return d.fleet.Send(ctx, p.caller(), api.SendRequest{Target: in.Target, Text: w.Observation(action), AgentOnly: true})
}
