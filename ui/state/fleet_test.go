package state

import (
	"testing"

	"construct/internal/api"
)

func TestASubagentsPaneIsItsCLIs(t *testing.T) {
	var f Fleet
	f.apply(api.Update{Sessions: []api.Session{
		{ID: "cli"}, {ID: "child", Parent: "cli", Native: true}, {ID: "grandchild", Parent: "child", Native: true},
		{ID: "ring", Parent: "ring", Native: true},
	}}, true)
	for session, want := range map[string]string{"cli": "cli", "grandchild": "cli", "ring": "ring", "gone": "gone"} {
		if got := f.PaneOf(session); got != want {
			t.Errorf("%s is in the pane of %s, want %s", session, got, want)
		}
	}
}
