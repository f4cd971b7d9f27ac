package pane

import (
	"testing"

	"construct/keymap"
	"construct/term"
)

func TestALiveViewForwardsInputAndAsksForNoDraw(t *testing.T) {
	f := newFixture(t, 20, 3)
	f.print("$ \x1b[?1002h\x1b[?1006h\x1b[?1004h")
	for _, e := range append(keymap.Typed("ls", "C-c"), keymap.Event{Kind: keymap.FocusEvent, Focused: true}) {
		if f.view.Handle(e) {
			t.Errorf("%+v asks for a draw", e)
		}
	}
	f.drag(1, 1, 99, -2)
	if want := "ls\x03\x1b[I\x1b[<0;2;2M\x1b[<32;20;1M\x1b[<0;20;1m"; string(f.sent) != want {
		t.Errorf("the child got %q, want %q", f.sent, want)
	}
	f.shows("$")
	if got, want := f.view.Cursor(), (term.Cursor{X: originX + 2, Y: originY, Visible: true}); got != want {
		t.Errorf("the cursor is %+v, want %+v", got, want)
	}
}

func TestALargerFrameIsCroppedAroundTheCursor(t *testing.T) {
	f := newFixture(t, 20, 6)
	f.view.SetRect(originX, originY, 6, 2)
	f.print("one\ntwo")
	f.shows("one|two")
	f.print("\n\n世界世界世\nabcdefgh")
	f.shows("世界|defgh")
	if c := f.view.Cursor(); c.X != originX+5 || c.Y != originY+1 || !c.Visible {
		t.Errorf("the cursor is %+v", c)
	}
	f.print("\x1b[H")
	f.shows("one|two")
}

func TestTheWheelScrollsAndNewOutputDoesNotMoveTheView(t *testing.T) {
	f := newFixture(t, 20, 3)
	f.print(numbered(1, 20))
	f.write(numbered(21, 22)) // on its way while the wheel turns
	f.mouse(keymap.WheelUp, keymap.Press, 0, 0)
	f.settle()
	f.shows("line 16 [5/20]|line 17|line 18")
	f.print(numbered(23, 5000))
	f.shows("line 16 [5/20]|line 17|line 18")
	f.mouse(keymap.WheelDown, keymap.Press, 0, 0)
	f.mouse(keymap.WheelDown, keymap.Press, 0, 0)
	f.shows("line 4999|line 5000")
	if f.view.Copying() || len(f.sent) > 0 {
		t.Errorf("copying: %t; the child got %q", f.view.Copying(), f.sent)
	}
}

func TestTheWheelIsArrowKeysOnTheAlternateScreen(t *testing.T) {
	f := newFixture(t, 20, 3)
	f.print("\x1b[?1049h")
	f.mouse(keymap.WheelUp, keymap.Press, 0, 0)
	if string(f.sent) != "\x1b[A\x1b[A\x1b[A" {
		t.Errorf("the child got %q", f.sent)
	}
}

func TestMouseSelection(t *testing.T) {
	const text = "see (/tmp/a.go:12) and ⚠️p\u0303👩‍💻 世界 done   \nsecond\n$ "
	clicks := func(n, x, y int) func(*fixture) {
		return func(f *fixture) {
			for range n {
				f.drag(x, y, x, y)
			}
		}
	}
	for name, c := range map[string]struct {
		do   func(*fixture)
		want string
	}{
		"a click":                {clicks(1, 1, 0), ""},
		"a word across the wrap": {clicks(2, 7, 0), "/tmp/a.go:12"},
		"a line":                 {clicks(3, 1, 1), "see (/tmp/a.go:12) and ⚠️p\u0303👩‍💻 世界 done"},
		"clusters":               {func(f *fixture) { f.drag(9, 1, 12, 1) }, "⚠️p\u0303👩‍💻"},
		"backwards":              {func(f *fixture) { f.drag(2, 3, 2, 2) }, "界 done\nsec"},
		"out of the pane":        {func(f *fixture) { f.drag(0, 3, 40, 3) }, "second"},
	} {
		f := newFixture(t, 15, 6)
		f.print(text)
		c.do(f)
		f.settle()
		if got := f.lastCopied(); got != c.want {
			t.Errorf("%s copies %q, want %q", name, got, c.want)
		}
		if f.keys("x"); string(f.sent) != "x" {
			t.Errorf("after %s, typing gives the child %q", name, f.sent)
		}
	}
}

func TestASelectionShowsAndThenFades(t *testing.T) {
	f := newFixture(t, 20, 3)
	f.print("hello world")
	f.mouse(keymap.LeftButton, keymap.Press, 6, 0)
	f.mouse(keymap.LeftButton, keymap.Motion, 8, 0)
	f.settle()
	f.print("\n\n\n\nlater")
	if got := f.marked(func(s term.Style) bool { return s.Attr == term.Reverse }); got != "wor" {
		t.Errorf("%q is marked", got)
	}
	f.mouse(keymap.LeftButton, keymap.Release, 8, 0)
	if hint := f.view.Hint(); hint != "Copied 3 characters" {
		t.Errorf("the hint is %q", hint)
	}
	f.runUntil(func() bool { return f.view.copy == nil })
	f.shows("later")
}

func TestADragHeldAboveThePaneScrolls(t *testing.T) {
	f := newFixture(t, 20, 3)
	f.print(numbered(1, 6))
	f.mouse(keymap.LeftButton, keymap.Press, 10, 1)
	f.mouse(keymap.LeftButton, keymap.Motion, -1, -1)
	f.settle()
	f.runUntil(func() bool { return f.view.copy.top.line == f.view.copy.doc.first })
	f.mouse(keymap.LeftButton, keymap.Release, -1, -1)
	if got := f.lastCopied() + "\n"; got != numbered(1, 6) {
		t.Errorf("copied %q", got)
	}
}
