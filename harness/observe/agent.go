package observe

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"construct/harness"
)

// The pane and the transcript are looked at often just after either changed, and less often as they stay the same.
const (
	quickestLook = 50 * time.Millisecond
	slowestLook  = 5 * time.Second
)

// Agent follows one running agent. It is a harness.Observer; its other methods are for a Dialect's Hook.
type Agent struct {
	dialect Dialect
	plain   bool // it is sent lines, which do not wait for a turn to end
	watch   harness.Watch
	pane    harness.Pane
	ctx     context.Context
	cancel  context.CancelFunc
	wake    chan struct{}
	latest  atomic.Pointer[snapshot]
	typing  typing
	sending sync.Mutex // held while a prompt is being typed

	mu           sync.Mutex // guards all below
	mem          memory
	remembered   []byte
	rules        *liveRules
	screen       screen
	status       status
	box          inputBox
	shows        harness.State // what the pane alone says
	showsSince   time.Time
	active       time.Time // when the pane or the transcript last changed
	draft        draft
	keys         keyRule   // as last read
	heldTerminal bool      // it has had bracketed paste on
	gauged       time.Time // when Gauge was last called
	own          *transcript
	turn         turn
	children     map[string]*child
	search       search
	title        string
	gate         harness.Gate // as last reported
	asks         []*hookAsk
	calls        []harness.Request // recorded tool calls that have no result yet
	dialog       *dialog
	sighting     sighting
	notices      []string  // still to be stored
	settled      time.Time // when the last request that the queue could answer left it
}

// memory is what must outlive a daemon crash.
type memory struct {
	Began   time.Time `json:"began"` // when this process was first followed
	Since   time.Time `json:"since"` // earlier records were inherited, by a fork or a resume
	Ready   bool      `json:"ready,omitempty"`
	Outcome string    `json:"outcome,omitempty"` // of the last turn
	Depth   int       `json:"depth,omitempty"`   // how many processes lie between a hook and the session's child

	ID     string `json:"id,omitempty"`
	Path   string `json:"path,omitempty"`
	Offset int64  `json:"offset,omitempty"` // where in Path the last turn ended
	// Unrecorded says that a turn is open of which the transcript has nothing.
	Unrecorded bool             `json:"unrecorded,omitempty"`
	Children   map[string]Child `json:"children,omitempty"`
	Context    harness.Context  `json:"context,omitzero"`
	Cost       *float64         `json:"cost,omitempty"`

	// Draft is the text in the input box if the cursor is before it, where it looks like a placeholder.
	Draft string `json:"draft,omitempty"`
	// Unsent says that text was typed and not entered, for an agent whose input box cannot be read.
	Unsent bool `json:"unsent,omitempty"`

	Expected       []harness.Request `json:"expected,omitempty"`
	Plan           []harness.Request `json:"plan,omitempty"`         // at most one, which the last turn ended with
	TouchedForm    string            `json:"touched_form,omitempty"` // the call whose form has had keys
	DialogKey      string            `json:"dialog_key,omitempty"`
	DialogIdentity string            `json:"dialog_identity,omitempty"`
}

// snapshot is the outcome of the last step, which can be read without waiting for the next.
type snapshot struct {
	readings []harness.Reading
	hold     string
	text     string // of the screen
	submit   keys
}

// Observe starts to follow a program that speaks this dialect.
func (d Dialect) Observe(w harness.Watch, pane harness.Pane) harness.Observer {
	return start(&Agent{dialect: d, watch: w, pane: pane, rules: newLiveRules(w.Spec.ConfigDir, d.ID, d.ID)})
}

// Plain follows a program that no adapter knows, by OSC 7501 and the user's rules for id.
func Plain(w harness.Watch, pane harness.Pane, id string) harness.Observer {
	return start(&Agent{plain: true, watch: w, pane: pane, rules: newLiveRules(w.Spec.ConfigDir, id)})
}

func start(a *Agent) *Agent {
	w := a.watch
	a.wake, a.children = make(chan struct{}, 1), map[string]*child{}
	a.ctx, a.cancel = context.WithCancel(context.Background())
	a.latest.Store(&snapshot{readings: []harness.Reading{{Signal: "start"}}})
	if json.Unmarshal(w.Memory, &a.mem) != nil || a.mem.Began.IsZero() {
		a.mem = memory{Began: time.Now(), Since: firstLaunch(w.Spec), ID: w.ID}
		if w.ByHand {
			a.mem.Began = a.mem.Began.Add(-noticeTime)
			a.mem.Since = a.mem.Began
		}
		a.notices = a.dialect.notices(w)
	}
	a.draft.present, a.draft.last, a.typing.unsent = a.mem.Draft != "", a.mem.Draft, a.mem.Unsent
	a.readKeys()
	a.turn = turn{open: a.mem.Unrecorded, worked: true}
	a.search.entered = a.mem.Began // the command line may have held a prompt
	a.active = time.Now()
	for id, c := range a.mem.Children {
		a.children[id] = &child{Child: c}
	}
	go a.run()
	return a
}

func (a *Agent) run() {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-a.ctx.Done():
			return
		case <-a.wake:
		case <-timer.C:
		}
		a.locked(func() {
			a.step()
			timer.Reset(min(max(time.Since(a.active)/8, quickestLook), slowestLook))
		})
	}
}

// locked runs fn under the lock, unless the observer is closed, and stores what it changed.
func (a *Agent) locked(fn func()) {
	defer a.recoverPanic()
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ctx.Err() != nil {
		return
	}
	fn()
	if data, err := json.Marshal(a.mem); err == nil && !bytes.Equal(data, a.remembered) {
		a.remembered = data
		a.pane.Remember(data)
	}
}

// recoverPanic keeps a fault in following one agent from ending the daemon.
func (a *Agent) recoverPanic() {
	if p := recover(); p != nil {
		slog.Error("following an agent", "session", a.watch.Spec.SessionID, "panic", p, "stack", string(debug.Stack()))
	}
}

// step looks at everything once.
func (a *Agent) step() {
	a.rules.refresh()
	a.announce()
	a.look()
	a.resume()
	readings := a.paneReadings()
	if state := readings[0].State; state != a.shows {
		a.shows, a.showsSince = state, time.Now()
	}
	settled := a.shows == harness.Idle && (a.plain || time.Since(a.showsSince) >= settleTime)
	a.mem.Ready = a.mem.Ready || a.turn.open || settled && !a.loading()
	a.readTranscripts()
	a.followTurn()
	a.followAsks()
	a.followDialog(readings[0])
	a.followDraft()
	a.followGate()
	a.publish(a.judge(readings))
}

// look reads the pane.
func (a *Agent) look() {
	view := a.pane.View()
	// A pane keeps the last screen of the process before. An agent asks for pastes once it reads its own.
	reused := a.watch.ByHand || harness.Env(a.watch.Spec.Env).Get("CONSTRUCT_RESUME") != ""
	if reused && !a.mem.Ready && !view.BracketedPaste && a.rules.Input != nil {
		view.Lines = nil
	}
	s := newScreen(view)
	if s.text != a.screen.text || s.Title != a.screen.Title || !slices.Equal(s.Status, a.screen.Status) {
		a.active = time.Now()
	}
	a.screen, a.status, a.box = s, ownStatus(s.Status), s.inputBox(a.rules.Input)
}

func (a *Agent) publish(readings []harness.Reading) {
	if a.rules.err != nil {
		readings = append(readings, harness.Reading{
			State: harness.Unknown, Signal: "your rules", Seen: a.rules.err.Error(),
		})
	}
	now := &snapshot{readings, a.hold(), a.screen.text, a.keys.Submit}
	was := a.latest.Swap(now)
	if r, old := readings[0], was.readings[0]; r.State != old.State || r.Detail != old.Detail || r.Signal != old.Signal {
		a.pane.Report(r)
	}
}

// Spec returns how the agent was started.
func (a *Agent) Spec() harness.Spec { return a.watch.Spec }

// Rules returns what applies the user's rules to a call. Requests go through Ask instead.
func (a *Agent) Rules() harness.Asker { return a.pane }

// Changed implements harness.Observer.
func (a *Agent) Changed() {
	select {
	case a.wake <- struct{}{}:
	default:
	}
}

// Readings implements harness.Observer.
func (a *Agent) Readings() []harness.Reading {
	readings := slices.Clone(a.latest.Load().readings)
	if readings[0].State == "" {
		readings[0].State = harness.Starting
	}
	return readings
}

// Hook implements harness.Observer.
func (a *Agent) Hook(ctx context.Context, call harness.HookCall) ([]byte, error) {
	if a.dialect.Hook == nil {
		return nil, nil
	}
	defer a.Changed()
	out, err := a.dialect.Hook(ctx, a, call)
	if err != nil {
		return nil, fmt.Errorf("%s hook %s: %w", a.dialect.ID, call.Event, err)
	}
	return out, nil
}

// Nested reports whether a hook was run by another copy of the CLI, which the agent started, and so says
// nothing about this conversation. The agent's own hooks come first, and differ by no more than a shell.
func (a *Agent) Nested(call harness.HookCall) (nested bool) {
	a.locked(func() {
		if a.mem.Depth == 0 {
			a.mem.Depth = len(call.Callers)
		}
		nested = len(call.Callers) > a.mem.Depth+1
	})
	return nested
}

// Close implements harness.Observer.
func (a *Agent) Close(exited bool) {
	defer a.cancel()
	a.locked(func() {
		if exited {
			a.readTranscripts()
			a.storeEnd()
			a.endChildren()
			a.closeDialog("")
			if a.turn.open && (a.turn.answered || a.turn.failure != "") {
				a.endTurn()
			}
		}
		a.release()
		a.cancel()
	})
}
