package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"construct/internal/api"
	"construct/internal/dev/e2e/rig"
)

func TestTUIReviewsAndMergesAWorktree(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Write("cart.txt", "old line\n")
	r.Git("init")
	r.Git("add", ".")
	r.Git("commit", "-m", "start")
	r.Shell("--title", "plain")
	u := sitDown(r, 120, 30)
	u.press("D")
	u.Await("Nothing has changed")

	u.press("C", "shell", "Enter", "Up", "Up", "Space", "Enter")
	u.awaitStatus("[2 ")
	u.enter("echo new line >cart.txt; echo fresh >notes.txt")
	u.awaitSidebar("+2 -1")
	u.press("D")
	u.Await("2 files changed")
	u.Await("-old line")
	u.Await("+fresh")

	u.Keys("s")
	u.Await("into main?")
	u.Await("Untracked files that go in: notes.txt")
	u.Keys("y")
	rig.Await(t, "the merge", func() (bool, string) {
		merged, _ := os.ReadFile(filepath.Join(r.Work, "cart.txt"))
		return string(merged) == "new line\n", u.Screen()
	})
}

func TestTUIRoomView(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Git("init")
	r.Shell()
	u := sitDown(r, 100, 30)
	u.press("m")
	u.Await("No messages yet")

	as := func(name string) api.RoomRequest {
		return api.RoomRequest{Caller: api.RoomCaller{Via: api.ViaCommand, Cwd: r.Work, As: name}}
	}
	for _, name := range []string{"writer", "tester"} {
		rig.Call(r, api.JoinRoom, api.JoinRequest{RoomRequest: as(name), Label: name})
		rig.Call(r, api.ClaimLease, api.LeaseRequest{RoomRequest: as(name), Path: "cart.go"})
	}
	rig.Call(r, api.PostMessage, api.PostRequest{RoomRequest: as("tester"), To: "writer", Body: "let go \x1b[31m[red]please"})
	u.Await("tester → writer")
	u.Await("let go ␛[31m[red]please")
	u.Await("holds cart.go ⊘ wanted by 1 other")

	u.Keys("Enter", "@nobody hello", "Enter")
	u.awaitStatus("✗", "nobody")
	u.awaitMinibuffer("@nobody hello") // it can be fixed
	u.Keys("C-u", "@t", "Tab", "wait a minute", "Enter")
	u.awaitMinibuffer("Sent to 1 member")
	inbox := rig.Call(r, api.ReceiveMessage, api.ReceiveRequest{RoomRequest: as("tester")})
	if len(inbox.Messages) != 1 || inbox.Messages[0].Body != "wait a minute" || inbox.Messages[0].From != api.User {
		t.Errorf("the tester got %+v", inbox)
	}
}
