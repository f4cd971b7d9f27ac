// Package ui is the TUI: a tview application that shows the daemon's fleet and holds nothing that a crash could lose.
//
// One lock guards all state, and whoever holds it never waits for the daemon or the disk. Events are handled on
// the goroutine that read them, since each hand-over to another adds to the time from a key to its echo.
//
//	tty ──── events ───▶┌──────────┐── keys, view ──────▶ outbox ──▶ daemon
//	daemon ─ frames ───▶│ the lock │── layout, colours ─▶ latest ──▶ daemon
//	daemon ─ updates ──▶└──────────┘── other calls, each on a goroutine that takes the lock for its result
//
// A key skips an empty outbox. One that is only forwarded draws nothing, and a frame draws only its changed rows.
// Any other change ends in changed, which tells the daemon what it needs to know and has tview draw the whole screen.
package ui

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/rivo/tview"

	"construct/internal/api"
	"construct/internal/client"
	"construct/internal/config"
	"construct/internal/sys/paths"
	"construct/keymap"
	"construct/term"
	"construct/ui/layout"
	"construct/ui/screen"
)

// app ties the parts of the TUI together.
type app struct {
	ctx    context.Context // ends when the TUI is to close, with the reason
	quit   context.CancelCauseFunc
	tview  *tview.Application
	screen *screen.Screen

	mu        sync.Mutex // guards all below
	config    *config.Config
	configDir string
	bindings  *keymap.Bindings
	colors    term.Colors // the host terminal's
	theme     theme

	link  *link
	fleet fleet
	tabs  layout.Tabs

	keyboard  keyboard
	pointer   pointer
	painter   painter
	workspace workspace
	sidebar   sidebar
	mini      minibuffer
	approvals approvals
	dialog    dialog // nil if none is open
}

var errDetached = errors.New("detached")

// Run shows the fleet until the user detaches or the daemon is stopped. It opens on session, if that is not empty.
func Run(ctx context.Context, dirs paths.Dirs, session string) error {
	// On one thread, handing a key from goroutine to goroutine wakes no other, which shortens its way to the echo.
	runtime.GOMAXPROCS(1)
	c, err := client.Connect(ctx, dirs)
	if err != nil {
		return err
	}
	defer c.Close()
	if session != "" {
		found, err := client.CallRetrying(ctx, c, api.GetSession, api.Target{Session: session})
		if err != nil {
			return err
		}
		session = found.ID
	}
	scr, err := screen.Open()
	if err != nil {
		return err
	}
	defer scr.Fini()

	a := newApp(ctx, scr, c, session)
	a.watchConfig(dirs)
	switch err := a.run(); {
	case errors.Is(err, errDetached):
		fmt.Fprintln(os.Stderr, "Detached. The sessions go on; `construct` brings them back.")
	case errors.Is(err, client.ErrStopped):
		fmt.Fprintln(os.Stderr, "The daemon was stopped. `construct` starts it again and resumes the sessions.")
	case ctx.Err() == nil:
		return err
	}
	return nil
}

func newApp(ctx context.Context, scr *screen.Screen, c *client.Client, session string) *app {
	a := &app{screen: scr, tview: tview.NewApplication().SetScreen(selfClearing{scr})}
	a.ctx, a.quit = context.WithCancelCause(ctx)
	a.workspace = workspace{app: a, panes: map[string]*sessionPane{}, boards: map[string]*board{}}
	a.sidebar.app, a.approvals.app = a, a
	a.configure(config.Default(), nil)
	a.link = newLink(a, c)
	a.link.opening = session
	a.link.opened = a.holdKeys() // what is typed before the fleet has loaded is meant for the first pane
	a.buildScreen()
	return a
}

// run returns why the TUI closed.
func (a *app) run() error {
	a.screen.OnColors(func(c term.Colors) { a.update(func() { a.setColors(c) }) })
	a.screen.Listen(func(e keymap.Event) { a.locked(func() { a.handle(e) }) })
	a.link.client.OnFrame(func(session string, f term.Frame) {
		defer a.screen.Guard()
		a.locked(func() { a.workspace.apply(session, f) })
	})
	a.spawn(func() { a.quit(a.link.follow()) })
	go func() {
		<-a.ctx.Done()
		a.tview.QueueUpdate(func() {}) // Stop must not overtake Run
		a.tview.Stop()
	}()
	a.quit(a.tview.Run())
	a.link.flush()
	return context.Cause(a.ctx)
}

// locked runs fn under the lock, unless the TUI is closing.
func (a *app) locked(fn func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ctx.Err() == nil {
		fn()
	}
}

// update is locked for a function that changes what is on the screen.
func (a *app) update(fn func()) {
	a.locked(func() {
		fn()
		a.changed()
	})
}

// spawn runs fn on a goroutine of its own. If it panics, the terminal is restored first.
func (a *app) spawn(fn func()) {
	go func() {
		defer a.screen.Guard()
		fn()
	}()
}

// after runs fn on a goroutine of its own, once some time has passed.
func (a *app) after(wait time.Duration, fn func()) *time.Timer {
	return time.AfterFunc(wait, func() {
		defer a.screen.Guard()
		fn()
	})
}

// changed follows every change of state.
func (a *app) changed() {
	if a.link.loaded {
		a.approvals.settle()
		a.workspace.settle()
		a.link.settle()
	}
	a.invalidate()
}

// watchConfig loads the config, and again whenever it is saved. A file with a mistake changes nothing.
func (a *app) watchConfig(dirs paths.Dirs) {
	c, err := config.Load(dirs)
	a.locked(func() {
		a.configDir = dirs.Config
		a.configure(c, err)
	})
	err = config.Watch(a.ctx, dirs, func(c *config.Config, err error) {
		a.update(func() {
			if a.configure(c, err) {
				a.inform("The config was reloaded.")
			}
		})
	})
	if err != nil {
		a.update(func() { a.complain(err) })
	}
}

func (a *app) configure(c *config.Config, err error) (ok bool) {
	var bindings *keymap.Bindings
	if err == nil {
		bindings, err = keymap.Load(c.Keymap, c.Prefix, c.Keys)
	}
	if err != nil {
		// The folder would push the remedy off the line.
		a.complain(errors.New(strings.TrimPrefix(err.Error(), a.configDir+"/")))
		return false
	}
	a.config, a.bindings, a.theme = c, bindings, newTheme(c.Theme, a.colors)
	return true
}

func (a *app) setColors(c term.Colors) {
	a.colors, a.theme = c, newTheme(a.config.Theme, c)
	a.link.sendColors()
}
