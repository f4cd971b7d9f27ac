package rig

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	"github.com/creack/pty"

	"construct/keymap"
	"construct/term"
)

// Terminal is a person's terminal with a program running in it.
type Terminal struct {
	Cmd *exec.Cmd

	rig    *Rig
	pty    *os.File
	exited chan struct{}

	mu   sync.Mutex
	term *term.Terminal
	raw  []byte
}

// Open runs construct with these arguments in a new terminal.
func (r *Rig) Open(cols, rows int, args ...string) *Terminal {
	r.T.Helper()
	return r.OpenProgram(cols, rows, r.Command(args...))
}

// OpenProgram runs a prepared command in a new terminal.
func (r *Rig) OpenProgram(cols, rows int, cmd *exec.Cmd) *Terminal {
	r.T.Helper()
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: uint16(cols), Rows: uint16(rows)})
	if err != nil {
		r.T.Fatal(err)
	}
	t := &Terminal{Cmd: cmd, rig: r, pty: master, exited: make(chan struct{})}
	t.term = term.New(term.Options{Cols: cols, Rows: rows, HistoryLines: 1000, HistoryBytes: 1 << 20})
	go t.pump()
	r.T.Cleanup(func() {
		t.Signal(syscall.SIGKILL)
		<-t.exited
		_ = master.Close()
	})
	return t
}

func (t *Terminal) pump() {
	defer close(t.exited)
	for buf := make([]byte, 32<<10); ; {
		n, err := t.pty.Read(buf)
		if err != nil {
			_ = t.Cmd.Wait() // the exit code tells
			return
		}
		t.mu.Lock()
		t.raw = append(t.raw, buf[:n]...)
		t.term.Write(buf[:n])
		replies := t.term.TakeReplies()
		t.mu.Unlock()
		t.Type(string(replies))
	}
}

// With reads or changes the terminal's emulator.
func (t *Terminal) With(fn func(*term.Terminal)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	fn(t.term)
}

// Type sends bytes as they are.
func (t *Terminal) Type(text string) {
	_, _ = t.pty.WriteString(text) // a program that has gone shows on the screen
}

// Send sends events, encoded for the modes that the program has set.
func (t *Terminal) Send(events ...keymap.Event) {
	var encoded []byte
	t.With(func(emulator *term.Terminal) {
		for _, e := range events {
			encoded = emulator.Encode(encoded, e)
		}
	})
	t.Type(string(encoded))
}

// Keys presses keys by name, and types any other word.
func (t *Terminal) Keys(words ...string) { t.Send(keymap.Typed(words...)...) }

// Mouse sends one mouse report.
func (t *Terminal) Mouse(x, y int, b keymap.Button, a keymap.Action) {
	t.Send(keymap.Event{Kind: keymap.MouseEvent, Mouse: keymap.Mouse{X: x, Y: y, Button: b, Action: a}})
}

// Click presses and releases the left button on a cell.
func (t *Terminal) Click(x, y int) {
	t.Mouse(x, y, keymap.LeftButton, keymap.Press)
	t.Mouse(x, y, keymap.LeftButton, keymap.Release)
}

// Resize changes the terminal's size.
func (t *Terminal) Resize(cols, rows int) {
	t.rig.T.Helper()
	t.With(func(emulator *term.Terminal) { emulator.Resize(cols, rows) })
	if err := pty.Setsize(t.pty, &pty.Winsize{Cols: uint16(cols), Rows: uint16(rows)}); err != nil {
		t.rig.T.Fatal(err)
	}
}

// Screen is the text on the screen.
func (t *Terminal) Screen() string {
	var rows []string
	t.With(func(emulator *term.Terminal) {
		for _, row := range emulator.Screen() {
			rows = append(rows, strings.TrimRight(term.Plain(row.Spans), " "))
		}
	})
	return strings.Join(rows, "\n")
}

// Raw is every byte that the program has printed.
func (t *Terminal) Raw() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.raw)
}

// Await waits until text is on the screen, and returns the cell where it starts.
func (t *Terminal) Await(text string) (x, y int) {
	t.rig.T.Helper()
	Await(t.rig.T, fmt.Sprintf("%q on the screen", text), func() (bool, string) {
		screen := t.Screen()
		before, _, found := strings.Cut(screen, text)
		x, y = term.Width(before[strings.LastIndexByte(before, '\n')+1:]), strings.Count(before, "\n")
		return found, screen
	})
	return x, y
}

// AwaitGone waits until text is not on the screen.
func (t *Terminal) AwaitGone(text string) {
	t.rig.T.Helper()
	Await(t.rig.T, fmt.Sprintf("%q to leave the screen", text), func() (bool, string) {
		screen := t.Screen()
		return !strings.Contains(screen, text), screen
	})
}

// Signal signals the program.
func (t *Terminal) Signal(sig syscall.Signal) { _ = t.Cmd.Process.Signal(sig) }

// AwaitExit waits for the program to end, and returns its status.
func (t *Terminal) AwaitExit() int {
	t.rig.T.Helper()
	Await(t.rig.T, "the program to exit", func() (bool, string) {
		select {
		case <-t.exited:
			return true, ""
		default:
			return false, t.Screen()
		}
	})
	return t.Cmd.ProcessState.ExitCode()
}
