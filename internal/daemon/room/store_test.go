package room

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"construct/internal/api"
	"construct/internal/sys/proc"
)

// world is a store with a clock and processes that a test controls, and a project folder.
type world struct {
	*Store
	t       *testing.T
	project string
	clock   time.Time
	dead    map[int]bool
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{t: t, project: t.TempDir(), clock: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), dead: map[int]bool{}}
	w.write(".git/HEAD", "ref: refs/heads/main\n")
	w.open(t.TempDir())
	return w
}

func (w *world) open(dir string) (problems []string) {
	w.Store, problems = Open(dir)
	w.now, w.alive = func() time.Time { return w.clock }, func(p proc.Process) bool { return !w.dead[p.PID] }
	return problems
}

func (w *world) restart() {
	w.t.Helper()
	if problems := w.open(w.dir); len(problems) > 0 {
		w.t.Fatal(problems)
	}
}

func (w *world) pass(d time.Duration) { w.clock = w.clock.Add(d) }

func (w *world) write(name, text string) {
	w.t.Helper()
	path := filepath.Join(w.project, name)
	check(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(w.t, os.WriteFile(path, []byte(text), 0o600))
}

// session returns an agent's session that has joined.
func (w *world) session(id string, r ...api.JoinRequest) Caller {
	w.t.Helper()
	c := Caller{RoomCaller: api.RoomCaller{Via: api.ViaTools, Cwd: w.project}, Session: id, Agent: true}
	check(w.t, w.Arrive(c, append(r, api.JoinRequest{})[0]))
	return c
}

func (w *world) user() Caller {
	return Caller{RoomCaller: api.RoomCaller{Via: api.ViaCommand, Cwd: w.project}}
}

func (w *world) post(from Caller, to, body string) api.Posted {
	w.t.Helper()
	posted, err := w.Post(from, api.PostRequest{To: to, Body: body})
	check(w.t, err)
	return posted
}

// read returns the bodies that a caller receives, with spaces between them.
func (w *world) read(c Caller, key string) string {
	w.t.Helper()
	inbox, err := w.Receive(c, api.ReceiveRequest{Key: key})
	check(w.t, err)
	var bodies []string
	for _, m := range inbox.Messages {
		bodies = append(bodies, m.Body)
	}
	return strings.Join(bodies, " ")
}

func (w *world) claim(c Caller, path string) api.Claim {
	w.t.Helper()
	claim, err := w.Claim(c, api.LeaseRequest{Path: path})
	check(w.t, err)
	return claim
}

// room returns the project's room as the user sees it.
func (w *world) room() api.Room {
	w.t.Helper()
	rooms, err := w.Rooms(w.user(), api.WhoRequest{})
	check(w.t, err)
	return rooms[0]
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func refused(t *testing.T, err error, code api.Code, part string) {
	t.Helper()
	if err == nil || api.CodeOf(err) != code || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want a %s error with %q", err, code, part)
	}
}

func TestWhatCannotBeStoredDoesNotHappen(t *testing.T) {
	w := newWorld(t)
	a, b := w.session("a"), w.session("b")
	w.post(a, "b", "kept")
	obstacle := filepath.Join(w.dir, "rooms.json.new", "x")
	check(t, os.MkdirAll(obstacle, 0o700))
	_, err := w.Receive(b, api.ReceiveRequest{})
	refused(t, err, api.Failure, "cannot write")
	_, err = w.Claim(b, api.LeaseRequest{Path: "f"})
	refused(t, err, api.Failure, "cannot write")
	check(t, os.RemoveAll(filepath.Dir(obstacle)))
	equal(t, "the message", w.read(b, ""), "kept")
	equal(t, "another's claim", w.claim(a, "f").Granted, true)
}

func TestANewerStoreIsLeftAsItIs(t *testing.T) {
	w := newWorld(t)
	const newer = `{"version":99}`
	path := filepath.Join(w.dir, "rooms.json")
	check(t, os.WriteFile(path, []byte(newer), 0o600))
	equal(t, "problems", len(w.open(w.dir)), 1)
	_, err := w.Post(w.user(), api.PostRequest{Body: "x"})
	refused(t, err, api.Failure, "newer construct")
	text, _ := os.ReadFile(path)
	equal(t, "the file", string(text), newer)
}

func TestDamagedFilesComeBackFromTheirSpares(t *testing.T) {
	w := newWorld(t)
	b := w.session("b")
	id := w.post(w.user(), "b", "kept").ID
	check(t, os.Truncate(filepath.Join(w.dir, "rooms.json"), 9))
	check(t, os.Truncate(w.messagePath(id), 9))
	equal(t, "problems", len(w.open(w.dir)), 2)
	equal(t, "the message", w.read(b, ""), "kept")
}
