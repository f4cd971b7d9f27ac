package stdio

import (
	"context"
	"sync"
	"sync/atomic"

	"construct/harness"
)

// Thread is a Host that follows one conversation through any number of programs.
type Thread struct {
	harness.Host
	asks atomic.Int32

	mu      sync.Mutex
	spec    harness.Spec
	told    string
	model   string
	noticed map[string]bool
	calls   map[string]bool // that have no result yet
}

// NewThread starts to follow the conversation that spec describes.
func NewThread(spec harness.Spec, host harness.Host) *Thread {
	return &Thread{Host: host, spec: spec, calls: map[string]bool{}, noticed: map[string]bool{}}
}

// Spec returns how to start the next program, so that it continues the conversation.
func (t *Thread) Spec() harness.Spec {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.spec
}

// Identify implements harness.Host. CLIs repeat the id, so it passes on only a new one.
func (t *Thread) Identify(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if id != "" && id != t.told {
		t.told, t.spec.Resume, t.spec.Fork = id, id, false
		t.Host.Identify(id)
	}
}

// Emit implements harness.Host. It leaves out reports that say nothing new.
func (t *Thread) Emit(events ...harness.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, e := range events {
		switch e.Type {
		case harness.ToolUse:
			t.calls[e.ID] = true
		case harness.ToolResult:
			delete(t.calls, e.ID)
		case harness.Notice: // each program that is started gives them again
			if t.noticed[e.Message] {
				continue
			}
			t.noticed[e.Message] = true
		case harness.ModelReported:
			if e.Model == "" || e.Model == t.model {
				continue
			}
			t.model = e.Model
		case harness.UsageReported:
			if *e.Usage == (harness.Usage{}) {
				continue
			}
		case harness.ContextReported:
			if e.Context.Used == 0 {
				continue
			}
		}
		t.Host.Emit(e)
	}
}

// Ask implements harness.Host.
func (t *Thread) Ask(ctx context.Context, r harness.Request) (harness.Decision, error) {
	t.asks.Add(1)
	defer t.asks.Add(-1)
	return t.Host.Ask(ctx, r)
}

// waiting reports whether a tool is running or a person is being asked, either of which may take any time.
func (t *Thread) waiting() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.calls) > 0 || t.asks.Load() > 0
}

// forgetCalls drops those that a turn left without a result.
func (t *Thread) forgetCalls() {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.calls)
}
