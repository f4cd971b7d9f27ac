package ui

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/client"
	"construct/keymap"
	"construct/term"
	"construct/ui/screen/screentest"
)

// The scenarios in internal/dev/e2e run the TUI against the real daemon. These tests are for what they cannot
// arrange: exact times, a daemon that has stalled, and fleets and keys made at random.

// desk is the TUI on an emulated terminal, attached to a daemon that greets it and then reads nothing.
type desk struct {
	*app
	host  *screentest.Host
	ended chan error
}

func newDesk(t testing.TB, cols, rows int, first api.Update) *desk {
	t.Helper()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil || syscall.SetNonblock(pair[0], true) != nil {
		t.Fatal("no socket pair: ", err)
	}
	near, far := os.NewFile(uintptr(pair[0]), "client"), os.NewFile(uintptr(pair[1]), "daemon")
	go func() {
		wire := api.NewWire(far)
		if hello, err := wire.ReadHello(); err == nil {
			_ = wire.WriteJSON(api.HelloFrame, hello)
		}
	}()
	c, err := client.Over(t.Context(), func(context.Context) (io.ReadWriteCloser, error) { return near, nil }, false)
	if err != nil {
		t.Fatal(err)
	}
	d := &desk{host: screentest.New(t, cols, rows), ended: make(chan error, 1)}
	d.app = newApp(t.Context(), d.host.Screen, c, "")
	go func() {
		d.ended <- d.run()
		close(d.ended)
	}()
	t.Cleanup(func() {
		d.quit(nil)
		_ = c.Close()
		if err := <-d.ended; err != nil && !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
		_ = far.Close()
	})
	d.update(func() { d.link.receive(first, true) })
	return d
}

func fleetOf(sessions ...api.Session) api.Update {
	var order []string
	for _, s := range sessions {
		order = append(order, s.ID)
	}
	return api.Update{Sessions: sessions, Order: &order}
}

func agent(id string) api.Session {
	return api.Session{ID: id, Title: id, Harness: "claude", State: harness.Idle, Cwd: "/src/shop", StateSince: time.Now()}
}

func (d *desk) keys(words ...string) {
	for _, e := range keymap.Typed(words...) {
		d.locked(func() { d.handle(e) })
	}
}

func (d *desk) queue(ids ...string) {
	queue := []api.Approval{}
	for _, id := range ids {
		queue = append(queue, api.Approval{ID: id, Session: "one", Tool: "Bash", Summary: "run " + id})
	}
	d.update(func() { d.link.receive(api.Update{Approvals: &queue}, false) })
}

func (d *desk) look() string {
	d.tview.Draw()
	return d.host.Text()
}

func TestEveryNamedCommandDoesSomething(t *testing.T) {
	for _, section := range keymap.Sections {
		for _, named := range section.Commands {
			if c := commandFor(named.Name); c.run == nil && c.onSession == nil && c.onTab == nil {
				t.Errorf("%s has no function", named.Name)
			}
		}
	}
}

func TestARequestThatReplacedAnotherIsGuardedFor300Milliseconds(t *testing.T) {
	d := newDesk(t, 100, 24, fleetOf(agent("one")))
	d.queue("first", "second")
	d.look()
	d.locked(func() {
		if d.approvals.tooNew(d.approvals.drawnAt) {
			t.Error("the first request replaced none, and is guarded")
		}
	})
	d.keys("C-b", "a")
	d.queue("second")
	d.look()
	d.locked(func() {
		if q := &d.approvals; !q.tooNew(q.drawnAt.Add(299*time.Millisecond)) || q.tooNew(q.drawnAt.Add(300*time.Millisecond)) {
			t.Error("the second request is not guarded for 300 ms from when it was drawn")
		}
	})
	d.queue()
	d.queue("third")
	d.look()
	d.locked(func() {
		if q := &d.approvals; q.focused || !q.tooNew(q.emptied.Add(299*time.Millisecond)) || q.tooNew(q.emptied.Add(300*time.Millisecond)) {
			t.Error("a click meant for the request that has gone could answer the third")
		}
	})
}

func TestAStalledDaemonDoesNotStallTheTUI(t *testing.T) {
	d := newDesk(t, 100, 24, fleetOf(agent("one")))
	d.keys(strings.Repeat("x", 2*outboxSize))
	if screen := d.look(); !strings.Contains(screen, "the daemon is not reading") {
		t.Errorf("lost keys went unremarked:\n%s", screen)
	}
	d.keys("C-b", "d")
	if err := <-d.ended; !errors.Is(err, errDetached) {
		t.Errorf("it ended with %v", err)
	}
}

func TestSidebarShowsNestingBadgesAndHosts(t *testing.T) {
	lead, child, native, far := agent("lead"), agent("child"), agent("explore"), agent("box:far")
	lead.ApprovalMode, lead.Unread = api.AlwaysApprove, 2
	child.Parent, child.Worktree = "lead", &api.Worktree{Branch: "fix"}
	child.Badges = api.Badges{Added: 12, Removed: 3, Overlap: []string{"a.go"}}
	native.Parent, native.Native = "child", true
	far.Title, far.Host, far.Group, far.Contested = "far", "box", "ops", []string{"b.go"}
	u := fleetOf(lead, child, native, far)
	u.Hosts = &[]api.Host{{Name: "box", Problem: "timed out"}}
	d := newDesk(t, 120, 20, u)
	var got []string
	for line := range strings.Lines(d.look()) {
		if end := strings.IndexAny(line, "│┌"); end > 0 && strings.TrimSpace(line[:end]) != "" {
			got = append(got, strings.TrimRight(line[:end], " "))
		}
	}
	want := []string{
		" Sessions                      3",
		"▎○ lead                      now",
		"▎  claude · shop            » @2",
		" └ ○ child                   now",
		"     claude · fix      ≠1 +12 -3",
		"   └ ○ explore               now",
		"       (native) claude",
		" ▾ ops                         1",
		" ○ far                       now",
		"   claude@box · shop          ⊘1",
		" ✗ box                      down",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	d.keys("C-b", "w", "far", "Enter")
	if screen := d.look(); !strings.Contains(screen, "box is out of reach; trying again: timed out") {
		t.Errorf("the pane does not say that its host is down:\n%s", screen)
	}
}

func TestStatusLineAndTheBreakdownOnHover(t *testing.T) {
	one, two := agent("one"), agent("two")
	one.Model, one.GatedBy, one.ApprovalMode = "opus", harness.GatedByConstruct, api.Manual
	one.Usage, two.Usage = harness.Usage{Input: 1000, Cached: 41_000, Output: 900, CostUSD: 0.5}, harness.Usage{CostUSD: 2}
	one.Context = harness.Context{Used: 50_000, Window: 200_000, Parts: []harness.ContextPart{{Name: "tools", Tokens: 12_000, Estimated: true}}}
	d := newDesk(t, 120, 24, fleetOf(one, two))
	status := strings.Split(d.look(), "\n")[22]
	if want := "manual  opus  ctx ━━──── 25%  ↑42k ↓900  $0.50  │ 2 sessions · $2.50"; !strings.HasSuffix(status, want) {
		t.Fatalf("the status line is %q, want it to end in %q", status, want)
	}
	before, _, _ := strings.Cut(status, "25%")
	for x, shown := range map[int]bool{term.Width(before): true, 0: false} {
		d.locked(func() {
			d.handle(keymap.Event{Kind: keymap.MouseEvent, Mouse: keymap.Mouse{X: x, Y: 22, Action: keymap.Motion}})
		})
		if screen := d.look(); strings.Contains(screen, "~12k") != shown || strings.Contains(screen, "50k of 200k") != shown {
			t.Errorf("with the pointer in column %d:\n%s", x, screen)
		}
	}
}

// redOverBlue is a page whose top half is red.
func redOverBlue(t testing.TB) []byte {
	page := image.NewRGBA(image.Rect(0, 0, 320, 200))
	draw.Draw(page, page.Rect, image.NewUniform(color.RGBA{B: 255, A: 255}), image.Point{}, draw.Src)
	draw.Draw(page, image.Rect(0, 0, 320, 100), image.NewUniform(color.RGBA{R: 255, A: 255}), image.Point{}, draw.Src)
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, page); err != nil {
		t.Fatal(err)
	}
	return encoded.Bytes()
}

func TestThumbnail(t *testing.T) {
	rows := halfBlocks(shrink(redOverBlue(t)), 32)
	if len(rows) != 10 || term.LineWidth(rows[0].Spans) != 32 || rows[0].Spans[0].Style.Fg != term.RGB(255, 0, 0) || rows[9].Spans[31].Style.Bg != term.RGB(0, 0, 255) {
		t.Errorf("got %d rows: %v", len(rows), rows)
	}
	if rows := halfBlocks(shrink([]byte("not a picture")), 32); rows != nil {
		t.Errorf("got %v", rows)
	}
}

const hostile = "[red]\x1b]2;owned\a\u202e日本\n\xff"

func randomUpdate(random *rand.Rand) api.Update {
	var sessions []api.Session
	queue := []api.Approval{}
	for _, n := range random.Perm(12)[:random.IntN(12)] {
		s, sometimes := agent(fmt.Sprint(n)), func() bool { return random.IntN(4) == 0 }
		s.Title, s.Detail, s.Model, s.Cwd = strings.Repeat(hostile, random.IntN(5)), hostile, hostile, hostile
		s.State, s.Parent, s.Group = harness.States[random.IntN(len(harness.States))], fmt.Sprint(random.IntN(12)), []string{"", "g", hostile}[random.IntN(3)]
		s.Pinned, s.Archived, s.Native, s.Unseen = sometimes(), sometimes(), sometimes(), sometimes()
		s.Context = harness.Context{Used: random.Int64N(9) - 2, Window: random.Int64N(5) - 1, Parts: []harness.ContextPart{{Name: hostile, Tokens: 7}}}
		if sometimes() {
			s.ApprovalMode, s.Worktree = api.AutoReview, &api.Worktree{Branch: hostile}
			queue = append(queue, api.Approval{ID: s.ID, Session: s.ID, Tool: hostile, Summary: s.Title, Input: json.RawMessage(`{"a":"\u202e"}`), InPane: sometimes()})
		}
		sessions = append(sessions, s)
	}
	u := fleetOf(sessions...)
	u.Approvals, u.Hosts = &queue, &[]api.Host{{Name: hostile, Problem: hostile}}
	return u
}

func TestNothingThatAUserOrAnAgentDoesBreaksTheTUI(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	d := newDesk(t, 100, 30, randomUpdate(random))
	var commands []string
	for _, section := range keymap.Sections {
		for _, c := range section.Commands {
			if c.Name != "detach" {
				commands = append(commands, c.Name)
			}
		}
	}
	keys := keymap.Typed(strings.Fields("Enter Tab BTab Escape Up Down Left Right Space PageDown Home End BSpace y n r v g j / ] [ . %")...)
	files := []api.Widget{{ID: hostile, Source: "# " + hostile + "\n[a](agentd:action/a?key=g) [b](agentd:action/b)"}, {ID: "ask", Source: "---\nplacement: inline\n---\n[a](agentd:action/a)"}, {ID: "big", Problem: hostile}}
	page := redOverBlue(t)
	for range 4000 {
		if random.IntN(40) == 0 {
			d.host.Resize(1+random.IntN([]int{12, 130}[random.IntN(2)]), 1+random.IntN([]int{8, 40}[random.IntN(2)]))
		}
		d.update(func() {
			cols, rows := d.screen.Size()
			switch d.keyboard.holds = 0; random.IntN(16) {
			case 0:
				d.link.receive(randomUpdate(random), false)
			case 1:
				b := d.workspace.board(d.tabs.Focused())
				b.widgets = b.parse(files[random.IntN(len(files)+1):], nil)
			case 2:
				d.signal(api.Signal{Kind: []api.SignalKind{api.PreviewSignal, api.ProblemSignal, api.NotifySignal}[random.IntN(3)], Session: "3", Title: hostile, Text: hostile, Image: page})
			case 3:
				d.handle(keymap.Event{Kind: keymap.PasteEvent, Text: hostile})
			case 4, 5, 6, 7:
				m := keymap.Mouse{X: random.IntN(cols + 1), Y: random.IntN(rows + 1), Button: keymap.Button(random.IntN(6)), Action: keymap.Action(random.IntN(4))}
				d.handle(keymap.Event{Kind: keymap.MouseEvent, Mouse: m})
			case 8, 9, 10:
				d.do(commands[random.IntN(len(commands))])
			default:
				d.handle(keys[random.IntN(len(keys))])
			}
		})
		if random.IntN(3) > 0 {
			d.look()
		}
		if sent := d.host.TakeOutput(); strings.Contains(sent, "\x1b]2;owned") || strings.Contains(sent, "\u202e") {
			t.Fatalf("an agent's controls reached the terminal: %q", sent)
		}
	}
}

// BenchmarkDraw draws the whole of a large screen, with the most sessions that a daemon takes.
func BenchmarkDraw(b *testing.B) {
	var sessions []api.Session
	for n := range api.MaxLiveSessions {
		sessions = append(sessions, agent(fmt.Sprint("session ", n)))
	}
	d := newDesk(b, 200, 50, fleetOf(sessions...))
	b.ReportAllocs()
	for b.Loop() {
		d.tview.Draw()
	}
}

func TestASubagentsPaneIsItsCLIs(t *testing.T) {
	var f fleet
	f.apply(fleetOf(
		agent("cli"), api.Session{ID: "child", Parent: "cli", Native: true}, api.Session{ID: "grandchild", Parent: "child", Native: true},
		api.Session{ID: "ring", Parent: "ring", Native: true},
	), true)
	for session, want := range map[string]string{"cli": "cli", "grandchild": "cli", "ring": "ring", "gone": "gone"} {
		if got := f.withPane(session); got != want {
			t.Errorf("%s is in the pane of %s, want %s", session, got, want)
		}
	}
}
