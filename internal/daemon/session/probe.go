package session

import (
	"cmp"
	"sync/atomic"
	"time"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/sys/proc"
	"construct/term"
)

// probe looks at a pane shortly after something has happened in it, and twice more in case a silent
// command has started. A quiet pane has no timer.
type probe struct {
	armed   atomic.Bool
	printed atomic.Int64 // when the program last did, in Unix nanoseconds
	prompt  atomic.Int64 // the process group that last marked a prompt, until a line is entered there

	// Guarded by child.probing.
	again      *time.Timer
	editor     bool // the shell turns bracketed paste on at its prompt
	foreground int
	nested     int // a shell that was started from the session's own, and has not returned to it
	argv       []string
}

const (
	probeDelay = 50 * time.Millisecond
	// lineQuiet is how long after its last output a line that was sent counts as still at work,
	// and lineSilence how long if nothing was printed at all.
	lineQuiet   = 200 * time.Millisecond
	lineSilence = 2 * time.Second
)

var followUps = []time.Duration{250 * time.Millisecond, time.Second}

// scheduleProbe is on the path of every key and every read, so it only arms a timer.
func (c *child) scheduleProbe() {
	if !c.session.hasRunner() && c.probe.armed.CompareAndSwap(false, true) {
		time.AfterFunc(probeDelay, func() {
			c.probe.armed.Store(false)
			c.inspect(0)
		})
	}
}

func (c *child) inspect(round int) {
	s := c.session
	defer s.service.Problems.Guard("reading the state of session " + s.ID)
	c.probing.Lock()
	defer c.probing.Unlock()
	if s.running.Load() != c {
		return
	}
	if s.adapter.TUI.Observe == nil {
		c.inspectProcess()
	}
	if o := c.observer.Load(); o != nil && round == 0 {
		o.Changed()
	}
	if round == 1 {
		s.service.emit(Event{Kind: Quiet, Session: s.snapshot()})
	}
	if !c.lineSettled() {
		round = 0
	}
	if c.probe.again != nil {
		c.probe.again.Stop()
	}
	if round < len(followUps) {
		c.probe.again = time.AfterFunc(followUps[round], func() { c.inspect(round + 1) })
	}
}

// lineSettled reports whether the last line sent has had time to show its effect.
func (c *child) lineSettled() bool {
	s := c.session
	var sent time.Time
	s.locked(func() { sent = c.lineSent })
	if sent.IsZero() {
		return true
	}
	printed := time.Unix(0, c.probe.printed.Load())
	if time.Since(sent) < lineSilence && (printed.Before(sent.Add(-probeDelay)) || time.Since(printed) < lineQuiet) {
		return false
	}
	s.change(func() {
		if c.lineSent.Equal(sent) {
			c.lineSent = time.Time{}
		}
	})
	return true
}

// inspectProcess reads the state of a shell or a plain program from who holds the terminal, and notices an agent there.
func (c *child) inspectProcess() {
	s, p := c.session, &c.probe
	var pasting bool
	var status []string
	var named string
	c.console.With(func(t *term.Terminal) {
		pasting, status, named = t.Modes().BracketedPaste, t.Status(), t.Cwd()
	})
	front := cmp.Or(c.console.Foreground(), c.pid)
	var oneOff, once bool
	var before harness.Reading
	var cwd string
	s.locked(func() { oneOff, once, before, cwd = s.OneOff, s.Once, s.Reading, s.Cwd })
	if front == c.pid && p.foreground != c.pid && p.foreground != 0 {
		c.typing.forget()
	}
	// A run's one turn is the whole program, whatever goes on inside it.
	if !once && c.noticeAgent(front, status, oneOff) {
		return
	}
	r := harness.Reading{State: harness.Working, Signal: "process", Seen: "it has not exited"}
	moved := cwd
	if !oneOff {
		r = c.shellReading(pasting)
		if s.isShell() {
			moved = cmp.Or(c.shellFolder(named, r.State == harness.Idle), cwd)
		}
	}
	if r != before || moved != cwd {
		s.change(func() { s.Reading, s.Cwd = r, moved })
	}
}

// noticeAgent follows the program in the foreground if it is an agent or reports its own state, and says whether so.
func (c *child) noticeAgent(front int, status []string, oneOff bool) bool {
	p, reporting := &c.probe, len(status) > 0
	o := c.observer.Load()
	if o != nil && (o.pid != front || !o.turns && !reporting) {
		c.unobserve(true)
		if reporting && o.pid != c.pid {
			c.clearStatus() // it went without a last word
			reporting = false
		}
		o = nil
	}
	p.foreground = front
	if o != nil && o.turns {
		return true
	}
	p.argv = proc.Argv(front)
	a := catalog.Recognize(p.argv)
	if a == nil && reporting && (front != c.pid || oneOff) { // it may run under another name, as Nix gives it
		a = catalog.Reporting(status)
	}
	switch {
	case a != nil && a.TUI != nil && a.TUI.Observe != nil:
		c.unobserve(false)
		c.observe(&observer{pid: front, byHand: true}, a, a.TUI.Observe)
		return true
	case o == nil && reporting:
		plain := func(w harness.Watch, pane harness.Pane) harness.Observer {
			return catalog.Plain(w, pane, c.session.Harness)
		}
		c.observe(&observer{pid: front, byHand: true, leftover: front == c.pid && !oneOff}, nil, plain)
	}
	return reporting
}

func (c *child) clearStatus() { c.console.Print([]byte("\x1b]7501;state=clear\x1b\\")) }
