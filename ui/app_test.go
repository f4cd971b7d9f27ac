package ui

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"math/rand/v2"
	"net"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/client"
	"construct/keymap"
	"construct/term"
	"construct/ui/screen/screentest"
	"construct/ui/state"
)

// The scenarios in internal/dev/e2e run the TUI against the real daemon. These tests are for what they cannot
// arrange: a daemon that has stalled, and fleets and keys made at random.

// fixture is the TUI on an emulated terminal, attached to a daemon that greets it and then reads nothing.
type fixture struct {
	*app
	host   *screentest.Host
	daemon *api.Wire
	ended  chan error
}

func newFixture(t testing.TB, cols, rows int, first api.Update) *fixture {
	t.Helper()
	near, far := net.Pipe()
	d := &fixture{host: screentest.New(t, cols, rows), daemon: api.NewWire(far), ended: make(chan error, 1)}
	go func() {
		if hello, err := d.daemon.ReadHello(); err == nil {
			_ = d.daemon.WriteJSON(api.HelloFrame, hello)
		}
	}()
	c, err := client.Over(t.Context(), func(context.Context) (io.ReadWriteCloser, error) { return near, nil }, false)
	if err != nil {
		t.Fatal(err)
	}
	d.app = newApp(t.Context(), d.host.Screen, c, "")
	go func() {
		d.ended <- d.run()
		close(d.ended)
	}()
	t.Cleanup(func() {
		d.st.Quit(nil)
		_ = c.Close()
		if err := <-d.ended; err != nil && !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
		_ = far.Close()
	})
	d.st.Update(func() { d.receive(first, true) })
	return d
}

func commandNames() (names []string) {
	for _, s := range commandTable() {
		for _, c := range s.commands {
			names = append(names, c.name)
		}
	}
	return names
}

func TestCommandNamesAreUniqueAndTheMenuUsesThem(t *testing.T) {
	names := slices.Sorted(slices.Values(commandNames()))
	if len(slices.Compact(slices.Clone(names))) != len(names) {
		t.Errorf("a name is used twice: %q", names)
	}
	for _, name := range sessionMenu {
		if !slices.Contains(names, name) {
			t.Errorf("the menu has %q, which is no command", name)
		}
	}
}

func TestAStalledDaemonDoesNotStallTheTUI(t *testing.T) {
	d := newFixture(t, 100, 24, fleetOf(agent("one")))
	d.keys(strings.Repeat("x", 40_000))
	d.keys("C-b", "d")
	if err := <-d.ended; !errors.Is(err, errDetached) {
		t.Errorf("it ended with %v", err)
	}
	if err := d.st.Flush(); err == nil || !strings.Contains(err.Error(), "40000 keys") {
		t.Errorf("the keys that were left over are reported as %v", err)
	}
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

func (d *fixture) keys(words ...string) {
	for _, e := range keymap.Typed(words...) {
		d.st.Locked(func() { d.handle(e) })
	}
}

func (d *fixture) look() string {
	d.tview.Draw()
	return d.host.Text()
}

func TestSidebarShowsNestingBadgesAndHosts(t *testing.T) {
	lead, child, native, far := agent("lead"), agent("child"), agent("explore"), agent("box:far")
	lead.ApprovalMode, lead.Unread = api.AlwaysApprove, 2
	child.Parent, child.Worktree = "lead", &api.Worktree{Path: "/trees/x1", Branch: "fix"}
	child.Badges = api.Badges{Added: 12, Removed: 3, Overlap: []string{"a.go"}}
	native.Parent, native.Native = "child", true
	far.Title, far.Host, far.Group, far.Contested = "far", "box", "ops", []string{"b.go"}
	u := fleetOf(lead, child, native, far)
	u.Hosts = &[]api.Host{{Name: "box", Problem: "timed out"}}
	d := newFixture(t, 120, 20, u)
	d.keys("C-b", "s", "End", "Space", "Escape") // unfolds the other project
	var got []string
	for line := range strings.Lines(d.look()) {
		if end := strings.IndexAny(line, "│┌"); end > 0 && strings.TrimSpace(line[:end]) != "" {
			got = append(got, strings.TrimRight(line[:end], " "))
		}
	}
	want := []string{
		" shop                          3",
		"▎○ lead                      now",
		"▎  claude · shop            » @2",
		" └ ○ child                   now",
		"     claude · fix      ≠1 +12 -3",
		"   └ ○ explore               now",
		"       (native) claude",
		" ▾ shop@box                    1",
		"  ▾ ops                        1",
		" ○ far                       now",
		"   claude@box · shop          ⊘1",
		" ✗ box                      down",
		" shop", // the status line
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
	one.Context = harness.Context{
		Used: 50_000, Window: 200_000, Parts: []harness.ContextPart{{Name: "tools", Tokens: 12_000, Estimated: true}},
	}
	d := newFixture(t, 120, 24, fleetOf(one, two))
	status := strings.Split(d.look(), "\n")[22]
	if want := "manual  opus  ctx ━━──── 25%  ↑42k ↓900  $0.50  │ 2 sessions · $2.50"; !strings.HasSuffix(status, want) {
		t.Fatalf("the status line is %q, want it to end in %q", status, want)
	}
	before, _, _ := strings.Cut(status, "25%")
	for x, shown := range map[int]bool{term.Width(before): true, 0: false} {
		d.st.Locked(func() {
			d.handle(keymap.Event{Kind: keymap.MouseEvent, Mouse: keymap.Mouse{X: x, Y: 22, Action: keymap.Motion}})
		})
		if screen := d.look(); strings.Contains(screen, "~12k") != shown || strings.Contains(screen, "50k of 200k") != shown {
			t.Errorf("with the pointer in column %d:\n%s", x, screen)
		}
	}
}

const hostile = "[red]\x1b]2;owned\a\u202e日本\n\xff"

func randomUpdate(random *rand.Rand) api.Update {
	var sessions []api.Session
	queue := []api.Approval{}
	for _, n := range random.Perm(12)[:random.IntN(12)] {
		s, sometimes := agent(fmt.Sprint(n)), func() bool { return random.IntN(4) == 0 }
		s.Title, s.Detail, s.Model, s.Cwd = strings.Repeat(hostile, random.IntN(5)), hostile, hostile, hostile
		s.State, s.Parent, s.Group = harness.States[random.IntN(len(harness.States))], fmt.Sprint(
			random.IntN(12)), []string{"", "g", hostile}[random.IntN(3)]
		s.Pinned, s.Archived, s.Native, s.Unseen = sometimes(), sometimes(), sometimes(), sometimes()
		s.Context = harness.Context{
			Used: random.Int64N(9) - 2, Window: random.Int64N(5) - 1,
			Parts: []harness.ContextPart{{Name: hostile, Tokens: 7}},
		}
		if sometimes() {
			s.ApprovalMode, s.Worktree = api.AutoReview, &api.Worktree{Branch: hostile}
			queue = append(
				queue,
				api.Approval{
					ID: s.ID, Session: s.ID, Tool: hostile, Summary: s.Title, Input: json.RawMessage(`{"a":"\u202e"}`),
					InPane: sometimes(),
				},
			)
		}
		sessions = append(sessions, s)
	}
	u := fleetOf(sessions...)
	u.Approvals, u.Hosts = &queue, &[]api.Host{{Name: hostile, Problem: hostile}}
	return u
}

// BenchmarkDraw draws the whole of a large screen, with the most sessions that a daemon takes.
func BenchmarkDraw(b *testing.B) {
	var sessions []api.Session
	for n := range api.MaxLiveSessions {
		sessions = append(sessions, agent(fmt.Sprint("session ", n)))
	}
	d := newFixture(b, 200, 50, fleetOf(sessions...))
	b.ReportAllocs()
	for b.Loop() {
		d.tview.Draw()
	}
}

func TestNothingThatAUserOrAnAgentDoesBreaksTheTUI(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	d := newFixture(t, 100, 30, randomUpdate(random))
	commands := commandNames()
	keys := keymap.Typed(
		strings.Fields("Enter Tab BTab Escape Up Down Left Right Space PageDown Home End BSpace y n r v g j / ] [ . %")...)
	files := []api.Widget{
		{ID: hostile, Source: "# " + hostile + "\n[a](agentd:action/a?key=g) [b](agentd:action/b)"},
		{ID: "ask", Source: "---\nplacement: inline\n---\n[a](agentd:action/a)"}, {ID: "big", Problem: hostile},
	}
	var page bytes.Buffer
	if err := png.Encode(&page, image.NewGray(image.Rect(0, 0, 320, 200))); err != nil {
		t.Fatal(err)
	}
	for range 4000 {
		if random.IntN(40) == 0 {
			d.host.Resize(1+random.IntN([]int{12, 130}[random.IntN(2)]), 1+random.IntN([]int{8, 40}[random.IntN(2)]))
		}
		d.st.Update(func() {
			cols, rows := d.canvas.Screen.Size()
			d.st.Focus = state.Focus{ // without the holds, which only the daemon's answer would release
				Question: d.st.Question, InApproval: d.st.InApproval, Dialog: d.st.Dialog, Area: d.st.Area,
			}
			for _, s := range d.commands { // a click on a hint, or the palette, can reach detach too
				if i := slices.IndexFunc(s.commands, func(c command) bool { return c.name == "detach" }); i >= 0 {
					s.commands[i].run = func(*app) {}
				}
			}
			switch random.IntN(16) {
			case 0:
				d.receive(randomUpdate(random), false)
			case 1:
				d.currentPanels().SetWidgets(files[random.IntN(len(files)+1):])
			case 2:
				d.signal(
					api.Signal{
						Kind:    []api.SignalKind{api.PreviewSignal, api.ProblemSignal, api.NotifySignal}[random.IntN(3)],
						Session: "3", Title: hostile, Text: hostile, Image: page.Bytes(),
					},
				)
			case 3:
				d.handle(keymap.Event{Kind: keymap.PasteEvent, Text: hostile})
			case 4, 5, 6, 7:
				m := keymap.Mouse{
					X: random.IntN(cols + 1), Y: random.IntN(rows + 1), Button: keymap.Button(random.IntN(6)),
					Action: keymap.Action(random.IntN(4)),
				}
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

func TestAFloodOfKeysWaitsForTheDaemonAndArrivesWhole(t *testing.T) {
	d := newFixture(t, 100, 24, fleetOf(agent("one")))
	want := strings.Repeat("0123456789", state.MaxQueuedInput/10+100)
	d.host.Type(want)
	// The daemon begins to read only when more has been typed than the queue holds.
	for typed := 0; typed < state.MaxQueuedInput-10; runtime.Gosched() {
		d.st.Locked(func() { typed = d.st.Typed })
	}
	var got strings.Builder
	for got.Len() < len(want) {
		kind, body, err := d.daemon.Read()
		if err != nil {
			t.Fatal(err)
		}
		var e keymap.Event
		var call api.Message
		if kind == api.InputFrame {
			_, err = api.ReadBinary(body, &e)
			got.WriteString(e.Key.Text)
		} else if json.Unmarshal(body, &call) == nil && call.Op == api.SetView.Name {
			err = d.daemon.WriteJSON(api.ReplyFrame, api.Message{ID: call.ID, Body: json.RawMessage("{}")})
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if got.String() != want {
		t.Error("the keys arrived out of order")
	}
}

func TestUnnamedShellsInOneRowEachAreToldApart(t *testing.T) {
	var shells []api.Session
	for _, id := range strings.Fields("a b c d e f g h i j k l") {
		s := agent(id)
		s.Title, s.Harness = "shell", "shell"
		shells = append(shells, s)
	}
	shells[2].Cwd, shells[2].InWorktree, shells[2].Branch = "/trees/x1", "/trees/x1", "construct/cart"
	d := newFixture(t, 80, 24, fleetOf(shells...))
	d.st.Locked(func() {
		d.st.Show("b", api.NewTab)
		d.st.Show("c", api.ToRight)
	})
	screen := strings.Join(strings.Fields(d.look()), " ")
	for _, row := range []string{"○ shop shell 1 ", "○ shop shell 2.1 ", "○ cart shell 2.2 "} {
		if !strings.Contains(screen, row) {
			t.Errorf("no row reads %q:\n%s", row, d.look())
		}
	}
}
