package browser

import (
	"context"
	"slices"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

// openTab is a tab that the browser is attached to.
type openTab struct {
	ctx   context.Context
	close func()
}

func (t openTab) is(info *target.Info) bool {
	return chromedp.FromContext(t.ctx).Target.TargetID == info.TargetID
}

// listener returns the handler of a tab's events. It must not wait for the browser.
func (b *Browser) listener(tab *context.Context) func(event any) {
	return func(event any) {
		switch event := event.(type) {
		case *page.EventJavascriptDialogOpening:
			// An open dialog stalls every command. Should the answer fail, the stalled command reports it.
			answer := page.HandleJavaScriptDialogParams{Accept: event.Type == page.DialogTypeBeforeunload}
			go func() { _, _ = chromedp.Call(*tab, page.HandleJavaScriptDialog, answer) }()
		case *page.EventWindowOpen:
			b.opening.Store(true)
		default:
			b.console.note(event)
		}
	}
}

// followTabs goes to a tab that a page has opened, and back from one that has closed. If the browser does not answer,
// the action that follows reports it. The caller holds b.mu.
func (b *Browser) followTabs() {
	ctx, cancel := context.WithTimeout(b.tabs[0].ctx, tidyTime)
	defer cancel()
	for expected := b.opening.Swap(false); ; time.Sleep(loadPoll) {
		all, err := chromedp.Targets(ctx)
		if err != nil {
			return
		}
		b.tabs = append(b.tabs[:1], slices.DeleteFunc(b.tabs[1:], func(t openTab) bool {
			closed := !slices.ContainsFunc(all, t.is)
			if closed {
				t.close()
			}
			return closed
		})...)
		for _, info := range all {
			known := slices.ContainsFunc(b.tabs, func(t openTab) bool { return t.is(info) })
			// It has no address until its first page has begun to load.
			if info.Type == "page" && info.OpenerID != "" && info.URL != "" && !known {
				b.attach(info.TargetID)
				expected = false
			}
		}
		b.tab = b.tabs[len(b.tabs)-1].ctx
		if !expected {
			return
		}
	}
}

func (b *Browser) attach(id target.ID) {
	var tab context.Context
	tab, closeTab := chromedp.NewContext(b.tabs[0].ctx, chromedp.WithTargetID(id), chromedp.WithListener(b.listener(&tab)))
	defer time.AfterFunc(Timeout, closeTab).Stop()
	if chromedp.Do(tab, chromedp.EmulateViewport(width, height), chromedp.Func(awaitLoad)) != nil {
		closeTab()
		return
	}
	b.tabs = append(b.tabs, openTab{tab, closeTab})
}

// Switched returns the page of the tab that a script has just opened, or of the one that it returned to by closing
// its own. It reports false if the tab is the same.
func (b *Browser) Switched(ctx context.Context) (_ Page, switched bool) {
	b.mu.Lock()
	before := b.tab
	if b.running() {
		b.followTabs()
	}
	switched = b.tab != before
	b.mu.Unlock()
	if !switched {
		return Page{}, false
	}
	now, err := b.where(ctx)
	return now, err == nil
}
