package observe

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"construct/harness"
)

const (
	startupTime = time.Minute            // an agent whose screen says nothing known is taken to be starting for so long
	settleTime  = 700 * time.Millisecond // some show their input box, and only then open a dialog over it
)

const jobDetail = "a job is running in the background"

// status is the agent's own OSC 7501 record.
type status struct {
	state, kind, message, body string
}

// ownStatus picks the program's record. Those with an id are about its subagents.
func ownStatus(bodies []string) (s status) {
	for _, body := range bodies {
		fields := map[string]string{}
		for field := range strings.SplitSeq(body, ":") {
			name, value, _ := strings.Cut(field, "=")
			fields[name] = value
		}
		if fields["id"] == "" {
			// A garbled one is left out.
			message, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(fields["msg"], "="))
			s = status{fields["state"], fields["kind"], string(message), body}
		}
	}
	return s
}

func (s status) reading() (r harness.Reading, ok bool) {
	r = harness.Reading{Signal: "OSC 7501", Seen: s.body}
	switch s.state {
	case "working":
		r.State = harness.Working
	case "blocked":
		r.State, r.Detail = harness.Blocked, firstLine(cmp.Or(s.message, s.kind))
	case "idle", "done":
		r.State = harness.Idle
	case "error":
		r.State, r.Detail = harness.Idle, harness.Classify(s.message).Detail()
	}
	return r, r.State != ""
}

// paneReadings lists what the pane's signals say, the most trusted first.
func (a *Agent) paneReadings() []harness.Reading {
	var own, builtIn []harness.Reading
	for _, rule := range a.rules.Rules {
		if !a.applies(rule) {
			continue
		}
		if r, ok := a.screen.read(rule); ok && rule.own {
			own = append(own, r)
		} else if ok {
			builtIn = append(builtIn, r)
		}
	}
	if len(own) > 0 {
		return a.withStatus(own, builtIn)
	}
	all := a.withStatus(nil, builtIn)
	if a.box.shown {
		all = append(all, harness.Reading{State: harness.Idle, Signal: "screen", Seen: "the input box"})
	}
	if len(all) > 0 && all[0].State != harness.Idle {
		return all
	}
	// An agent may call itself idle under a menu, where a prompt's Enter would choose something.
	if i := slices.IndexFunc(all, func(r harness.Reading) bool { return r.State == harness.Blocked }); i >= 0 {
		return slices.Concat(all[i:i+1], all[:i], all[i+1:])
	}
	if len(all) > 0 && (a.box.shown || a.rules.Input == nil) {
		return all
	}
	doubt := harness.Reading{State: harness.Unknown, Signal: "screen", Seen: "nothing that a rule knows"}
	if a.rules.Input != nil {
		doubt.Detail, doubt.Seen = "its input box is not shown", "no input box"
		if a.starting() {
			doubt.State, doubt.Detail = harness.Starting, ""
		}
	}
	return append([]harness.Reading{doubt}, all...)
}

func (a *Agent) applies(r rule) bool {
	switch {
	case r.State == harness.Starting && !a.starting(), r.Starting && a.mem.Ready:
		return false
	case r.Resuming:
		return !a.mem.Ready && a.watch.Spec.Resume != ""
	}
	// With the input box shown, a dialog's words are only being quoted.
	return r.own || r.State != harness.Blocked || r.Title != nil || !a.box.shown
}

func (a *Agent) starting() bool { return !a.mem.Ready && time.Since(a.mem.Began) < startupTime }

func (a *Agent) withStatus(before, after []harness.Reading) []harness.Reading {
	if r, ok := a.status.reading(); ok {
		if r.State == harness.Working && !a.turn.open && a.dialect.OnlyJobs != nil &&
			a.dialect.OnlyJobs(a.watch, a.mem.ID) {
			r.State, r.Detail = harness.Idle, jobDetail
		}
		before = append(before, r)
	}
	return append(before, after...)
}

// judge puts what the queue and the transcript know in front of the pane's readings, where they know better.
func (a *Agent) judge(pane []harness.Reading) []harness.Reading {
	working := func(signal, seen string) []harness.Reading {
		return append([]harness.Reading{
			{State: harness.Working, Detail: a.retryDetail(), Signal: signal, Seen: seen},
		}, pane...)
	}
	switch state := pane[0].State; {
	case len(a.asks) > 0, state == harness.Blocked && a.queueTells():
		// A session is blocked while it has a request in the queue. So whoever sees it blocked finds the
		// request there, and whoever has answered does not see it blocked by the dialog that is still closing.
		return working("approval queue", "its request is on the way to the queue, or has been answered")
	case a.turn.open && state != harness.Working && state != harness.Blocked:
		return working("transcript", "a turn has not ended") // idle comes only once its answer is stored
	case state == harness.Idle && !a.mem.Ready:
		early := harness.Reading{State: harness.Starting, Signal: "screen", Seen: "it has only just become ready"}
		return append([]harness.Reading{early}, pane...)
	case state == harness.Idle && pane[0].Detail == jobDetail && a.mem.Outcome != "":
		pane[0].Detail = a.mem.Outcome + "; " + jobDetail
	case state == harness.Idle:
		pane[0].Detail = cmp.Or(a.mem.Outcome, pane[0].Detail)
	case state == harness.Working:
		pane[0].Detail = cmp.Or(pane[0].Detail, a.retryDetail())
	}
	return pane
}

// retryDetail says why a working agent is repeating a call to its provider, if it is.
func (a *Agent) retryDetail() string {
	if a.turn.open && a.turn.waiting != "" {
		return a.turn.waiting
	}
	if a.rules.Retry == nil {
		return ""
	}
	const lines = 12 // a list of tasks or a tip may lie between it and the input box
	shown := a.rules.Retry.Screen.groups(a.screen.foot(lines))
	if len(shown) == 0 {
		return ""
	}
	return harness.Retrying(strings.TrimSpace(strings.Join(shown[len(shown)-1], " "))).Detail
}

// queueTells reports whether the dialog shown is, was, or is about to be a request that the queue can answer.
func (a *Agent) queueTells() bool {
	if a.plain || a.dialog != nil && a.dialog.request.InPane {
		return false
	}
	// The screen can lag so far that an answered dialog is still shown, or only now drawn, when its turn has ended.
	answered := time.Since(a.settled) < answerTime || a.dialog != nil && !a.dialog.answered.IsZero()
	return a.turn.open || answered || a.mem.Ready && a.status.kind == "permission"
}
