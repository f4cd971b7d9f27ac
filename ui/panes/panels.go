package panes

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"construct/internal/api"
	"construct/internal/client"
	"construct/keymap"
	"construct/ui/canvas"
	"construct/ui/layout"
	"construct/ui/state"
	"construct/ui/text"
	"construct/widgets"
)

// panel is one widget, or the browser's thumbnail.
type panel struct {
	id, title string
	source    string
	inline    bool
	actions   []widgets.Action
	render    func(width int) widgets.Rendered

	width    int
	rendered widgets.Rendered
}

func (p *panel) at(width int) widgets.Rendered {
	width = max(1, width)
	if width != p.width {
		p.width, p.rendered = width, p.render(width)
	}
	return p.rendered
}

func newPanel(w api.Widget) *panel {
	if w.Problem != "" {
		return &panel{id: w.ID, title: w.ID, render: func(width int) widgets.Rendered {
			return widgets.Rendered{Rows: text.Paragraph(w.Problem, text.Muted, width)}
		}}
	}
	parsed := widgets.Parse(w.ID, w.Source)
	return &panel{
		id: w.ID, title: parsed.Title, source: w.Source,
		inline: parsed.Inline, actions: parsed.Actions, render: parsed.Render,
	}
}

// Panels is the panels of one session: sticky ones beside its pane, and inline ones at its bottom.
type Panels struct {
	st       *state.State
	session  string
	widgets  []*panel
	browser  *panel // nil if it has shown no page
	previews int    // counts them, so that a slow one cannot replace a later one

	cancel       context.CancelFunc // of the watch; nil while the pane is not on show
	side, bottom stack
	stickyWidth  atomic.Int64 // so that a changed widget can be laid out outside the lock

	active string // the panel that has the keys, while the focus is in the widgets
	button int    // which of its actions Enter presses
}

// Panels returns a session's panels.
func (w *Panes) Panels(session string) *Panels {
	if w.panels[session] == nil {
		w.panels[session] = &Panels{st: w.st, session: session}
	}
	return w.panels[session]
}

// watch follows the session's widgets while its pane is on show.
func (b *Panels) watch(shown bool) {
	st := b.st
	if !shown && b.cancel != nil {
		b.cancel()
		b.cancel = nil
	}
	if !shown || b.cancel != nil {
		return
	}
	ctx, cancel := context.WithCancel(st.Ctx)
	b.cancel = cancel
	st.Spawn(func() { b.follow(ctx) })
}

// rewatchGap is the wait before a watch that broke, as when its host dropped, is tried again.
const rewatchGap = time.Second

// follow takes the session's widgets until ctx ends. Whatever breaks a watch is reported by other means.
func (b *Panels) follow(ctx context.Context) {
	st := b.st
	var known []*panel
	target := state.Target(b.session)
	for {
		_ = client.Retry(ctx, func() error {
			return client.Follow(ctx, st.Client, api.WatchWidgets, target, func(files []api.Widget) error {
				known = b.parse(files, known)
				st.Update(func() { b.widgets = known })
				return nil
			})
		})
		select {
		case <-ctx.Done():
			return
		case <-time.After(rewatchGap):
		}
	}
}

// SetWidgets shows widgets until the daemon next sends the session's own.
func (b *Panels) SetWidgets(files []api.Widget) { b.widgets = b.parse(files, b.widgets) }

// parse makes panels of files, and keeps those that have not changed.
func (b *Panels) parse(files []api.Widget, known []*panel) (panels []*panel) {
	for _, f := range files {
		unchanged := func(p *panel) bool { return p.id == f.ID && p.source == f.Source && f.Source != "" }
		if i := slices.IndexFunc(known, unchanged); i >= 0 {
			panels = append(panels, known[i])
			continue
		}
		p := newPanel(f)
		if width := b.stickyWidth.Load(); width > 0 && !p.inline {
			p.at(int(width))
		}
		panels = append(panels, p)
	}
	return panels
}

func (b *Panels) hidden() bool { return slices.Contains(b.st.Tabs.HideWidgets, b.session) }

func (b *Panels) sticky() (panels []*panel) {
	if b.browser != nil {
		panels = append(panels, b.browser)
	}
	return append(panels, slices.DeleteFunc(slices.Clone(b.widgets), func(p *panel) bool { return p.inline })...)
}

// inline returns the dialog that waits, if there is one. They are shown one at a time.
func (b *Panels) inline() []*panel {
	if i := slices.IndexFunc(b.widgets, func(p *panel) bool { return p.inline }); i >= 0 {
		return b.widgets[i : i+1 : i+1]
	}
	return nil
}

func (b *Panels) visible() []*panel {
	if b.hidden() {
		return b.inline()
	}
	return append(b.inline(), b.sticky()...)
}

func (b *Panels) exists() bool {
	ok := len(b.widgets) > 0 || b.browser != nil
	if !ok {
		b.st.Inform("No widgets here. Each *.md file in $CONSTRUCT_SESSION_WIDGETS_DIR is one.")
	}
	return ok
}

// Focus gives the keys to the first panel.
func (b *Panels) Focus() {
	if !b.exists() {
		return
	}
	if b.hidden() && b.inline() == nil {
		b.Toggle()
	}
	b.activate(b.visible()[0])
}

func (b *Panels) activate(p *panel) {
	b.st.Tabs.Focus(b.session)
	b.st.FocusArea(state.InWidgets)
	b.active, b.button = p.id, 0
	b.stackOf(p).reveal = true
}

// Toggle shows or hides the sticky panels.
func (b *Panels) Toggle() {
	if !b.exists() {
		return
	}
	hidden := map[string]bool{b.session: !b.hidden()}
	for _, session := range b.st.Tabs.HideWidgets {
		if !b.st.Fleet.Expects(session) {
			hidden[session] = false
		}
	}
	b.st.Tabs.SetOptions(api.LayoutOptions{HideWidgets: hidden})
}

// current returns the panel that has the keys, or nil. The focus never passes from one that has gone to another.
func (b *Panels) current() *panel {
	panels := b.visible()
	i := slices.IndexFunc(panels, func(p *panel) bool { return p.id == b.active })
	if i < 0 || b.st.Area != state.InWidgets || b.st.Tabs.Focused() != b.session {
		return nil
	}
	b.button = layout.Clamp(b.button, 0, len(panels[i].actions)-1)
	return panels[i]
}

// Handle implements state.Receiver. Text that is none of its keys ends the focus, and goes to the pane.
func (b *Panels) Handle(e keymap.Event) bool {
	p := b.current()
	if p == nil {
		return true
	}
	panels, name := b.visible(), e.KeyName()
	i := slices.Index(panels, p)
	rows, moves := e.Motion(b.stackOf(p).area.Dy(), false)
	keyed := slices.IndexFunc(p.actions, func(a widgets.Action) bool { return a.Key != "" && a.Key == name })
	switch {
	case keyed >= 0:
		b.press(p, p.actions[keyed])
	case e.Cancels():
		b.leave()
	case name == "Tab":
		b.activate(panels[(i+1)%len(panels)])
	case name == "Shift+Tab":
		b.activate(panels[(i+len(panels)-1)%len(panels)])
	case name == "Left" || name == "Right":
		b.button += map[string]int{"Left": -1, "Right": 1}[name]
		b.stackOf(p).reveal = true
	case name == "Enter" && len(p.actions) > 0:
		b.press(p, p.actions[b.button])
	case name == "Backspace" || name == "Delete":
		b.close(p)
	case moves:
		b.stackOf(p).top += rows
	case e.IsText():
		b.leave()
		b.st.Requeue(e)
	}
	return true
}

// Hints implements state.Receiver.
func (b *Panels) Hints() (items []canvas.Item) {
	p, key := b.current(), canvas.KeyHint
	if p == nil {
		return nil
	}
	if len(p.actions) > 0 {
		items = append(items, key("Enter", "press", 0), key("←→", "button", 2))
	}
	if len(b.visible()) > 1 {
		items = append(items, key("Tab", "next panel", 1))
	}
	closes := "hide"
	if p.inline || p == b.browser {
		closes = "close"
	}
	return append(items, key("↑↓", "scroll", 3), key("Backspace", closes, 2), key("Esc", "back", 0))
}

// leave gives the keys back to the pane, if a panel has them.
func (b *Panels) leave() {
	if b.st.Area == state.InWidgets {
		b.st.FocusArea(state.InPane)
	}
}

// press presses a button. The focus goes back to the pane, so that what is typed next presses no other.
func (b *Panels) press(p *panel, action widgets.Action) {
	b.leave()
	req := api.WidgetRequest{Target: state.Target(b.session), Widget: p.id, Action: action.ID}
	state.Call(b.st, api.PressWidget, req, b.st.ReportSent)
}

// close deletes an inline widget and drops a thumbnail. Sticky widgets are the agent's, and are only hidden.
func (b *Panels) close(p *panel) {
	b.leave()
	switch {
	case p.inline:
		state.Call(b.st, api.CloseWidget, api.WidgetRequest{Target: state.Target(b.session), Widget: p.id}, nil)
	case p == b.browser:
		b.browser = nil
	default:
		b.Toggle()
	}
}
