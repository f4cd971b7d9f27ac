package ui

import (
	"image"
	"time"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"construct/term"
	"construct/ui/canvas"
	"construct/ui/status"
	"construct/ui/text"
)

// frameGap is the least time between two draws of the whole screen.
const frameGap = time.Second / 60

// painter decides when the whole screen is drawn.
type painter struct {
	drawn   time.Time
	pending bool        // a draw is waiting for frameGap to pass
	clock   *time.Timer // draws when something on the screen goes out of date
	size    image.Point
}

// region is a tview primitive that a function draws.
type region struct {
	*tview.Box
	canvas *canvas.Canvas
	draw   func(*canvas.Canvas, image.Rectangle)
}

func (r *region) Draw(tcell.Screen) {
	if x, y, width, height := r.GetRect(); width > 0 && height > 0 {
		r.draw(r.canvas, image.Rect(x, y, x+width, y+height))
	}
}

func (a *app) buildScreen() {
	tview.Styles.PrimitiveBackgroundColor = tcell.ColorDefault
	tview.Styles.ContrastBackgroundColor = tcell.ColorDefault
	tview.Styles.PrimaryTextColor = tcell.ColorDefault

	part := func(draw func(*canvas.Canvas, image.Rectangle)) *region {
		return &region{tview.NewBox(), a.canvas, draw}
	}
	list := part(a.sidebar.Draw)
	body := tview.NewFlex().
		AddItem(list, 0, 0, false).
		AddItem(part(a.panes.Draw), 0, 1, false)
	main := tview.NewFlex().SetDirection(tview.FlexRow).
		AddItem(body, 0, 1, false).
		AddItem(part(a.drawStatus), 1, 0, false).
		AddItem(part(a.drawMinibuffer), 1, 0, false)

	// Overlays are not tview.Pages, which would blank the screen again, cell by cell, and double the cost of a draw.
	a.tview.SetRoot(part(func(c *canvas.Canvas, whole image.Rectangle) {
		a.st.Locked(func() {
			a.beginDraw()
			if a.st.Body().Empty() {
				return
			}
			body.ResizeItem(list, a.st.SidebarWidth(), 0)
			main.SetRect(0, 0, whole.Dx(), whole.Dy())
			main.Draw(c.Screen)
			a.drawOverlays(c)
			a.finishDraw()
		})
	}), true)
}

// selfClearing keeps tview from clearing the screen outside the lock, where a frame could show it blank.
type selfClearing struct{ tcell.Screen }

func (selfClearing) Clear() {}

// invalidate draws the whole screen: at once if it has been still, and else when frameGap has passed.
func (a *app) invalidate() {
	p := &a.painter
	if p.pending {
		return
	}
	p.pending = true
	a.st.After(frameGap-time.Since(p.drawn), func() { a.tview.Draw() })
}

func (a *app) beginDraw() {
	p := &a.painter
	// tview draws by itself when the terminal is resized.
	if size := a.st.Body().Size(); size != p.size {
		p.size, p.pending = size, true
		a.changed()
	}
	p.drawn, p.pending = time.Now(), false
	a.canvas.Begin()
}

// drawOverlays draws what lies over the panes, from the bottom up.
func (a *app) drawOverlays(c *canvas.Canvas) {
	body := a.st.Body()
	a.panes.DrawPopup(c)
	a.sidebar.DrawFloating(c)
	if a.st.Dialog != nil {
		a.st.Dialog.Draw(c, body)
	}
	a.approvals.DrawView(c, body)
	c.DrawTip(body, a.st.Theme.Border)
}

func (a *app) finishDraw() {
	a.panes.FollowFocus()
	a.canvas.Screen.SetTitle(a.windowTitle())
	p := &a.painter
	if p.clock != nil {
		p.clock.Stop()
	}
	if expires := a.canvas.Expires; !expires.IsZero() {
		p.clock = a.st.After(time.Until(expires), func() { a.st.Locked(a.invalidate) })
	}
}

// windowTitle names the host terminal's window, and marks it while an approval waits.
func (a *app) windowTitle() string {
	title := "construct"
	if session := a.st.Tabs.Focused(); session != "" {
		title = a.st.Fleet.Title(session) + " · " + title
	}
	if a.approvals.Waiting() {
		return "▲ " + title
	}
	return title
}

// drawStatus draws the status line. While a question or an approval has the minibuffer, a message or the hints that
// would have been there come here.
func (a *app) drawStatus(c *canvas.Canvas, area image.Rectangle) {
	st, inner := a.st, canvas.Inset(area, 1, 0, 1, 0)
	displaced := a.approvals.Waiting() || st.Question != nil
	var line term.Line
	switch notice := st.Notices.Shown(); {
	case displaced && notice != nil:
		line = status.Notice(c, st, notice, inner)
	case displaced && (!st.PaneHasKeys() || a.panes.CopyModeHint() != ""):
		line = a.hints(c, inner)
	default:
		l := status.Line{Chord: a.keyboard.chord, Session: a.subject(), HelpHint: a.approvals.Waiting()}
		if l.Session != nil {
			l.HiddenWidgets = a.panes.Panels(l.Session.ID).HiddenMark()
		}
		line = l.Render(c, st, inner)
	}
	c.Put(area, st.Theme.Shaded(text.Concat(text.Gap(1), line), area.Dx()))
}

// drawMinibuffer draws the bottom line.
func (a *app) drawMinibuffer(c *canvas.Canvas, area image.Rectangle) {
	st := a.st
	area = canvas.Inset(area, 1, 0, 1, 0)
	switch notice := st.Notices.Shown(); {
	case st.Question != nil:
		st.Question.Draw(c, area)
	case st.Lost != "":
		c.Put(area, text.Words(text.New("◌ Reconnecting:", st.Theme.Attention), text.New(st.Lost, text.Plain)))
	case a.approvals.Waiting():
		a.approvals.Draw(c, area)
	case notice != nil:
		c.Put(area, status.Notice(c, st, notice, area))
	case !st.Loaded:
		c.Put(area, text.New("Loading the fleet…", text.Muted))
	default:
		c.Put(area, a.hints(c, area))
	}
}

func (a *app) hints(c *canvas.Canvas, area image.Rectangle) term.Line {
	return c.Bar(area, canvas.FitItems(a.receiver().Hints(), area.Dx()))
}
