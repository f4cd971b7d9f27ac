package pane

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"construct/keymap"
	"construct/term"
	"construct/ui/screen/screentest"
)

// The view is drawn away from the corner of the host, so that positions need translating.
const originX, originY = 3, 2

// fixture is a view of a real emulator, drawn on another. The test's goroutine is the UI goroutine.
type fixture struct {
	*testing.T
	view  *View
	host  *screentest.Host
	later chan func()
	emacs bool
	bound map[string]string

	mu      sync.Mutex // guards child, fetched and broken
	child   *term.Terminal
	fetched int
	broken  error
	viewer  term.Viewer

	sent   []byte
	copied []string
}

func newFixture(t *testing.T, cols, rows int) *fixture {
	f := &fixture{
		T:     t,
		host:  screentest.New(t, cols+2*originX, rows+2*originY),
		later: make(chan func(), 1024),
		child: term.New(term.Options{Cols: cols, Rows: rows, HistoryLines: 50000, HistoryBytes: 32 << 20}),
	}
	f.view = New(Source{
		Send: func(e keymap.Event) {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.sent = f.child.Encode(f.sent, e)
		},
		Page: func(before int64, n int) (term.Page, error) {
			f.mu.Lock()
			defer f.mu.Unlock()
			if f.broken != nil {
				return term.Page{}, f.broken
			}
			page, err := f.child.Scrollback(before, n).Page(nil)
			page.Prompts = f.child.Prompts()
			f.fetched += len(page.Lines)
			return page, err
		},
		Copy:  func(text string) { f.copied = append(f.copied, text) },
		Later: func(do func()) { f.later <- do },
		Keys: func() *keymap.Bindings {
			settings := keymap.Settings{CopyKeys: map[bool]string{true: "emacs"}[f.emacs], Keys: f.bound}
			b, err := keymap.Load(settings)
			if err != nil {
				t.Fatal(err)
			}
			return b
		},
	})
	f.view.SetRect(originX, originY, cols, rows)
	f.print("")
	return f
}

func numbered(from, to int) string {
	var b strings.Builder
	for n := from; n <= to; n++ {
		fmt.Fprintf(&b, "line %d\n", n)
	}
	return b.String()
}

// write has the child print, without the view hearing of it yet.
func (f *fixture) write(text string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.child.Write([]byte(strings.ReplaceAll(text, "\n", "\r\n")))
}

func (f *fixture) print(text string) {
	f.write(text)
	f.mu.Lock()
	defer f.mu.Unlock()
	if frame, ok := f.child.Frame(&f.viewer); ok {
		f.view.Apply(frame)
	}
}

// runUntil runs what the view has put off, until done says so.
func (f *fixture) runUntil(done func() bool) {
	f.Helper()
	for !done() {
		select {
		case do := <-f.later:
			do()
		case <-time.After(time.Minute):
			f.Fatal("the view is stuck")
		}
	}
}

func (f *fixture) settle() {
	f.runUntil(func() bool { return f.view.copy == nil || !f.view.copy.loading })
}

// keys types the words all at once, then lets the history arrive.
func (f *fixture) keys(words string) {
	for _, e := range keymap.Typed(strings.Fields(words)...) {
		f.view.Handle(e)
	}
	f.settle()
}

func (f *fixture) mouse(button keymap.Button, action keymap.Action, x, y int) {
	f.view.Handle(keymap.Event{Kind: keymap.MouseEvent, Mouse: keymap.Mouse{X: x + originX, Y: y + originY, Button: button, Action: action}})
}

func (f *fixture) drag(x0, y0, x1, y1 int) {
	f.mouse(keymap.LeftButton, keymap.Press, x0, y0)
	f.mouse(keymap.LeftButton, keymap.Motion, x1, y1)
	f.mouse(keymap.LeftButton, keymap.Release, x1, y1)
}

func (f *fixture) draw() {
	f.view.DrawChanged(f.host.Screen)
	f.host.Screen.Show()
}

// shows checks the rows of the view, given apart by bars, with runs of blanks as one.
func (f *fixture) shows(want string) {
	f.Helper()
	f.draw()
	var rows []string
	for row := range strings.SplitSeq(strings.Trim(f.host.Text(), "\n"), "\n") {
		rows = append(rows, strings.Join(strings.Fields(row), " "))
	}
	if got := strings.Join(rows, "|"); got != want {
		f.Errorf("the view shows\n%s\nwant\n%s", got, want)
	}
}

// marked returns the text on the host whose style passes the test.
func (f *fixture) marked(is func(term.Style) bool) (text string) {
	f.draw()
	for _, row := range f.host.Rows() {
		for _, span := range row.Spans {
			if is(span.Style) {
				text += span.Text
			}
		}
	}
	return text
}

func (f *fixture) lastCopied() string {
	if len(f.copied) == 0 {
		return ""
	}
	return f.copied[len(f.copied)-1]
}
