package session

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// loadTime is how long one session may take to load before it counts as having hung the daemon.
const loadTime = time.Minute

// loader keeps one session's files from stopping the daemon from starting. A panic is simply caught. For what cannot
// be, such as running out of memory, a daemon that follows a failed one loads one part at a time and notes which.
// If it dies there too, the next one finds the note and sets that part aside.
type loader struct {
	service *Service
	careful bool
	suspect string
}

func (f *Service) newLoader() *loader {
	l := &loader{service: f, careful: f.Keeper.Failures() > 0}
	if note, err := os.ReadFile(l.note()); err == nil && l.careful {
		_, l.suspect, _ = strings.Cut(string(note), " ")
	}
	_ = os.Remove(l.note())
	return l
}

func (l *loader) note() string { return filepath.Join(l.service.Dirs.Run, "loading") }

// workers is how many parts may be loaded at once.
func (l *loader) workers() int {
	if l.careful {
		return 1
	}
	return 4
}

// load runs fn, which reads the named file or folder of a session.
func (l *loader) load(id, name string, fn func()) {
	f := l.service
	path := filepath.Join(f.Dirs.Session(id), name)
	defer f.Problems.Guard("loading " + path)
	if path == l.suspect {
		aside := path + ".damaged-" + time.Now().Format("20060102-150405")
		if err := os.Rename(path, aside); err != nil {
			f.Problems.Add(fmt.Sprintf("session %s is not loaded, because it crashes the daemon and cannot be set aside: %v",
				id, err))
			return
		}
		f.Problems.Add(fmt.Sprintf("loading %s crashed the daemon, so session %s goes on without it; it is kept as %s", path,
			id, aside))
	}
	if l.careful {
		_ = os.WriteFile(l.note(), fmt.Appendf(nil, "%d %s", os.Getpid(), path), 0o600) // without it, this is only less careful
		defer os.Remove(l.note())
	}
	defer time.AfterFunc(loadTime, func() { panic("loading " + path + " does not end") }).Stop()
	fn()
}
