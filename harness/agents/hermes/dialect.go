package hermes

import (
	"os"
	"path/filepath"

	"construct/harness"
	"construct/harness/files"
	"construct/harness/observe"
	"construct/harness/stdio"
)

// Dialect follows the TUI of Hermes Agent, whose sessions are the rows of store that carry this source tag.
func Dialect(store Store, tag string) observe.Dialect {
	return observe.Dialect{ID: "hermes", Collect: func(w harness.Watch) (observe.Entry, error) {
		now, err := store.Find("", tag)
		if err == nil && now.ID == "" && w.ID != "" {
			now, err = store.Find(w.ID, "")
		}
		if err != nil || now.ID == "" {
			return observe.Entry{}, err
		}
		// How far it has been read is kept with the session, so that a resume does not read it again.
		var read Session
		mark := filepath.Join(w.Spec.Dir, "hermes.json")
		files.Load(mark, &read)
		if read.ID != now.ID {
			read = Session{}
		}
		events, err := store.Between(read, now)
		if err != nil {
			return observe.Entry{ID: now.ID}, err
		}
		return observe.Entry{ID: now.ID, Events: events}, os.WriteFile(mark, stdio.JSON(now), 0o600)
	}}
}
