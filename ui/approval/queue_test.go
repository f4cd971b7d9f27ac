package approval

import (
	"image"
	"testing"
	"time"

	"construct/ui/screen/screentest"

	"construct/internal/api"
	"construct/keymap"
	"construct/ui/canvas"
	"construct/ui/state"
)

func TestARequestThatReplacedAnotherIsGuardedFor300Milliseconds(t *testing.T) {
	host := screentest.New(t, 100, 24)
	st := state.New(t.Context(), nil, host.Screen, state.Hooks{Changed: func() {}, Redraw: func() {}})
	var err error
	if st.Bindings, err = keymap.Load(keymap.Settings{}); err != nil {
		t.Fatal(err)
	}
	q := New(st)
	wait := func(ids ...string) {
		st.Fleet.Approvals = nil
		for _, id := range ids {
			st.Fleet.Approvals = append(st.Fleet.Approvals, api.Approval{ID: id, Summary: "run " + id})
		}
		q.Sync()
		q.Draw(&canvas.Canvas{Screen: host.Screen}, image.Rect(0, 23, 100, 24))
	}
	guardedFrom := func(start time.Time) bool {
		return q.tooNew(start.Add(299*time.Millisecond)) && !q.tooNew(start.Add(300*time.Millisecond))
	}

	wait("first", "second")
	if q.tooNew(q.drawnAt) {
		t.Error("the first request replaced none, and is guarded")
	}
	q.Focus()
	wait("second")
	if st.InApproval || !guardedFrom(q.drawnAt) {
		t.Error("the second request took over the focus, or is not guarded for 300 ms from when it was drawn")
	}
	wait()
	wait("third")
	if !guardedFrom(q.goneAt) {
		t.Error("a click meant for the request that has gone could answer the third")
	}
}
