package muse

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"construct/harness"
	"construct/harness/files"
	"construct/harness/observe"
	"construct/harness/stdio"
)

// Dialect follows the TUI of Meta's Muse Code.
func Dialect() observe.Dialect {
	return observe.Dialect{
		ID:        "muse",
		NewReader: func() observe.Reader { return reader{} },
		Ends:      observe.NoTurns,
		Current:   current,
		Locate: func(spec harness.Spec, id string) string {
			return files.Find(sessionDir(spec), "*/*/*/%s/session.jsonl", id)
		},
	}
}

func sessionDir(spec harness.Spec) string {
	return filepath.Join(files.Home(spec, "XDG_DATA_HOME", ".local/share"), "muse", "sessions")
}

// current finds, among the logs that were begun and written to lately, the latest that names the process.
func current(w harness.Watch) (id string) {
	newest := time.Now().Add(-time.Minute)
	for days := -1; days <= 1; days++ { // whichever time zone it goes by
		for _, path := range files.Glob(sessionDir(w.Spec),
			time.Now().AddDate(0, 0, days).Format("2006/01/02")+"/*/session.jsonl") {
			if info, err := os.Stat(path); err == nil && info.ModTime().After(newest) && pidOf(path) == w.PID {
				id, newest = filepath.Base(filepath.Dir(path)), info.ModTime()
			}
		}
	}
	return id
}

func pidOf(path string) int {
	for line := range bytes.Lines(files.Head(path)) {
		var r struct {
			Type    string `json:"payload_type"`
			Payload struct{ Record struct{ PID int } }
		}
		if stdio.Decode(line, &r) && r.Type == "runtime.session.route_facts" {
			return r.Payload.Record.PID
		}
	}
	return 0
}

type reader struct{}

func (reader) Read(line []byte) (observe.Entry, bool) {
	return observe.Entry{Events: Events(line)}, json.Valid(line)
}
