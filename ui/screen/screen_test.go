package screen_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"construct/keymap"
	"construct/term"
	"construct/ui/screen"
	"construct/ui/screen/screentest"
)

func row(text string, style term.Style) term.Row {
	return term.Row{Spans: []term.Span{{Text: text, Style: style}}}
}

func receive[T any](t *testing.T, ch <-chan T) T {
	t.Helper()
	select {
	case v := <-ch:
		return v
	case <-time.After(time.Minute):
		t.Fatal("nothing arrived")
		panic("unreachable")
	}
}

// After any drawing, a terminal that got only the differences shows what one that got everything shows.
func TestPaintingDifferencesEqualsPaintingAfresh(t *testing.T) {
	const cols, rows = 24, 5
	random := rand.New(rand.NewPCG(5, 6))
	texts := []string{"a", "word", " ", "        ", "世", "界界", "⚠️", "p\u0303", "👩‍💻", "│", "é"}
	styles := []term.Style{
		{}, {}, {Fg: term.Indexed(1), Attr: term.Bold}, {Bg: term.RGB(1, 2, 3)}, {Link: "https://example.com"},
		{Underline: term.CurlyUnderline, UnderlineColor: term.Indexed(9), Attr: term.Italic | term.Strike},
	}
	h := screentest.New(t, cols, rows)
	for i := range 1000 {
		for range random.IntN(4) {
			var r term.Row
			for range random.IntN(6) {
				r.Spans = append(r.Spans,
					term.Span{Text: texts[random.IntN(len(texts))], Style: styles[random.IntN(len(styles))]})
			}
			h.Screen.PutRow(random.IntN(cols+2)-2, random.IntN(rows+1), random.IntN(cols), r)
		}
		cursor := term.Cursor{X: random.IntN(cols), Y: random.IntN(rows), Visible: true, Shape: random.IntN(7)}
		h.Screen.PlaceCursor(cursor)
		h.Screen.Show()
		got := h.Rows()
		h.With(func(host *term.Terminal) {
			if host.Cursor() != cursor {
				t.Fatalf("step %d: the cursor is %+v, want %+v", i, host.Cursor(), cursor)
			}
		})
		for y := range rows {
			var want string
			for x := 0; x < cols; {
				text, _, width := h.Screen.Get(x, y)
				want, x = want+text, x+width
			}
			if shown := term.Plain(got[y].Spans); strings.TrimRight(shown, " ") != strings.TrimRight(want, " ") {
				t.Fatalf("step %d: row %d shows %q, want %q", i, y, shown, want)
			}
		}
		if i%5 == 0 {
			if h.Screen.Sync(); !reflect.DeepEqual(got, h.Rows()) {
				t.Fatalf("step %d:\n got %+v\nwant %+v", i, got, h.Rows())
			}
		}
	}
}

func TestEchoCostsFewBytesAndABigFrameIsSynchronized(t *testing.T) {
	h := screentest.New(t, 200, 50)
	s := h.Screen
	echo := func(text string, style term.Style) string {
		h.TakeOutput()
		s.PutRow(30, 40, 170, term.Row{Spans: []term.Span{{Text: "$ "}, {Text: text, Style: style}}})
		s.PlaceCursor(term.Cursor{X: 32 + len(text), Y: 40, Visible: true})
		s.Show()
		return h.TakeOutput()
	}
	if out := echo("l", term.Style{}); !strings.HasPrefix(out, "\x1b[?2026h") || !strings.HasSuffix(out, "\x1b[?2026l") {
		t.Errorf("the first frame is %q", out)
	}
	if out := echo("ls", term.Style{}); out != "s" {
		t.Errorf("an echo is %q", out)
	}
	if out := echo("ls", term.Style{}); out != "" {
		t.Errorf("no change is %q", out)
	}
	if out := echo("lsd", term.Style{Fg: term.RGB(200, 200, 200), Attr: term.Bold}); len(out) > 64 {
		t.Errorf("a coloured echo is %d bytes: %q", len(out), out)
	}
}

func TestBordersStayStraightOnAHostWithOtherWidths(t *testing.T) {
	// The host is simulated by swapping each cluster for text of the width that such a host gives it.
	for cluster, theirs := range map[string]string{"⚠️": "!", "👩‍💻": "WWWW", "p\u0303": "p~", "\ue0b0": "世"} {
		h, host := screentest.New(t, 12, 1), term.New(term.Options{Cols: 12, Rows: 1})
		for _, text := range []string{"xxxx", "xx" + cluster} {
			h.Screen.PutRow(0, 0, 4, row(text, term.Style{}))
			h.Screen.PutStr(4, 0, "│next")
			h.Screen.Show()
			host.Write([]byte(strings.ReplaceAll(h.TakeOutput(), cluster, theirs)))
		}
		left, right, _ := strings.Cut(term.Plain(host.Screen()[0].Spans), "│")
		if term.Width(left) != 4 || strings.Count(left, "x") != 2 || right != "next" {
			t.Errorf("with %q the host shows %q│%q", cluster, left, right)
		}
	}
}

func TestStylesAreFittedToTheHost(t *testing.T) {
	const link = "https://example.com"
	red := term.RGB(255, 0, 0)
	full := term.Style{Fg: red, Attr: term.Dim | term.Overline, Underline: term.CurlyUnderline, Link: link}
	for env, want := range map[string]term.Style{
		"":                      full,
		"COLORTERM=":            {Fg: term.Indexed(196), Attr: full.Attr, Underline: term.CurlyUnderline, Link: link},
		"COLORTERM= TERM=xterm": {Fg: term.Indexed(9), Attr: full.Attr, Underline: term.SingleUnderline, Link: link},
		"COLORTERM= TERM=linux": {Fg: term.Indexed(9), Attr: full.Attr, Underline: term.SingleUnderline},
		"TERM=vt100":            {Attr: full.Attr, Underline: term.SingleUnderline},
		"NO_COLOR=1":            full, // that is for the programs in the panes to honour
	} {
		h := screentest.New(t, 10, 1, strings.Fields(env)...)
		h.Screen.PutRow(0, 0, 10, row("x", full))
		h.Screen.Show()
		if got := h.Rows()[0].Spans[0].Style; got != want {
			t.Errorf("with %q the style is %+v, want %+v", env, got, want)
		}
	}
}

func TestTextCannotActOnTheHost(t *testing.T) {
	const evil = "\a\x1b\\\x1b]52;c;aGk=\a\u009b2J\x9d\r\n\u202e"
	h := screentest.New(t, 80, 3)
	h.Screen.Show()
	h.TakeOutput()
	h.Screen.PutRow(0, 0, 80, row("a"+evil, term.Style{Link: evil}))
	for x, r := range []rune(evil) {
		h.Screen.SetContent(x, 1, r, []rune{0x1b}, tcell.StyleDefault)
	}
	h.Screen.Show()
	h.Screen.SetTitle(evil)
	h.Screen.Notify("4;1"+evil, evil)
	out := h.TakeOutput()
	for _, bad := range []string{"\x1b]52", "\u009b", "\x9d", "\r", "\n", "\u202e", "\x1b]9;4;"} {
		if strings.Contains(out, bad) {
			t.Errorf("%q reached the host: %q", bad, out)
		}
	}
}

func TestModesFollowThePaneAndAreRestored(t *testing.T) {
	h := screentest.New(t, 20, 3)
	check := func(want term.Modes) {
		t.Helper()
		h.With(func(host *term.Terminal) {
			got := host.Modes()
			if got.AltScroll = false; got != want {
				t.Errorf("modes are %+v, want %+v", got, want)
			}
		})
	}
	base := term.Modes{
		Mouse: term.MouseDrags, AltScreen: true, BracketedPaste: true, Focus: true, Kitty: 5, ModifyOtherKeys: 2,
	}
	check(base)
	h.Screen.Follow(term.Modes{Mouse: term.MouseMotion, Kitty: 11})
	wider := base
	wider.Mouse, wider.Kitty = term.MouseMotion, 31
	check(wider)
	h.Screen.Follow(term.Modes{})
	check(base)

	h.Screen.Follow(wider)
	h.Screen.PlaceCursor(term.Cursor{Visible: true, Shape: 5, Color: term.RGB(1, 2, 3)})
	h.Screen.Show()
	func() {
		defer func() { _ = recover() }()
		defer h.Screen.Guard()
		panic("a bug")
	}()
	h.Screen.Sync()
	check(term.Modes{})
	h.With(func(host *term.Terminal) {
		if host.Cursor() != (term.Cursor{Visible: true}) {
			t.Errorf("the cursor is left as %+v", host.Cursor())
		}
	})
}

func TestRepliesAreLearntFromAndNeverTyped(t *testing.T) {
	h := screentest.New(t, 20, 3, "COLORTERM=")
	events, colors := make(chan keymap.Event, 64), make(chan term.Colors, 64)
	h.Screen.OnColors(func(c term.Colors) { colors <- c })
	h.Screen.Listen(func(e keymap.Event) { events <- e })
	light := term.Colors{Fg: term.RGB(1, 1, 1), Bg: term.RGB(250, 250, 240)}
	for i := range light.Palette {
		light.Palette[i] = term.RGB(uint8(i), 2, 3)
	}
	h.With(func(host *term.Terminal) { host.SetColors(light) })
	h.Type("\x1b[?997;2n\x1b[?62cq")
	if e := receive(t, events); e.Key.Text != "q" {
		t.Errorf("the listener got %+v", e)
	}
	for receive(t, colors) != light {
		continue
	}
	if n := h.Screen.Colors(); n != 1<<24 {
		t.Errorf("a host that echoes a 24-bit pen has %d colours", n)
	}
}

func TestAHostThatProvesToHaveMoreColoursIsPaintedAgain(t *testing.T) {
	h := screentest.New(t, 20, 3, "COLORTERM=", "TERM=xterm")
	exact := term.Style{Fg: term.RGB(10, 120, 200)}
	h.Screen.PutRow(0, 0, 20, row("x", exact))
	h.Screen.Show()
	events := make(chan keymap.Event, 1)
	h.Screen.Listen(func(e keymap.Event) { events <- e })
	h.Type("q") // behind the answers
	receive(t, events)
	if got := h.Rows()[0].Spans[0].Style; got != exact {
		t.Errorf("the style is %+v", got)
	}
}

func TestCopyAndNotifyReachTheHost(t *testing.T) {
	for _, env := range []string{"", "VTE_VERSION=7600"} {
		h := screentest.New(t, 20, 3, env)
		h.Screen.Copy("two\nlinés")
		h.Screen.Notify("claude", "needs you")
		h.With(func(host *term.Terminal) {
			got := host.TakeNotices()
			if len(got) != 3 || got[0].Text != "two\nlinés" || got[1].Kind != term.BellNotice ||
				!strings.Contains(got[2].Title+got[2].Text, "claude") || !strings.HasSuffix(got[2].Text, "needs you") {
				t.Errorf("with %q the host got %+v", env, got)
			}
		})
	}
}

func TestCopyRunsTheClipboardProgram(t *testing.T) {
	dir := t.TempDir()
	clipboard := filepath.Join(dir, "clipboard")
	if err := syscall.Mkfifo(clipboard, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "xsel"), fmt.Appendf(nil, "#!/bin/sh\n/bin/cat >'%s'\n", clipboard),
		0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	screentest.New(t, 20, 3, "DISPLAY=:9").Screen.Copy("hello")
	if got, err := os.ReadFile(clipboard); string(got) != "hello" {
		t.Errorf("the program got %q (%v)", got, err)
	}
}

func TestTviewRunsOnItAndFollowsAResize(t *testing.T) {
	h := screentest.New(t, 12, 3)
	field := tview.NewInputField()
	field.SetBorder(true)
	app, drawn := tview.NewApplication().SetScreen(h.Screen).SetRoot(field, true), make(chan int, 64)
	// The field's width, not the screen's: a resize can land in the middle of a frame, which is then drawn again.
	app.SetAfterDrawFunc(func(tcell.Screen) { _, _, width, _ := field.GetRect(); drawn <- width })
	h.Screen.Listen(func(e keymap.Event) {
		if key := screen.KeyEvent(e.Key); key != nil {
			app.QueueEvent(key)
		}
	})
	done, entered := make(chan error), make(chan tcell.Key)
	field.SetDoneFunc(func(k tcell.Key) { entered <- k })
	go func() { done <- app.Run() }()
	h.Type("no\x1b[117;5ua世x\x7f\x1b[D\x1b[98;2u\x1b[98;2:3u\r")
	receive(t, entered)
	h.Resize(8, 3)
	for receive(t, drawn) != 8 {
		continue
	}
	app.QueueUpdate(func() {})
	if got, want := h.Text(), "╔══════╗\n║aB世  ║\n╚══════╝"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	app.Stop()
	if err := receive(t, done); err != nil {
		t.Error(err)
	}
}

func BenchmarkEcho(b *testing.B) {
	h := screentest.New(b, 200, 50)
	rows := [2]term.Row{row("$ ls", term.Style{}), row("$ lsd", term.Style{})}
	for i := 0; b.Loop(); i++ {
		h.Screen.PutRow(0, 49, 200, rows[i%2])
		h.Screen.Show()
	}
}
