package e2e

import (
	"fmt"
	"strings"
	"testing"

	"construct/internal/dev/e2e/rig"
	"construct/keymap"
	"construct/term"
)

func awaitHostClipboard(t *testing.T, host *rig.Terminal, want string) {
	t.Helper()
	var clipboard string
	rig.Await(t, fmt.Sprintf("%q on the host's clipboard", want), func() (bool, string) {
		host.With(func(emulator *term.Terminal) {
			for _, n := range emulator.TakeNotices() {
				if n.Kind == term.ClipboardNotice {
					clipboard = n.Text
				}
			}
		})
		return clipboard == want, clipboard + "\n" + host.Screen()
	})
}

func TestAnOldLineIsFoundCopiedAndPasted(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	id := r.Shell()
	host := r.Open(100, 24, "attach", id)
	host.Await("$")
	host.Keys(`printf 'the nee%s is here\n' dle; seq 30000`, "Enter")
	host.Await("29999")
	host.Keys("C-b", "[", "?needle")
	host.Await("the needle is here")
	host.Keys("Enter", "v$y")
	awaitHostClipboard(t, host, "needle is here")
	host.Keys("echo ", "C-b", "]", " | tr a-z A-Z", "Enter")
	host.Await("NEEDLE IS HERE")
}

func TestAScrolledViewStaysWhileTheProgramGoesOn(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	id := r.Shell()
	host := r.Open(100, 24, "attach", id)
	host.Await("$")
	host.Keys("seq -f 'old %g.' 100", "Enter")
	x, y := host.Await("old 100.")
	for range 10 {
		host.Mouse(x, y, keymap.WheelUp, keymap.Press)
	}
	host.Await("[30/")
	_, before := host.Await("old 60.")

	r.Must("send", id, "seq -f 'new %g.' 5000")
	r.AwaitOutput(id, "new 5000.")
	r.Must("rename", id, "drawn-since")
	host.Await("drawn-since")
	if _, after := host.Await("old 60."); after != before {
		t.Errorf("the view moved from row %d to %d", before, after)
	}
	host.Keys("q")
	host.Await("new 5000.")
}

func TestADragStaysInItsPaneAndJoinsWrappedRows(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	long := "FROM " + strings.Repeat("⚠️p\u0303👩‍💻世界 ", 8) + "UNTIL"
	r.Write("text", long+"\n")
	host := r.Open(120, 24, "attach", r.Shell())
	host.Await("$")
	host.Keys("C-b", "%", "seq -f 'neighbour %g' 50", "Enter")
	host.Await("neighbour 50")
	host.Keys("C-b", "Left", "clear; cat text", "Enter")
	_, last := host.Await("TIL")
	x, y := host.Await("FROM")
	if last == y {
		t.Fatalf("the line did not wrap:\n%s", host.Screen())
	}
	host.Mouse(x, y, keymap.LeftButton, keymap.Press)
	host.Mouse(110, last, keymap.LeftButton, keymap.Motion)
	host.Mouse(110, last, keymap.LeftButton, keymap.Release)
	awaitHostClipboard(t, host, long)
}

func TestAProgramCanSetTheClipboardButNotReadIt(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	host := r.Open(100, 24, "attach", r.Shell())
	host.Await("$")
	host.Keys(`printf '\033]52;c;?\a\033]52;c;aGk=\a'`, "Enter")
	awaitHostClipboard(t, host, "hi")
	if strings.Contains(host.Raw(), "\x1b]52;c;?") {
		t.Error("the query reached the host")
	}
	host.Keys("echo ", "C-b", "]", "gh-five", "Enter")
	host.Await("high-five")
}
