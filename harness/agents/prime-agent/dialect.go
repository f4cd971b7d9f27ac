package primeagent

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"construct/harness"
	"construct/harness/agents/pi"
	"construct/harness/files"
	"construct/harness/observe"
	"construct/harness/stdio"
)

// sessionDir is the folder, private to one session, in which Prime Agent is told to keep its conversations.
func sessionDir(spec harness.Spec) string { return filepath.Join(spec.Dir, "sessions") }

// Dialect follows the TUI of Prime Agent, which has pi's formats. A file's name holds some other id than its
// conversation's.
func Dialect() observe.Dialect {
	return observe.Dialect{
		ID:        "prime-agent",
		NewReader: func() observe.Reader { return &pi.Reader{} },
		Locate: func(spec harness.Spec, id string) string {
			for _, path := range files.Glob(sessionDir(spec), "*.jsonl") {
				if id != "" && headerID(path) == id {
					return path
				}
			}
			return ""
		},
		Current: func(w harness.Watch) string {
			var newest time.Time
			var latest string
			for _, path := range files.Glob(sessionDir(w.Spec), "*.jsonl") {
				if info, err := os.Stat(path); err == nil && info.ModTime().After(newest) {
					newest, latest = info.ModTime(), path
				}
			}
			return headerID(latest)
		},
	}
}

func headerID(path string) string {
	var header struct{ ID string }
	first, _, _ := strings.Cut(string(files.Head(path)), "\n")
	stdio.Decode([]byte(first), &header)
	return header.ID
}
