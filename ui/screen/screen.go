// Package screen is the TUI's side of the host terminal: a tcell.Screen that keeps a front and a back buffer and
// sends only their difference, and that owns the host's modes, its input, its clipboard and its notifications.
// Whatever is drawn is filtered, so text from a session can never act on the host.
//
//	tty ──▶ keymap.Read ──▶ Listen's callback     (replies are consumed here)
//	tty ◀── Show ◀── back buffer ◀── tview, PutRow
package screen

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/gdamore/tcell/v2"

	"construct/keymap"
	"construct/term"
)

// restoreWait is how long a fatal signal waits for a terminal that takes no output.
const restoreWait = time.Second

// Screen is a tcell.Screen on a terminal. Its methods may be called from any goroutine.
type Screen struct {
	// NoMouse leaves the mouse to the terminal from the next Follow on. It belongs to the caller of Follow.
	NoMouse bool

	tty    tcell.Tty
	getenv func(string) string
	events chan tcell.Event
	done   chan struct{} // closed by Fini
	fini   sync.Once

	mu       sync.Mutex
	active   bool // the terminal is in our modes
	back     grid
	painter  painter
	cursor   term.Cursor
	modes    hostModes
	title    string
	listener func(keymap.Event)
	colors   colorReport
}

var _ tcell.Screen = (*Screen)(nil)

// Open takes over the process's terminal until Fini. A fatal signal also gives it back.
func Open() (*Screen, error) {
	tty, err := openTty()
	if err != nil {
		return nil, fmt.Errorf("the TUI needs a terminal: %w", err)
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT)
	s, err := New(tty, os.Getenv)
	if err != nil {
		signal.Stop(signals)
		return nil, err
	}
	go s.restoreOnSignal(signals)
	return s, nil
}

// New takes over tty until Fini. The environment says what kind of terminal it is.
func New(tty tcell.Tty, getenv func(string) string) (*Screen, error) {
	s := &Screen{
		tty:     tty,
		getenv:  getenv,
		events:  make(chan tcell.Event, 16),
		done:    make(chan struct{}),
		painter: painter{host: detect(getenv)},
	}
	if err := s.Resume(); err != nil {
		return nil, err
	}
	tty.NotifyResize(s.resized)
	return s, nil
}

// restoreOnSignal gives the terminal back, then lets the signal do what it would have done.
func (s *Screen) restoreOnSignal(signals chan os.Signal) {
	defer signal.Stop(signals)
	select {
	case <-s.done:
	case sig := <-signals:
		resend := func() {
			signal.Stop(signals)
			_ = syscall.Kill(os.Getpid(), sig.(syscall.Signal)) // a process can always signal itself
		}
		stalled := time.AfterFunc(restoreWait, resend)
		_ = s.Suspend() // after a hang-up there is nothing left to restore
		if stalled.Stop() {
			resend()
		}
		s.PostEventWait(tcell.NewEventError(fmt.Errorf("ended by a signal: %s", sig)))
	}
}

// Guard, deferred at the top of a goroutine, restores the terminal before a panic ends the program.
func (s *Screen) Guard() {
	if p := recover(); p != nil {
		s.Fini()
		panic(p)
	}
}

// Init does nothing: a Screen is ready when it is made.
func (s *Screen) Init() error { return nil }

// Fini restores every mode of the terminal, for good.
func (s *Screen) Fini() {
	s.fini.Do(func() {
		close(s.done)
		_ = s.Suspend() // it fails only if the terminal is gone
	})
}

// Suspend gives the terminal back, as it was found, until Resume.
func (s *Screen) Suspend() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.active {
		return nil
	}
	if s.painter.color != 0 {
		s.send(resetCursorColor)
	}
	s.send(leaveModes)
	s.active, s.painter = false, painter{host: s.painter.host}
	return errors.Join(s.tty.Drain(), s.tty.Stop())
}

// Resume takes the terminal over. The next Show paints all of it.
func (s *Screen) Resume() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.active {
		return nil
	}
	if err := s.tty.Start(); err != nil {
		return fmt.Errorf("putting the terminal in raw mode: %w", err)
	}
	s.active, s.modes, s.title = true, baseModes, ""
	s.send(enterModes + s.painter.host.queries() + clearScreen)
	s.measure()
	if s.listener != nil {
		go s.read()
	}
	return nil
}

// measure fits the buffers to the terminal, whose contents are unknown from here on.
func (s *Screen) measure() {
	if size, err := s.tty.WindowSize(); err == nil {
		s.back.resize(size.Width, size.Height)
	}
	s.painter.forget()
}

func (s *Screen) resized() {
	// The tty waits for this callback when it stops, which happens under the lock.
	go func() {
		s.mu.Lock()
		s.measure()
		s.mu.Unlock()
		s.PostEventWait(tcell.NewEventResize(s.Size()))
	}()
}

// send writes to the terminal. An error is left to the reader, which meets it too.
func (s *Screen) send(text string) {
	if s.active && text != "" {
		_, _ = s.tty.Write([]byte(text))
	}
}

// Show sends the terminal what has changed since the last Show, in one write.
func (s *Screen) Show() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.active {
		return
	}
	if frame := s.painter.paint(&s.back, s.cursor); len(frame) > 0 {
		_, _ = s.tty.Write(frame) // as in send
	}
}

// Sync paints the whole screen afresh.
func (s *Screen) Sync() {
	s.mu.Lock()
	s.measure()
	s.mu.Unlock()
	s.Show()
}

// Size returns the terminal's columns and rows.
func (s *Screen) Size() (width, height int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.back.cols, len(s.back.rows)
}

// PutRow draws row at x, y, and blanks what it leaves of width cells. Unlike a tcell.Style, it keeps every attribute.
func (s *Screen) PutRow(x, y, width int, row term.Row) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.back.putRow(x, y, width, row.Spans)
}

// PlaceCursor says where the next Show leaves the cursor, and how it looks.
func (s *Screen) PlaceCursor(c term.Cursor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cursor = c
}
