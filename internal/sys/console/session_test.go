package console

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	xterm "golang.org/x/term"

	"construct/term"
)

// session is a console on a real PTY. The test plays the program, and the keeper that holds the master.
type session struct {
	testing.TB
	*Console
	options Options
	root    string
	master  int
	program *os.File
	marks   int

	heard   sync.Mutex
	notices []term.Notice
	faults  []string
}

func newSession(t testing.TB, disk bool) *session {
	s := &session{TB: t, root: t.TempDir()}
	s.options = Options{
		Dir: filepath.Join(s.root, "history"), RunDir: filepath.Join(s.root, "run"), Disk: disk,
		Term:   term.Options{Cols: 40, Rows: 8, HistoryLines: 50000, HistoryBytes: 32 << 20},
		Output: func(n []term.Notice) { s.hear(func() { s.notices = append(s.notices, n...) }) },
		Fault:  func(err error) { s.hear(func() { s.faults = append(s.faults, err.Error()) }) },
	}
	master, program, err := pty.Open()
	s.check(err)
	_, err = xterm.MakeRaw(int(program.Fd()))
	s.check(err)
	s.master, s.program = int(master.Fd()), program
	s.check(unix.SetNonblock(s.master, true))
	t.Cleanup(func() {
		s.Discard()
		master.Close()
		program.Close()
	})
	s.open()
	return s
}

func (s *session) hear(f func()) {
	s.heard.Lock()
	defer s.heard.Unlock()
	f()
}

func (s *session) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *session) until(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(200 * time.Microsecond) {
		if time.Now().After(deadline) {
			s.hear(func() { s.Fatalf("timed out until %s; faults: %q", what, s.faults) })
		}
	}
}

func (s *session) open() {
	var err error
	s.Console, err = Open(s.options)
	s.check(err)
	fd, err := unix.Dup(s.master)
	s.check(err)
	s.Attach(os.NewFile(uintptr(fd), "pty"))
}

// crash stops the console where it stands, as the death of its process would.
func (s *session) crash() {
	s.pump.Load().stop(false)
	s.saving.Lock()
	defer s.saving.Unlock()
	s.locked(func() { s.journal.on, s.journal.stage = false, nil })
}

// say has the program print, and waits until the emulator has seen all of it.
func (s *session) say(text string) {
	s.Helper()
	s.marks++
	mark := fmt.Sprint(s.marks)
	_, err := s.program.WriteString(text + "\x1b]2;" + mark + "\a")
	s.check(err)
	s.until("the output is read", func() (seen bool) {
		s.With(func(t *term.Terminal) { seen = t.Title() == mark })
		return seen
	})
}

// expect has the program read its next input.
func (s *session) expect(want string) {
	s.Helper()
	got := make([]byte, len(want))
	_, err := io.ReadFull(s.program, got)
	if s.check(err); string(got) != want {
		s.Fatalf("the program read %.80q, want %.80q", got, want)
	}
}

func (s *session) expectFault(part string) {
	s.Helper()
	s.until("a fault mentions "+part, func() (found bool) {
		s.hear(func() { found = strings.Contains(strings.Join(s.faults, "\n"), part) })
		return found
	})
}

// text is the history and the screen, with their styles.
func (s *session) text() string {
	s.Helper()
	page, err := s.Scrollback(-1, 1<<20)
	s.check(err)
	var text strings.Builder
	for _, line := range page.Lines {
		text.WriteString(term.ANSI(line) + "\n")
	}
	return strings.TrimRight(text.String(), "\n")
}

// files returns what is on disk.
func (s *session) files() map[string]string {
	all := map[string]string{}
	s.check(filepath.WalkDir(s.root, func(path string, _ fs.DirEntry, err error) error {
		if data, unreadable := os.ReadFile(path); unreadable == nil {
			all[path] = string(data)
		}
		return err
	}))
	return all
}

func numbered(from, to int) string {
	var text strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&text, "\x1b[3%dmline\x1b[m %d é世\r\n", i%8, i)
	}
	return text.String()
}
