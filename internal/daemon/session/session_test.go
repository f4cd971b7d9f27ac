package session

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/access"
	"construct/internal/store"
	"construct/keymap"
)

var completed = harness.Event{Status: harness.Completed}

// collect subscribes, and returns a function that waits for the next event of a kind.
func collect(f fixture, from Position) (next func(EventKind) Event) {
	events := make(chan Event) // unbuffered, so the subscriber is as slow as the test
	f.Subscribe("a test", from, func(e Event) {
		select {
		case events <- e:
		case <-f.ctx.Done():
		}
	})
	return func(kind EventKind) Event {
		for {
			if e := <-events; e.Kind == kind {
				return e
			}
		}
	}
}

func TestASlowSubscriberMissesNoTurn(t *testing.T) {
	f := load(t, t.TempDir())
	id, next := f.agent(), collect(f, Position{})
	const turns = 500
	for range turns {
		f.turn(id, completed)
	}
	for want := 1; want <= turns; want++ {
		if e := next(TurnEnded); e.Turn != want || e.Session.ID != id {
			t.Fatalf("event %d is %+v", want, e)
		}
	}
}

func TestASubscriberCatchesUpFromItsPosition(t *testing.T) {
	home := t.TempDir()
	f := load(t, home)
	known, deleted, next := f.agent(), f.agent(), collect(f, Position{})
	f.turn(known, completed)
	position := Position{Seq: map[string]int64{known: next(TurnEnded).Seq, deleted: 0}, Since: time.Now()}

	reset := time.Now().Add(time.Hour).Truncate(time.Second)
	f.turn(known, harness.Event{Status: harness.Failed, Cause: harness.CauseQuota, RetryAt: reset})
	later := f.agent()
	f.turn(later, completed)
	f.exit(deleted)
	_, err := f.Delete(t.Context(), access.Caller{}, api.DeleteRequest{Target: api.Target{Session: deleted}})
	must(t, err)
	f.close()

	next = collect(load(t, home), position)
	if e := next(TurnEnded); e.Session.ID != known || e.Turn != 2 || e.Cause != harness.CauseQuota || !e.RetryAt.Equal(reset) {
		t.Errorf("the first event is %+v", e)
	}
	if e := next(Spent); e.Session.ID != later || e.Usage.Input != 1 {
		t.Errorf("of the session that it never saw, it got %+v", e)
	}
	if e := next(Deleted); e.Session.ID != deleted {
		t.Errorf("deleted: %+v", e)
	}
}

func TestNoPromptStartsWhileASessionIsReserved(t *testing.T) {
	f := load(t, t.TempDir())
	id := f.agent()
	_, release, err := f.Reserve(id, "merge")
	must(t, err)
	if _, _, err := f.Reserve(id, "merge"); err == nil || !strings.Contains(err.Error(), "under way") {
		t.Errorf("a second reservation: %v", err)
	}
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := f.send(impatient, id, "too early"); !errors.Is(err, context.Canceled) || len(f.orders(id).Queue) > 0 {
		t.Errorf("a prompt got through: %v", err)
	}
	s, _ := f.Lookup(id)
	if err := s.Type(access.Caller{}, keymap.Typed("Enter")...); api.CodeOf(err) != api.Forbidden {
		t.Errorf("Enter got through: %v", err)
	}

	sent := make(chan error)
	go func() {
		_, err := f.send(t.Context(), id, "patient")
		sent <- err
	}()
	release()
	must(t, <-sent)
	if _, _, err := f.Reserve(id, "merge"); err == nil || !strings.Contains(err.Error(), "still working") {
		t.Errorf("reserving an agent that has a prompt: %v", err)
	}
}

func TestOneSessionsLockDelaysNoOther(t *testing.T) {
	f := load(t, t.TempDir())
	stuck, other := f.agent(), f.agent()
	s, _ := f.Lookup(stuck)
	s.locked(func() {
		_, err := f.Edit(t.Context(), access.Caller{}, api.EditRequest{Target: api.Target{Session: other}, Title: new("new")})
		if list := f.List(false); err != nil || len(list) != 2 || list[1].Title != "new" {
			t.Errorf("got %+v, %v", list, err)
		}
	})
}

func TestLongPromptsWaitOutsideTheRecord(t *testing.T) {
	f := load(t, t.TempDir())
	id, long := f.agent(), strings.Repeat("é", 1<<19)
	for range 8 {
		_, err := f.send(t.Context(), id, long)
		must(t, err)
	}
	info, err := os.Stat(filepath.Join(f.Dirs.Session(id), recordName))
	must(t, err)
	queue := f.orders(id).Queue
	if info.Size() > 64<<10 || len(queue) != maxLongPrompts || queue[0].Text != long {
		t.Errorf("the record has %d bytes, and the runner %d prompts", info.Size(), len(queue))
	}
	for range 8 {
		f.turn(id, completed)
	}
	f.Save(id)
	if left, _ := os.ReadDir(filepath.Join(f.Dirs.Session(id), promptsName)); len(left) > 0 {
		t.Errorf("these files are left: %v", left)
	}
}

func TestAConversationKeepsItsVariablesInLaterTurns(t *testing.T) {
	f := load(t, t.TempDir())
	id := f.agent("FOO=1", "BAR=old")
	f.exit(id)
	_, err := f.Send(t.Context(), access.Caller{}, api.SendRequest{Target: api.Target{Session: id}, Text: "more", Inherit: []string{"BAR=new"}})
	if env := f.Env(id); err != nil || env.Get("FOO") != "1" || env.Get("BAR") != "new" {
		t.Errorf("got FOO=%s BAR=%s, %v", env.Get("FOO"), env.Get("BAR"), err)
	}
}

func TestARunWithTheSameKeyIsTheSameRun(t *testing.T) {
	f := load(t, t.TempDir())
	request := api.RunRequest{Key: "k", Detach: true}
	request.Harness, request.Cwd, request.Inherit = "smith", f.Dirs.Data, []string{"ANTHROPIC_API_KEY=dummy"}
	if _, err := f.Run(t.Context(), access.Caller{}, request); api.CodeOf(err) != api.Invalid || len(f.List(true)) > 0 {
		t.Errorf("with no prompt: %v", err)
	}
	request.Prompt = "go"
	first, err := f.Run(t.Context(), access.Caller{}, request)
	must(t, err)
	if second, err := f.Run(t.Context(), access.Caller{}, request); err != nil || second.RunID != first.RunID || len(f.List(true)) != 1 {
		t.Errorf("got %+v, then %+v, %v", first, second, err)
	}
}

func TestARecordOfVersion1IsMigrated(t *testing.T) {
	const old = `{"version":1,"title":"t","outcome":"turn failed: no: key","casualty":{"pid":7},"always":["f"]}`
	var r record
	must(t, store.Decode([]byte(old), recordVersion, &r, migrateRecord1))
	if r.Title != "t" || r.LastTurn != (turnEnd{Status: harness.Failed, Message: "no: key"}) || r.ExitedUnder.PID != 7 || string(r.LegacyApprovals) != `{"always":["f"]}` {
		t.Errorf("got %+v", r)
	}
}

func TestALineCountsAsHalfTypedUnlessItIsKnownToBeEmpty(t *testing.T) {
	for keys, want := range map[string]bool{
		"ls": true, "ls Enter": false, "ls C-c": false, "ls C-u": false, "ls BSpace BSpace": false, "ls C-w": false,
		"ls Space x C-w": true, "ls C-a C-k x": true, "Up": true, "Up BSpace": true, "C-r": true, "l Tab BSpace": true, "C-l": false,
	} {
		first := typing{marker: filepath.Join(t.TempDir(), "line")}
		first.begin()
		for _, e := range keymap.Typed(strings.Fields(keys)...) {
			first.note([]keymap.Event{e})
			first.markIfEmpty()
		}
		next := typing{marker: first.marker}
		next.restore(func() bool { return want }) // the screen would say the opposite
		if got := []bool{first.unfinished(), next.unfinished()}; !slices.Equal(got, []bool{want, want}) {
			t.Errorf("%s: before and after a crash, half typed is %v", keys, got)
		}
	}
}
