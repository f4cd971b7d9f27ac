package room

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"construct/internal/api"
)

func TestAddresses(t *testing.T) {
	w := newWorld(t)
	a := w.session("a1", api.JoinRequest{Tags: []string{"go"}, Also: []string{"ops"}})
	b := w.session("b1", api.JoinRequest{Label: "Réviseur", Tags: []string{"go", "review"}})
	c := w.session("c1", api.JoinRequest{Label: "twin"})
	w.session("d1", api.JoinRequest{Label: "twin"})
	far := w.session("e1", api.JoinRequest{RoomRequest: api.RoomRequest{Room: "ops"}, Tags: []string{"deploy"}})
	w.claim(c, "src/*.go")
	for _, sent := range []struct {
		to         string
		recipients int
	}{{"*", 4}, {"b1", 1}, {"réviseur", 1}, {"c", 1}, {"tag:GO", 1}, {"tag:none", 0}, {"tag:deploy", 1}, {"file:src/x.go", 1}, {"file:x.go", 0}, {"e1", 1}, {"user", 1}} {
		equal(t, sent.to, w.post(a, sent.to, sent.to).Recipients, sent.recipients)
	}
	equal(t, "the sender", w.read(a, ""), "")
	equal(t, "b", w.read(b, ""), "* b1 réviseur tag:GO")
	equal(t, "c", w.read(c, ""), "* c file:src/x.go")
	equal(t, "in the shared room", w.read(far, ""), "* tag:deploy e1")
	equal(t, "a newcomer", w.read(w.session("f1"), ""), "")

	for _, bad := range []struct {
		r    api.PostRequest
		code api.Code
		part string
	}{
		{api.PostRequest{To: "nobody", Body: "x"}, api.NotFound, "Réviseur"},
		{api.PostRequest{To: "e1", Body: "x"}, api.NotFound, "e1"},
		{api.PostRequest{To: "twin", Body: "x"}, api.Invalid, "d1"},
		{api.PostRequest{Body: " "}, api.Invalid, "empty"},
		{api.PostRequest{Body: strings.Repeat("x", api.MaxRoomMessage+1)}, api.TooLarge, "64 KiB"},
		{api.PostRequest{Body: "x", ReplyTo: 999}, api.NotFound, "999"},
		{api.PostRequest{Body: "x", RoomRequest: api.RoomRequest{Room: "ops"}}, api.NotFound, "not in shared:ops"},
	} {
		_, err := w.Post(b, bad.r)
		refused(t, err, bad.code, bad.part)
	}
}

func TestAReplyGoesToTheSenderInTheSameRoom(t *testing.T) {
	w := newWorld(t)
	a, b := w.session("a", api.JoinRequest{RoomRequest: api.RoomRequest{Room: "ops"}}), w.session("b", api.JoinRequest{Also: []string{"ops"}})
	posted, err := w.Post(b, api.PostRequest{ReplyTo: w.post(a, "*", "q").ID, Body: "answer"})
	check(t, err)
	equal(t, "room", posted.Room, "shared:ops")
	equal(t, "received", w.read(a, ""), "answer")
}

func TestABroadcastCrossesRoomsOnceUnlessOneIsNamed(t *testing.T) {
	w := newWorld(t)
	ops := api.RoomRequest{Room: "ops"}
	a, both := w.session("a", api.JoinRequest{Also: []string{"ops"}}), w.session("both", api.JoinRequest{Also: []string{"ops"}})
	far := w.session("far", api.JoinRequest{RoomRequest: ops, Autonomy: new(2)})
	_, err := w.SetCap(w.user(), api.CapRequest{RoomRequest: ops, Cap: 0})
	check(t, err)
	posted := w.post(a, "*", "all")
	_, err = w.Post(a, api.PostRequest{RoomRequest: api.RoomRequest{Room: posted.Room}, Body: "here"})
	check(t, err)
	w.restart()
	wake, err := w.Wake(Idle{Session: "far"})
	check(t, err)
	equal(t, "a wake above the shared room's cap", wake, "")
	equal(t, "in both rooms", w.read(both, ""), "all here")
	equal(t, "in the shared room", w.read(far, ""), "all")
	_, err = w.Post(far, api.PostRequest{ReplyTo: posted.ID, Body: "heard"})
	check(t, err)
	equal(t, "the reply", w.read(a, ""), "heard")
}

func TestACrashBeforeTheReplyNeitherLosesNorRepeats(t *testing.T) {
	w := newWorld(t)
	a, b := w.session("a"), w.session("b")
	for range 2 {
		_, err := w.Post(a, api.PostRequest{Key: "k", To: "b", Body: "one"})
		check(t, err)
		w.restart()
	}
	equal(t, "first", w.read(b, "r1"), "one")
	w.restart()
	w.post(a, "b", "two")
	equal(t, "the same request", w.read(b, "r1"), "one")
	equal(t, "the next", w.read(b, "r2"), "two")
	w.restart()
	equal(t, "after that", w.read(b, "r3"), "")
}

func TestRacingReadersShareTheMessagesOut(t *testing.T) {
	w := newWorld(t)
	a, b := w.session("a"), w.session("b")
	var mu sync.Mutex
	var group sync.WaitGroup
	seen := map[string]int{}
	for i := range 20 {
		group.Go(func() {
			w.post(a, "b", fmt.Sprint(i))
			got := w.read(b, "")
			mu.Lock()
			defer mu.Unlock()
			for body := range strings.FieldsSeq(got) {
				seen[body]++
			}
		})
	}
	group.Wait()
	for i := range 20 {
		equal(t, fmt.Sprint("deliveries of ", i), seen[fmt.Sprint(i)], 1)
	}
}

func TestAMessageWaitsForASessionThatIsAway(t *testing.T) {
	w := newWorld(t)
	a := w.session("a")
	w.session("b")
	check(t, w.Depart("b", false))
	equal(t, "to everyone", w.post(a, "*", "missed").Recipients, 0)
	equal(t, "away", w.post(a, "b", "later").Away, true)
	equal(t, "on its return", w.read(w.session("b"), ""), "later")
	check(t, w.Depart("b", true))
	_, err := w.Post(a, api.PostRequest{To: "b", Body: "x"})
	refused(t, err, api.NotFound, `"b"`)
}

func TestAMemberLongGoneIsForgottenUnlessMailWaits(t *testing.T) {
	w := newWorld(t)
	for _, id := range []string{"a", "b"} {
		w.session(id)
		check(t, w.Depart(id, false))
	}
	w.post(w.user(), "b", "kept")
	w.pass(keepAway + 1)
	_, err := w.Post(w.user(), api.PostRequest{To: "a", Body: "x"})
	refused(t, err, api.NotFound, `"a"`)
	equal(t, "on its return", w.read(w.session("b"), ""), "kept")
}

func TestLargeMessagesComeInBatches(t *testing.T) {
	w := newWorld(t)
	b := w.session("b")
	for range 2 {
		w.post(w.user(), "b", strings.Repeat("x", api.MaxRoomMessage))
	}
	for _, unread := range []int{1, 0} {
		inbox, err := w.Receive(b, api.ReceiveRequest{})
		check(t, err)
		equal(t, "taken, left", [2]int{len(inbox.Messages), inbox.Unread}, [2]int{1, unread})
	}
}

func TestHistoryIsBoundedButKeepsWhatIsUnread(t *testing.T) {
	w := newWorld(t)
	b := w.session("b")
	w.post(w.user(), "b", "precious")
	for range KeepMessages + 3 {
		w.post(w.user(), "user", "chatter")
	}
	w.restart()
	all, err := w.History(b, api.HistoryRequest{Limit: 9999})
	check(t, err)
	equal(t, "kept", len(all), KeepMessages+1)
	page, err := w.History(b, api.HistoryRequest{Limit: 2, Before: 100})
	check(t, err)
	equal(t, "a page", [2]int64{page[0].ID, page[1].ID}, [2]int64{98, 99})
	equal(t, "unread", w.read(b, ""), "precious")
}

func TestTheUserReceivesAnswersWithoutJoining(t *testing.T) {
	w := newWorld(t)
	ann := w.session("ann")
	asked := w.post(w.user(), "*", "ready?")
	_, err := w.Post(ann, api.PostRequest{ReplyTo: asked.ID, Body: "yes"})
	check(t, err)
	waiting, err := w.Unread(w.user(), api.RoomRequest{})
	check(t, err)
	equal(t, "unread", waiting.Unread, 1)
	equal(t, "the answer", w.read(w.user(), ""), "yes")
	w.restart()
	equal(t, "after a restart", w.read(w.user(), ""), "")
	equal(t, "members", len(w.room().Members), 1)
}
