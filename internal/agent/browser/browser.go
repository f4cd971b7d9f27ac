// Package browser drives a headless Chrome or Chromium, in a profile of its own that is removed on closing.
package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// The window's size in pixels.
const (
	width  = 1280
	height = 800
)

const (
	// Timeout bounds one action.
	Timeout = 60 * time.Second
	// tidyTime bounds the freeing of a stuck tab, and a polite exit.
	tidyTime = 5 * time.Second
)

var errNoPage = errors.New("no page is open; call browser_open first")

// Browser is started by the first Open, and again if it has died. The zero value is ready; actions take turns.
type Browser struct {
	mu   sync.Mutex
	tab  context.Context // the one that actions go to: the last of tabs
	tabs []openTab       // the first is the browser's own, and each of the others was opened by a page
	stop func()

	console console
	opening atomic.Bool // a page has asked for a new tab, which is not in tabs yet
}

// find returns the path of the browser.
func find() (string, error) {
	for _, name := range []string{
		"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome", "/Applications/Chromium.app/Contents/MacOS/Chromium",
	} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("no browser: neither chromium nor google-chrome is on PATH; ask the user to install one")
}

func (b *Browser) running() bool { return b.tab != nil && b.tabs[0].ctx.Err() == nil }

func (b *Browser) start(ctx context.Context, home string) error {
	b.close()
	path, err := find()
	if err != nil {
		return err
	}
	if strings.HasPrefix(path, "/snap/") { // a snap may not write in the hidden folders of a home
		home = filepath.Join(os.TempDir(), fmt.Sprint("construct-browser-", os.Getuid()))
	}
	profile, err := newProfile(home)
	if err != nil {
		return err
	}
	// chromedp turns the sandbox off for root alone, as Chromium demands.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.UserDataDir(profile),
		chromedp.WindowSize(width, height),
		chromedp.DisableGPU, chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))
	allocator, free := chromedp.NewExecAllocator(context.Background(), options...)
	quiet := func(string, ...any) {} // our stderr may be a chat's screen
	tab, cancel := chromedp.NewContext(allocator, chromedp.WithLogf(quiet), chromedp.WithErrorf(quiet))
	b.tab, b.stop = tab, func() { cancel(); free(); removeProfile(profile) }

	ctx, done := context.WithTimeout(ctx, Timeout)
	defer done()
	defer context.AfterFunc(ctx, cancel)()
	b.tabs = []openTab{{tab, func() {}}}
	err = chromedp.Listen(tab, b.listener(&tab))
	if err == nil {
		err = chromedp.Do(tab, chromedp.EmulateViewport(width, height))
	}
	if err != nil {
		b.close()
		return fmt.Errorf("starting %s: %w", path, err)
	}
	return nil
}

// Close ends the browser and removes its profile.
func (b *Browser) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.close()
}

func (b *Browser) close() {
	if b.running() {
		ctx, cancel := context.WithTimeout(b.tabs[0].ctx, tidyTime)
		defer cancel()
		_ = chromedp.Cancel(ctx) // lets it remove its temporary files; if it will not go, stop kills it
	}
	if b.stop != nil {
		b.stop()
	}
	b.tab, b.tabs, b.stop = nil, nil, nil
}

// act runs an action on the open page, until ctx is cancelled or the time is up.
func act[T any](ctx context.Context, b *Browser, action chromedp.Action[T]) (value T, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.running() {
		return value, errNoPage
	}
	b.followTabs()
	limited, cancel := context.WithTimeout(b.tab, Timeout)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	value, err = chromedp.Run(limited, action)
	if thrown, ok := errors.AsType[*chromedp.ExceptionError](err); ok && thrown.Exception != nil {
		return value, fmt.Errorf("the script threw %s", cmp.Or(thrown.Exception.Description, string(thrown.Exception.Value)))
	}
	// A lost connection cancels the action a moment before it cancels the tab.
	lost := errors.Is(err, context.Canceled) && limited.Err() == nil
	if err == nil || limited.Err() == nil && !lost {
		return value, err
	}
	if lost || !b.running() {
		b.close()
		return value, fmt.Errorf("the browser has died (%w); browser_open starts another", err)
	}
	b.free()
	if ctx.Err() != nil {
		return value, ctx.Err()
	}
	return value, fmt.Errorf("the page did not finish in %s and was stopped", Timeout)
}

// free ends a script or a load that was given up on, or else the whole browser.
func (b *Browser) free() {
	ctx, cancel := context.WithTimeout(b.tab, tidyTime)
	defer cancel()
	err := chromedp.Do(ctx, chromedp.Stop())
	if err == nil {
		_, err = chromedp.Call(ctx, runtime.TerminateExecution, struct{}{})
	}
	if err != nil {
		b.close()
	}
}
