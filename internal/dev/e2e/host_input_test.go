package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"construct/internal/dev/e2e/rig"
	"construct/term"
)

// inputRecorder is a TUI whose one pane holds a program that writes all its input to a file.
type inputRecorder struct {
	*rig.Terminal
	rig  *rig.Rig
	file string
}

// recordInput starts one. The program first prints modes, which is a format for printf.
func recordInput(t *testing.T, modes string) inputRecorder {
	t.Parallel()
	r := rig.New(t)
	file := r.Write("input", "")
	id := r.NewSession("exec", "sh", "-c", `stty raw -echo; printf "$0"; printf 'record%s' ing; exec cat >input`, modes)
	host := r.Open(100, 24, "attach", id)
	host.Await("recording")
	return inputRecorder{host, r, file}
}

func (in inputRecorder) awaitInput(want string) {
	in.rig.T.Helper()
	rig.Await(in.rig.T, fmt.Sprintf("the program to get %.200q", want), func() (bool, string) {
		got, _ := os.ReadFile(in.file)
		return string(got) == want, fmt.Sprintf("%d bytes: %.200q", len(got), got)
	})
}

func TestShiftEnterReachesAKittyProgramFromEitherEncoding(t *testing.T) {
	in := recordInput(t, `\033[>1u`)
	in.Type("\x1b[13;2u\x1b[27;2;13~")
	in.awaitInput("\x1b[13;2u\x1b[13;2u")
}

func TestKeysReachAPlainProgramInTheLegacyEncoding(t *testing.T) {
	in := recordInput(t, "")
	in.Type("\x1b[99;5u\x1b[27;5;100~\x1b[102;3u\x1b]é\x1b[?62c\x1b[1;5A\x1b[98;5u\x1b[98;5u")
	in.awaitInput("\x03\x04\x1bf\x1b]é\x1b[1;5A\x02")
}

func TestAProgramThatAsksForReleasesGetsThemButNotThoseOfTheTUIsKeys(t *testing.T) {
	in := recordInput(t, `\033[>3u`)
	rig.Await(t, "the host to report releases", func() (ok bool, saw string) {
		in.With(func(host *term.Terminal) { ok, saw = host.Modes().Kitty&2 != 0, fmt.Sprint(host.Modes()) })
		return ok, saw
	})
	in.Type("\x1b[98;5u\x1b[98;5:3ub\x1b[98;1:3ua\x1b[97;1:3u")
	in.awaitInput("a\x1b[97;1:3u")
}

func TestEscapeAndReportsAreNotTakenForEachOther(t *testing.T) {
	in := recordInput(t, `\033[?1000h\033[?1006h\033[?1004h\033[>1u`)
	x, y := in.Await("recording")
	click, want := fmt.Sprintf("\x1b[<0;%d;%dM\x1b[<0;%[1]d;%[2]dm", x+5, y+5), "\x1b[<0;5;5M\x1b[<0;5;5m"
	in.Type("\x1b[O\x1b[I.")
	var before string // what the program was told of its focus as the TUI opened
	rig.Await(t, "the focus to come back", func() (ok bool, saw string) {
		got, _ := os.ReadFile(in.file)
		before = string(got)
		return strings.HasSuffix(before, "\x1b[O\x1b[I."), before
	})
	in.Type("\x1b")
	in.awaitInput(before + "\x1b[27u")
	in.Type(click + "\x1b" + click + "\x1bf")
	in.awaitInput(before + "\x1b[27u" + want + "\x1b[27u" + want + "\x1b[102;3u")
}

func TestAPasteArrivesUnchangedWithThePrefixInside(t *testing.T) {
	in := recordInput(t, `\033[?2004h\033[>4;2m`)
	paste := "\x1b[200~a\nb\t\x02dc\x1b[201~"
	in.Type(paste)
	in.awaitInput(paste)
}

func TestAPasteOverTheLimitIsRefusedInView(t *testing.T) {
	in := recordInput(t, "")
	in.Type("\x1b[200~" + strings.Repeat("0123456789abcde\r", 1<<20) + "!\x1b[201~")
	in.Await("paste refused")
	in.Type("next")
	in.awaitInput("next")
}

func TestALargePasteArrivesWholeAndAProgramThatNeverReadsStallsNobody(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	text := strings.Repeat("0123456789abcde ", 1<<16)
	file := r.Write("input", "")
	deaf := r.NewSession("exec", "sh", "-c", `stty raw -echo; printf 'not %s' reading; exec sleep 600`)
	host := r.Open(100, 24, "attach", deaf)
	host.Await("not reading")
	host.Type("\x1b[200~" + text + "\x1b[201~")

	host.Keys("C-b", "%", `stty raw -echo; printf 'echo%s' ing; tee input`, "Enter")
	host.Await("echoing")
	host.Type("\x1b[200~" + text + "\x1b[201~§")
	inputRecorder{host, r, file}.awaitInput(text + "§")
	host.Await("§")
}

func TestTheHostsModesAreRestoredHoweverTheClientEnds(t *testing.T) {
	for _, sig := range []syscall.Signal{0, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT} {
		t.Run(sig.String(), func(t *testing.T) {
			in := recordInput(t, `\033[?1003h\033[>31u\033[5 q`)
			rig.Await(t, "the host to follow the pane", func() (ok bool, saw string) {
				in.With(func(host *term.Terminal) {
					ok, saw = host.Modes().Mouse == term.MouseMotion && host.Cursor().Shape == 5, fmt.Sprint(host.Modes(), host.Cursor())
				})
				return ok, saw
			})
			if sig == 0 {
				in.Keys("C-b", "d")
			} else {
				in.Signal(sig)
			}
			in.AwaitExit()
			in.With(func(host *term.Terminal) {
				fresh := term.New(term.Options{Cols: 1, Rows: 1})
				if c := host.Cursor(); host.Modes() != fresh.Modes() || !c.Visible || c.Shape != 0 {
					t.Errorf("the host is left with %+v and the cursor %+v", host.Modes(), c)
				}
			})
		})
	}
}

// A terminal that does not bracket a paste sends it as keys, far faster than anyone types.
func TestAPasteWithoutBracketsArrivesWhole(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	for i := 0; text.Len() < 70_000; i++ {
		fmt.Fprintf(&text, "line %d é\r", i)
	}
	for _, where := range []string{"here", "far"} {
		t.Run(where, func(t *testing.T) {
			t.Parallel()
			var r, there *rig.Rig
			var args []string
			if where == "far" {
				var far *sshHost
				r, far = withHost(t)
				there, args = far.Rig, []string{"--host", where, "--cwd", far.Work}
			} else {
				r = rig.New(t)
				there = r
			}
			file := there.Write("input", "")
			id := r.NewSession(append(args, "exec", "sh", "-c", `stty raw -echo; printf 'record%s' ing; exec cat >input`)...)
			in := inputRecorder{r.Open(100, 24, "attach", id), r, file}
			in.Await("recording")
			in.Type(text.String())
			in.awaitInput(text.String())
		})
	}
}
