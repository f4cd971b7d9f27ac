package room

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"construct/internal/api"
)

func TestOneOfFiftyRacingClaimsWins(t *testing.T) {
	w := newWorld(t)
	claims := make([]api.Claim, 50)
	var group sync.WaitGroup
	for i := range claims {
		group.Go(func() { claims[i] = w.claim(w.session(fmt.Sprint("s", i)), "main.go") })
	}
	group.Wait()
	leases := w.room().Leases
	equal(t, "leases", len(leases), 1)
	for i, claim := range claims {
		equal(t, "granted", claim.Granted, leases[0].Holder == fmt.Sprint("s", i))
		if !claim.Granted {
			equal(t, "the holder named", claim.HeldBy[0].Holder, leases[0].Holder)
		}
	}
}

func TestSharedLeasesExcludeOnlyExclusiveOnes(t *testing.T) {
	w := newWorld(t)
	a, b := w.session("a"), w.session("b")
	share := func(c Caller) bool {
		claim, err := w.Claim(c, api.LeaseRequest{Path: "f", Mode: api.Shared})
		check(t, err)
		return claim.Granted
	}
	equal(t, "both share", share(a) && share(b), true)
	equal(t, "an upgrade beside a sharer", w.claim(a, "f").Granted, false)
	equal(t, "contested", fmt.Sprint(w.Badges()), "map[a:{0 [f]} b:{0 [f]}]")
	_, err := w.Release(b, api.LeaseRequest{Path: "./f"})
	check(t, err)
	equal(t, "settled", fmt.Sprint(w.Badges()), "map[a:{0 []} b:{0 []}]")
	equal(t, "an upgrade alone", w.claim(a, "f").Granted, true)
	equal(t, "sharing an exclusive lease", share(b), false)
	_, err = w.Release(b, api.LeaseRequest{Path: "f"})
	refused(t, err, api.NotFound, "no lease on f")
	for c, free := range map[string]bool{"a": true, "b": false} {
		holding, err := w.Check(w.session(c), api.LeaseRequest{Path: "f"})
		check(t, err)
		equal(t, "free for "+c, holding.Free, free)
	}
}

func TestALeaseLastsWhileItsHolderIsActive(t *testing.T) {
	w := newWorld(t)
	a := w.session("a")
	w.claim(a, "f")
	for range 3 {
		w.pass(9 * time.Minute)
		check(t, w.Touch("a"))
		w.restart()
	}
	w.pass(9 * time.Minute)
	next, err := w.Sweep()
	check(t, err)
	equal(t, "the next sweep", next, time.Minute)
	renewed, err := w.Renew(a, api.LeaseRequest{TTLSeconds: 5})
	check(t, err)
	equal(t, "a new lifetime", renewed[0].ExpiresAt, w.clock.Add(5*time.Second))
	w.pass(5 * time.Second)
	equal(t, "after it ran out", w.claim(w.session("b"), "f").Granted, true)
	check(t, w.Depart("b", false))
	equal(t, "after its holder ended", w.claim(a, "f").Granted, true)
	check(t, w.Leave(a))
	equal(t, "after its holder left", len(w.room().Leases), 0)
	_, err = w.Claim(w.session("a"), api.LeaseRequest{Path: "f"})
	refused(t, err, api.Failure, "room_join")
}

func TestAFileHasOneNameInEveryWorktree(t *testing.T) {
	w := newWorld(t)
	w.write("src/x.go", "")
	w.write(".git/worktrees/w/HEAD", "ref: refs/heads/w")
	w.write(".git/worktrees/w/commondir", "../..")
	w.write("tree/.git", "gitdir: ../.git/worktrees/w")
	src, tree := filepath.Join(w.project, "src"), filepath.Join(w.project, "tree")
	for _, c := range []struct{ cwd, path, want string }{
		{src, "x.go", "src/x.go"}, {tree, "src//./x.go", "src/x.go"}, {tree, src + "/x.go", "src/x.go"}, {src, tree + "/src/*.go", "src/*.go"},
		{src, ".", "src/**"}, {src, "..", "**"}, {tree, "new/", "new/**"}, {tree, "e\u0301", "é"}, {src, "/nowhere/f", "/nowhere/f"},
	} {
		got, err := pattern(c.cwd, c.path)
		check(t, err)
		equal(t, c.path, got, c.want)
	}
}

func TestBadClaimsAreRefused(t *testing.T) {
	w := newWorld(t)
	a := w.session("a")
	for part, r := range map[string]api.LeaseRequest{
		"name a file": {}, "exclusive or shared": {Path: "f", Mode: "mine"}, "seconds": {Path: "f", TTLSeconds: -1},
		"braces": {Path: strings.Repeat("{a,b}", 100)}, "longer": {Path: strings.Repeat("x", 9999)},
	} {
		if _, err := w.Claim(a, r); err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want %q", err, part)
		}
	}
}

func TestOverlap(t *testing.T) {
	for pair, want := range map[string]bool{
		"src/*.go src/a*": true, "src/*.go src/*.md": false, "src/** **/*.go": true, "**/*.go README.md": false, "*.go src/a.go": false,
		"a.{go,md} *.md": true, "{a,b{c,d}}/x bd/?": true, "app/[id]/p app/[id]/p": true, "app/[id]/p app/i/p": false, "** /etc/x": false,
	} {
		a, b, _ := strings.Cut(pair, " ")
		equal(t, pair, [2]bool{overlap(a, b), overlap(b, a)}, [2]bool{want, want})
	}
}

func TestGlobsThatMatchOneFileOverlap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(segments ...string) string {
		path := make([]string, 1+random.IntN(3))
		for i := range path {
			path[i] = segments[random.IntN(len(segments))]
		}
		return strings.Join(path, "/")
	}
	glob := func() string { return pick("a", "ab", "*", "a*", "*b", "?", "**", "{a,b}") }
	for range 5000 {
		a, b, file := glob(), glob(), pick("a", "b", "ab", "ba")
		inA, inB := doublestar.MatchUnvalidated(a, file), doublestar.MatchUnvalidated(b, file)
		if inA && inB && !overlap(a, b) || !strings.Contains(a, "**") && overlap(a, file) != inA {
			t.Fatalf("%s and %s on %s", a, b, file)
		}
	}
}

func TestDriftNamesWhoHeldTheFileMeanwhile(t *testing.T) {
	w := newWorld(t)
	a, b, file := w.session("a"), w.session("b"), api.LeaseRequest{Path: "src/f"}
	_, err := w.Drift(a, file)
	refused(t, err, api.NotFound, "note_read")
	w.write("src/f", "one")
	w.claim(w.session("earlier"), "src/f")
	check(t, w.Depart("earlier", false))
	_, err = w.NoteRead(a, file)
	check(t, err)
	w.write("src/f", "one")
	drift, err := w.Drift(a, file)
	check(t, err)
	equal(t, "rewritten as it was", drift.Changed, false)

	w.pass(time.Second)
	w.claim(b, "src")
	w.write("src/f", "two")
	check(t, w.Leave(b))
	w.restart()
	drift, err = w.Drift(a, file)
	check(t, err)
	if !drift.Changed || len(drift.Leases) != 1 || drift.Leases[0].Holder != "b" {
		t.Errorf("got %+v", drift)
	}
}

func TestAShellClaimsInTheRepositoryThatItIsIn(t *testing.T) {
	w := newWorld(t)
	w.write("other/.git/HEAD", "ref: refs/heads/main\n")
	agent, shell := w.session("agent"), w.outside(api.ViaCommand, "", 10, 11)
	w.claim(agent, "f")
	shell.Cwd = filepath.Join(w.project, "other")
	equal(t, "a claim in the other repository", w.claim(shell, "f").Granted, true)
	shell.Cwd = w.project
	rooms, err := w.Rooms(shell, api.WhoRequest{})
	check(t, err)
	equal(t, "the room that it sees", rooms[0].Name, w.room().Name)
	equal(t, "a claim of the agent's file", w.claim(shell, "f").Granted, false)
	held, err := w.ListLeases(shell, api.RoomRequest{})
	check(t, err)
	equal(t, "leases in both", len(held), 2)
	agent.Cwd, agent.Via = filepath.Join(w.project, "other"), api.ViaCommand
	equal(t, "the room of an agent that strays", w.claim(agent, "g").Lease.Room, w.room().Name)
}
