package session

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"sync"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/config"
	"construct/internal/daemon/access"
	"construct/internal/daemon/feed"
	"construct/internal/daemon/problem"
	"construct/internal/sys/keeper"
	"construct/internal/sys/paths"
	"construct/internal/sys/proc"
)

// fakeKeeper starts nothing. Its children have a pid that no process can have.
type fakeKeeper struct {
	exits chan keeper.Exit
	envs  sync.Map
}

const noPID = math.MaxInt32

func (*fakeKeeper) PID() int                    { return noPID - 1 }
func (*fakeKeeper) Failures() int               { return 0 }
func (*fakeKeeper) Children() []keeper.Child    { return nil }
func (k *fakeKeeper) Exits() <-chan keeper.Exit { return k.exits }
func (*fakeKeeper) Release(string)              {}
func (*fakeKeeper) Forget(string)               {}

func (k *fakeKeeper) Spawn(s keeper.Spec) (keeper.Child, error) {
	k.envs.Store(s.ID, s.Env)
	return keeper.Child{ID: s.ID, Process: proc.Process{PID: noPID}}, nil
}

func (k *fakeKeeper) Env(id string) ([]string, error) {
	if env, ok := k.envs.Load(id); ok {
		return env.([]string), nil
	}
	return nil, errors.New("not started")
}

// idlePeers are an empty approval queue and no clients.
type idlePeers struct{ Approvals }

func (idlePeers) Load(string, json.RawMessage) bool { return false }
func (idlePeers) WithdrawAll(string)                {}
func (idlePeers) Forget(string)                     {}
func (idlePeers) Visible(string) bool               { return false }
func (idlePeers) Notify(api.Session, string)        {}
func (idlePeers) SignalAll(api.Signal)              {}
func (idlePeers) SignalShowing(api.Signal)          {}

type fixture struct {
	*Service
	t      *testing.T
	keeper *fakeKeeper
	close  func()
}

// load returns a service that has read a home's sessions and started none.
func load(t *testing.T, home string) fixture {
	t.Helper()
	dirs, k := paths.Under(home), &fakeKeeper{exits: make(chan keeper.Exit)}
	ctx, cancel := context.WithCancel(t.Context())
	f := New(ctx, Options{Dirs: dirs, Config: config.NewLive(dirs), Feed: new(feed.Feed), Problems: new(problem.List), Keeper: k})
	must(t, dirs.Make())
	must(t, f.Load(Peers{Approvals: idlePeers{}, Clients: idlePeers{}, Prompts: idlePeers{}, Budgets: idlePeers{}}))
	go f.collectExits()
	closeOnce := sync.OnceFunc(func() {
		cancel()
		close(k.exits)
		f.Close(Restarting)
	})
	t.Cleanup(closeOnce)
	return fixture{f, t, k, closeOnce}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// agent makes a headless agent, whose runner the test plays.
func (f fixture) agent(env ...string) (id string) {
	f.t.Helper()
	s, err := f.Create(f.t.Context(), access.Caller{}, api.CreateRequest{
		Harness: "smith", Cwd: f.Dirs.Data, Inherit: append(env, "ANTHROPIC_API_KEY=dummy"),
	})
	must(f.t, err)
	f.orders(s.ID)
	return s.ID
}

// orders returns what the session's runner is told now.
func (f fixture) orders(id string) (orders api.Orders) {
	enough := errors.New("enough")
	err := f.Orders(f.t.Context(), access.Caller{Session: id}, api.None{}, func(o api.Orders) error {
		orders = o
		return enough
	})
	if !errors.Is(err, enough) {
		f.t.Fatal(err)
	}
	return orders
}

func (f fixture) send(ctx context.Context, id, text string) (api.Sent, error) {
	return f.Send(ctx, access.Caller{}, api.SendRequest{Target: api.Target{Session: id}, Text: text})
}

func (f fixture) emitEvents(id string, events ...harness.Event) {
	f.t.Helper()
	var report api.Report
	for _, e := range events {
		report.Records = append(report.Records, harness.Record{Event: e})
	}
	must(f.t, f.Report(access.Caller{Session: id}, report))
}

func (f fixture) turn(id string, end harness.Event) {
	f.t.Helper()
	end.Type = harness.TurnEnded
	f.emitEvents(id, harness.Event{Type: harness.TurnStarted}, harness.Spent(harness.Usage{Input: 1}), end)
}

func (f fixture) exit(id string) {
	f.t.Helper()
	f.keeper.exits <- keeper.Exit{ID: id, PID: noPID}
	_, err := f.Wait(f.t.Context(), access.Caller{}, api.WaitRequest{Target: api.Target{Session: id}, For: []harness.State{harness.Done}})
	must(f.t, err)
}

func (idlePeers) BeforePrompt(_, prompt string) (string, func()) { return prompt, func() {} }

func (idlePeers) Record() {}

func (idlePeers) Admit(bool, []api.Budget) error { return nil }
func (idlePeers) CheckPrice(string) error        { return nil }
