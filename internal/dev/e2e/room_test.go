package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"construct/internal/api"
	"construct/internal/dev/e2e/rig"
	"construct/internal/front/doctor"
)

// theRoom returns the room of the rig's work folder.
func theRoom(r *rig.Rig) api.Room {
	r.T.Helper()
	var who api.WhoRequest
	who.Caller.Cwd, who.Messages = r.Work, 100
	return rig.Call(r, api.ListRooms, who)[0]
}

func awaitRoom(r *rig.Rig, what string, ok func(api.Room) bool) (room api.Room) {
	r.T.Helper()
	rig.Await(r.T, what, func() (bool, string) {
		room = theRoom(r)
		return ok(room), fmt.Sprintf("%+v", room)
	})
	return room
}

func TestSessionsInTwoWorktreesContendForAFile(t *testing.T) {
	t.Parallel()
	r := rigInRepository(t)
	holder, rival := r.Shell("--worktree", "--title", "holder"), r.Shell("--worktree", "--title", "rival")
	r.Must("send", holder, "construct room lease claim '*.go'; echo claimed-$?")
	r.AwaitOutput(holder, "claimed-0")
	r.Must("send", rival, "construct room lease claim main.go || construct room send file:main.go 'may I?'")
	r.AwaitOutput(rival, "holder ("+holder+") holds *.go")
	waiting := func(s api.Session) bool { return s.Unread == 1 && slices.Equal(s.Contested, []string{"*.go"}) }
	r.AwaitSession(holder, "its badges", waiting)
	watch := r.Open(120, 30, "room", "watch")
	watch.Await("may I?")

	r.CrashDaemon()
	r.AwaitSession(holder, "its badges again", waiting)
	r.Must("send", holder, "construct room recv; construct room recv")
	if output := r.AwaitOutput(holder, "no message is waiting"); strings.Count(output, "may I?") != 1 {
		t.Errorf("the holder saw\n%s", output)
	}
	r.Must("kill", holder)
	if leases := rig.JSON[[]api.Lease](r, "room", "lease", "list", "--json"); len(leases) != 0 {
		t.Errorf("a dead session holds %+v", leases)
	}
	watch.AwaitGone("*.go")
	r.AwaitSession(rival, "no contest", func(s api.Session) bool { return len(s.Contested) == 0 })
}

func TestASessionIsInTheRoomsThatItNames(t *testing.T) {
	t.Parallel()
	r := rigInRepository(t)
	r.Write(".construct/shared-rooms", "from-file\n")
	found := r.NewSession("--autonomy", "1", "--env", "CONSTRUCT_ROOM_SHARED=from-env", "--also", "extra", "exec", "cat")
	named := r.NewSession("--room", "solo", "exec", "cat")
	r.Shell()
	members := map[string]string{}
	for _, room := range rig.JSON[[]api.Room](r, "room", "who", "--all", "--json") {
		for _, m := range room.Members {
			members[m.ID] = fmt.Sprint(m.Autonomy, m.Rooms)
		}
	}
	want := map[string]string{found: "1 [" + theRoom(r).Name + " shared:from-env shared:from-file shared:extra]", named: "0 [shared:solo]"}
	if fmt.Sprint(members) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", members, want)
	}
	r.Refused(1, "no member", "room", "send", named, "from another room")
	r.Must("room", "send", "--room", "solo", named, "hello")
	r.AwaitSession(named, "unread", func(s api.Session) bool { return s.Unread == 1 })
}

func TestOneOfFiftyProcessesGetsTheLease(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Must("daemon", "start")
	var claims []func() rig.Result
	for i := range 50 {
		claims = append(claims, r.Start(r.Command("room", "--as", fmt.Sprint("job", i), "lease", "claim", "f")))
	}
	var refusals []string
	for _, wait := range claims {
		if result := wait(); result.Code != 0 {
			refusals = append(refusals, result.Stderr)
		}
	}
	winner := theRoom(r).Leases[0].Holder
	if len(refusals) != 49 || slices.ContainsFunc(refusals, func(said string) bool { return !strings.Contains(said, winner) }) {
		t.Errorf("%s won, and the refusals are %q", winner, refusals)
	}
}

func TestRoomToolsBetweenTwoOutsideAgents(t *testing.T) {
	t.Parallel()
	r := rigInRepository(t)
	a, b, file := connectTools(r), connectTools(r), toolArgs{"path": "main.go"}
	a.must("room_join", toolArgs{"label": "ann", "tags": []string{"review"}})
	b.must("room_join", toolArgs{"label": "bo"})
	a.must("note_read", file)
	b.must("lease_claim", toolArgs{"path": ".", "ttl_s": 60, "mode": "shared"}, `"granted":true`)
	a.must("lease_check", file, `"free":false`)
	a.must("lease_claim", file, `"granted":false`, `"holder_label":"bo"`)
	b.must("lease_renew", toolArgs{"ttl_s": 90}, `"ttl_s":90`)
	r.Write("main.go", "changed\n")
	b.must("lease_release", nil, `"path":"**"`)
	a.must("lease_list", nil, "[]")
	a.must("drift_check", file, `"changed":true`, `"holder_label":"bo"`)

	largest := strings.Repeat("x", api.MaxRoomMessage)
	b.must("msg_send", toolArgs{"to": "tag:review", "body": largest}, `"recipients":1`)
	b.refused("msg_send", toolArgs{"to": "nobody", "body": "x"}, "ann")
	a.must("msg_unread", nil, `{"unread":1}`)
	a.must("msg_recv", nil, largest)
	a.must("msg_recv", nil, `"messages":[]`)
	a.must("msg_send", toolArgs{"reply_to": 1, "body": "thanks"}, `"recipients":1`)
	a.must("room_history", toolArgs{"limit": 1}, `"to_label":"bo"`)
	a.must("room_set_autonomy_cap", toolArgs{"cap": 1}, `"autonomy_cap":1`)
	a.must("room_leave", nil)
	if who := b.must("room_who", nil, `"label":"bo"`); strings.Contains(who, "ann") {
		t.Errorf("ann is still in %s", who)
	}
}

func TestTheHookNeverTroublesItsAgent(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	silent := func(result rig.Result) {
		t.Helper()
		if result.Code != 0 || result.Stdout != "" {
			t.Errorf("got %+v", result)
		}
	}
	silent(r.Feed("{}", "hook", "--event", "Stop"))
	r.Setenv("CONSTRUCT_NO_AUTOSTART", "1")
	silent(r.Feed("{}", "hook", "--event", "SessionStart"))
	if _, err := os.Stat(r.Dirs.Socket()); err == nil {
		t.Error("the hook started a daemon")
	}
	r.Must("daemon", "start")
	for _, input := range []string{"", "\x00\xff", "[]", `{"session_id":7,"cwd":"relative"}`, `{"cwd":"/gone"`} {
		silent(r.Feed(input, "hook", "--event", "Stop"))
	}
	for _, args := range [][]string{{}, {"--event", "Nonesuch"}, {"--event"}, {"--nonesuch"}, {"--event", "Stop", "--autonomy", "9", "word"}} {
		silent(r.Feed("{}", append([]string{"hook"}, args...)...))
	}
	neverClosed, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	defer neverClosed.Close()
	hook := r.Command("hook", "--event", "Stop")
	hook.Stdin = neverClosed
	silent(r.Start(hook)())

	daemon := r.Status().PID
	if err := syscall.Kill(daemon, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Kill(daemon, syscall.SIGCONT) }()
	silent(r.Feed("{}", "hook", "--event", "Stop"))
}

func TestAnOutsideAgentThatDiesLosesItsLease(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	script := r.Program(r.Write("job.sh", "#!/bin/sh\n\"$1\" room lease claim f\nread line\n"), rig.Binary())
	stdin, err := script.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	r.Must("daemon", "start")
	wait := r.Start(script)
	awaitRoom(r, "the lease", func(room api.Room) bool { return len(room.Leases) == 1 })
	_ = stdin.Close()
	wait()
	r.Must("room", "lease", "check", "f")
}

// documentedSettings returns the block in a language from docs/rooms.md, so that what is tested is what users copy.
func documentedSettings(t *testing.T, language string) string {
	t.Helper()
	page, err := os.ReadFile("../../../docs/rooms.md")
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(page), "```"+language+"\n")
	block, _, _ := strings.Cut(rest, "```")
	return block
}

func TestDoctorSaysWhatIsWiredAndWhichLeaseRunsOut(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Write(r.Home+"/.claude/settings.json", documentedSettings(t, "json"))
	r.Write(r.Home+"/.codex/config.toml", documentedSettings(t, "toml"))
	r.Write(r.Home+"/.hermes/config.yaml", documentedSettings(t, "yaml"))
	report := func() string {
		var lines []string
		for _, f := range rig.JSON[[]doctor.Finding](r, "doctor", "--json") {
			lines = append(lines, fmt.Sprint(f.Check, " ", f.Status, " ", f.Message))
		}
		return strings.Join(lines, "\n")
	}
	r.Must("room", "--as", "job", "lease", "claim", "fresh")
	got := report()
	for _, want := range []string{"rooms: claude warning wired in part; it lacks the server", "rooms: codex ok", "rooms: hermes ok"} {
		if !strings.Contains(got, want) || strings.Contains(got, "lease on") {
			t.Fatalf("no %q, or a lease, in\n%s", want, got)
		}
	}
	rig.Await(t, "a warning", func() (bool, string) {
		leases := theRoom(r).Leases
		switch i := slices.IndexFunc(leases, func(l api.Lease) bool { return l.Path == "stale" }); {
		case i < 0:
			r.Must("room", "--as", "job", "lease", "claim", "stale", "--ttl", "4s")
		case time.Until(leases[i].ExpiresAt) <= 2*time.Second: // a slow doctor that started sooner could miss the last quarter each time
			got = report()
		}
		return strings.Contains(got, "lease warning job's lease on stale"), got
	})
}
