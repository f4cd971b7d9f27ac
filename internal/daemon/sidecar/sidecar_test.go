package sidecar

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"construct/internal/daemon/problem"
	"construct/internal/sys/paths"
)

type list struct{ Items []string }

func TestAChangeThatFailsLeavesTheRecordAndANoteIsStoredLater(t *testing.T) {
	var published list
	o := Options[list]{
		Dirs: paths.Under(t.TempDir()), Problems: new(problem.List), Name: "list.json", Version: 1,
		Changed: func(_ string, l list) { published = l },
	}
	if err := os.MkdirAll(o.Dirs.Session("s"), 0o700); err != nil {
		t.Fatal(err)
	}
	r := Open(o, []string{"s"})
	r.Note("s", func(l *list) { l.Items = []string{"a"} })
	refused := r.Commit("s", func(l *list) error { l.Items[0] = "refused"; return errors.New("no") })

	inTheWay := filepath.Join(o.Dirs.Session("s"), "list.json.new", "x")
	if err := os.MkdirAll(inTheWay, 0o700); err != nil {
		t.Fatal(err)
	}
	unstored := r.Commit("s", func(l *list) error { l.Items[0] = "unstored"; return nil })
	r.Note("s", func(l *list) { l.Items = append(l.Items, "b") })
	if refused == nil || unstored == nil || len(o.Problems.All()) != 1 || !slices.Equal(published.Items, []string{"a", "b"}) {
		t.Errorf("got %v, %v, %q and %v", refused, unstored, o.Problems.All(), published)
	}
	if err := errors.Join(os.RemoveAll(filepath.Dir(inTheWay)), r.Flush()); err != nil {
		t.Fatal(err)
	}
	if got := Open(o, []string{"s", "other"}); !slices.Equal(got.Get("s").Items, []string{"a", "b"}) || len(got.IDs()) != 1 {
		t.Errorf("it loaded %v for %v", got.Get("s"), got.IDs())
	}
}
