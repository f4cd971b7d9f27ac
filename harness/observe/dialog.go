package observe

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"construct/harness"
	"construct/keymap"
)

// How long a dialog must have been shown before it is put in the queue.
const (
	knownDialogTime = 150 * time.Millisecond // so that it is whole
	otherDialogTime = time.Second            // so that its call can be recorded
	hookTime        = 5 * time.Second        // so that a hook can claim it
)

const (
	ignoreKeysTime = 800 * time.Millisecond // a CLI ignores keys at first, in case they were meant for its input box
	answerTime     = 5 * time.Second        // how long a dialog may outlast its answer before it is asked about again
)

// offer is the dialog on the screen.
type offer struct {
	request       harness.Request
	identity      string // differs between dialogs, and is the same however one is wrapped
	call          string // the key of the call that it is about, if that is known
	approve, deny string // keys
}

// sighting is since when one dialog has been shown.
type sighting struct {
	identity string
	since    time.Time
}

// dialog is an offer that has been put in the queue.
type dialog struct {
	offer
	opened   time.Time
	answered time.Time
	filling  bool // its form is being typed into
	cancel   context.CancelFunc
}

// followDialog keeps the queue in step with a dialog for which no hook waits.
func (a *Agent) followDialog(reading harness.Reading) {
	if reading.State != harness.Blocked || len(a.asks) > 0 {
		a.closeDialog("")
		a.sighting = sighting{}
		return
	}
	o := a.offer(reading.Detail)
	if o.identity != a.sighting.identity {
		a.sighting = sighting{o.identity, time.Now()}
	}
	shown := time.Since(a.sighting.since)
	if d := a.dialog; d != nil {
		ignored := !d.answered.IsZero() && !d.request.InPane && time.Since(d.answered) > answerTime
		if d.identity == o.identity && !ignored || d.identity != o.identity && shown < knownDialogTime {
			return
		}
		a.closeDialog(o.call)
	}
	wait := otherDialogTime
	switch {
	case o.identity == a.mem.DialogIdentity:
		wait = 0
	case a.dialect.HookAsks && !a.watch.ByHand && a.mem.Ready:
		wait = hookTime
	case o.call != "":
		wait = knownDialogTime
	}
	if shown >= wait {
		a.raise(o)
	}
}

// offer reads the dialog on the screen.
func (a *Agent) offer(detail string) offer {
	if o, ok := a.formShown(); ok {
		return o
	}
	o, lines := a.screen.options(a.rules.Dialog)
	if o.approve == "" {
		summary := cmp.Or(detail, "it shows a dialog")
		if len(a.mem.Expected) == 1 { // the pane is too small for its options
			summary = a.mem.Expected[0].Summary
		}
		request := harness.Request{
			Kind: harness.PaneRequest, Tool: cmp.Or(a.status.kind, "dialog"), Summary: summary,
			Detail: a.screen.foot(len(a.screen.Lines)), InPane: true,
		}
		return offer{request: request, identity: "in pane: " + summary}
	}
	call, ok := callShown(lines, a.mem.Expected)
	if !ok && len(a.mem.Expected) == 1 {
		call, ok = a.mem.Expected[0], true
	}
	if !ok {
		call, ok = a.recordedCall(lines)
	}
	if !ok {
		call, ok = a.namedCall(lines)
	}
	if ok && !call.ForUser() { // the keys of this dialog answer no question and no plan
		o.request, o.call, o.identity = call, call.Key, "call "+call.Key
		return o
	}
	// All that is known is what the dialog says. That may be cut short, so no other call ever counts as the same.
	once, _ := json.Marshal(map[string]string{"dialog": rand.Text()}) // strings always encode
	o.request = harness.Request{
		Kind: harness.PaneRequest, Tool: "dialog", Summary: strings.Join(lines, " · "), Detail: strings.Join(lines, "\n"),
		Input: once,
	}
	o.identity = fmt.Sprintf("text %x", sha256.Sum256([]byte(squeeze(o.request.Detail))))
	o.request.InPane = a.rules.Dialog.Partial.matches(o.request.Detail) // nobody should approve what they cannot read
	// An approval mode may answer it, unless it could be about a command or an edit, which the user's rules judge.
	judged := func(call harness.Request) bool { return call.Kind != harness.ToolRequest }
	if !o.request.InPane && !slices.ContainsFunc(slices.Concat(a.calls, a.mem.Expected), judged) {
		o.request.Kind = harness.ToolRequest
	}
	return o
}

// recordedCall picks the recorded call that a dialog is about. In a small pane an option may be all that shows of it.
func (a *Agent) recordedCall(lines []string) (call harness.Request, ok bool) {
	quoted := a.rules.Dialog.Subject.groups(a.screen.text)
	if len(quoted) == 0 {
		return callShown(lines, a.calls)
	}
	part := squeeze(strings.TrimRight(strings.Join(quoted[len(quoted)-1], ""), "… █"))
	fitting := slices.DeleteFunc(slices.Clone(a.calls), func(call harness.Request) bool {
		return call.Command == "" || !strings.Contains(squeeze(call.Command), part)
	})
	switch len(fitting) {
	case 0:
		return callShown(lines, a.calls)
	case 1:
		return fitting[0], true
	}
	return callShown(lines, fitting)
}

// namedCall picks the recorded call of the MCP tool that a dialog names, since such a dialog may not show its input.
// While a command or an edit waits too there is none, because the text of that could imitate the name.
func (a *Agent) namedCall(lines []string) (call harness.Request, ok bool) {
	named := a.rules.Dialog.Tool.groups(strings.Join(lines, "\n"))
	if len(named) != 1 || slices.ContainsFunc(a.calls, func(r harness.Request) bool { return r.Kind != harness.ToolRequest }) {
		return call, false
	}
	letters := func(name string) string {
		return regexp.MustCompile(`[^a-z0-9]`).ReplaceAllString(strings.ToLower(name), "")
	}
	fitting := slices.DeleteFunc(slices.Clone(a.calls), func(r harness.Request) bool {
		var through struct { // Grok has one tool that calls all the others
			Tool string `json:"tool_name"`
		}
		if r.Tool == "use_tool" {
			_ = json.Unmarshal(r.Input, &through) // without it nothing fits
		}
		return strings.TrimPrefix(letters(cmp.Or(through.Tool, r.Tool)), "mcp") != letters(strings.Join(named[0], ""))
	})
	if len(fitting) == 0 || slices.ContainsFunc(fitting, func(r harness.Request) bool { return !bytes.Equal(r.Input, fitting[0].Input) }) {
		return call, false
	}
	return fitting[0], true
}

// onlyReads reports whether a call, and every other that waits, is of an injected tool that needs no approval.
// It is for a CLI that cannot be told so.
func (a *Agent) onlyReads(call harness.Request) bool {
	mcp := a.watch.Spec.MCP
	return mcp != nil && !slices.ContainsFunc(append([]harness.Request{call}, a.calls...), func(r harness.Request) bool {
		tool, ours := strings.CutPrefix(r.Tool, "mcp__"+mcp.Name+"__")
		return !ours || !slices.Contains(mcp.ReadOnlyTools, tool)
	})
}

// options finds a dialog's keys by their labels, and returns the lines above them.
// The last match counts, since the command shown could imitate a label.
func (s screen) options(r *dialogRule) (o offer, lines []string) {
	if r == nil {
		return o, nil
	}
	approve, deny := r.Approve.last(s.text), r.Deny.last(s.text)
	if approve == nil || deny == nil || approve[2] < 0 || deny[2] < 0 {
		return o, nil
	}
	o.approve, o.deny = s.text[approve[2]:approve[3]], s.text[deny[2]:deny[3]]
	above := s.text[:min(approve[0], deny[0])]
	if r.Start != nil {
		if at := r.Start.FindStringIndex(above); at != nil {
			above = above[at[0]:]
		}
	}
	lines = unframed(above)
	// Options that come before those two change as the choice moves.
	for len(lines) > 0 && strings.ContainsAny(lines[len(lines)-1], "●○") {
		lines = lines[:len(lines)-1]
	}
	return o, lines
}

// callShown picks the call that a dialog is about. It fails if two different calls fit equally well.
func callShown(lines []string, calls []harness.Request) (best harness.Request, ok bool) {
	most := 0
	for _, call := range calls {
		switch fit := fit(lines, call); {
		case fit > most:
			best, most, ok = call, fit, true
		case fit == most && !bytes.Equal(call.Input, best.Input):
			ok = false
		}
	}
	return best, ok
}

// fit says how much of a call the lines show: a command as whole lines or, if it is long, its start;
// of a change to a file, the file's name.
func fit(lines []string, call harness.Request) int {
	want := squeeze(call.Summary)
	if want == "" {
		return 0
	}
	most := 0
	for i := range lines {
		got := strings.TrimPrefix(squeeze(lines[i]), "$")
		if start, cut := strings.CutSuffix(got, "…"); cut && strings.HasPrefix(want, start) {
			most = max(most, len(start))
		}
		for j := i + 1; j < len(lines) && len(got) < len(want) && strings.HasPrefix(want, got); j++ {
			if len(got) >= clueLength {
				most = max(most, len(got))
			}
			next := squeeze(lines[j])
			if !strings.HasPrefix(want, got+next) {
				next = strings.TrimPrefix(next, "·") // Kimi's mark of a further line
			}
			got += next
		}
		if got == want {
			return len(want) + 1
		}
	}
	if call.Kind != harness.EditRequest {
		return most
	}
	if strings.Contains(squeeze(strings.Join(lines, "")), want+"?") { // the whole path, however it is wrapped
		return len(want) + 1
	}
	name := regexp.MustCompile(`(?m)(?:^|[ /])` + regexp.QuoteMeta(strings.ToValidUTF8(filepath.Base(call.Summary), "")) +
		`[:?]*(?: |$)`)
	if name.MatchString(strings.Join(lines, "\n")) {
		return max(most, 1)
	}
	return most
}

// raise puts a dialog in the queue, under the key that it had before the daemon restarted, if it did.
func (a *Agent) raise(o offer) {
	if o.identity != a.mem.DialogIdentity {
		a.closeDialog(o.call)
		a.mem.DialogIdentity, a.mem.DialogKey = o.identity, rand.Text()
	}
	recorded := slices.ContainsFunc(a.calls, func(call harness.Request) bool { return call.Key == o.call })
	if recorded && o.request.Kind == harness.EditRequest { // a call before it may have changed the file since
		o.request = a.describe(harness.ToolCalled(o.call, o.request.Tool, o.request.Input))
	}
	o.request = a.withPlan(o.request)
	o.request.Key = a.mem.DialogKey
	ctx, cancel := context.WithCancel(a.ctx)
	d := &dialog{offer: o, opened: a.sighting.since, cancel: cancel}
	a.dialog = d
	decide := a.pane.Ask
	if a.onlyReads(o.request) {
		decide = func(ctx context.Context, r harness.Request) (harness.Decision, error) {
			return harness.CheckThenAsk(ctx, a.pane, r)
		}
	}
	go func() {
		defer a.recoverPanic()
		a.locked(func() {}) // the key is remembered by now
		if decision, err := decide(ctx, o.request); err == nil {
			a.answer(ctx, d, decision)
		}
	}()
}

// answer presses the key for a decision, provided that the dialog on the screen is still the one that was decided.
func (a *Agent) answer(ctx context.Context, d *dialog, decision harness.Decision) {
	form := d.request.Kind == harness.QuestionRequest || d.request.Kind == harness.PlanRequest
	if form && !d.request.InPane && decision.Verdict != harness.Withdrawn {
		a.fill(ctx, d, decision)
		return
	}
	pressed := false
	press := func() bool {
		if a.dialog != d {
			return true
		}
		if d.request.InPane || decision.Verdict == harness.Withdrawn {
			d.answered = time.Now()
			return true
		}
		o := a.offer("")
		if a.shows != harness.Blocked || o.identity != d.identity || time.Since(d.opened) < ignoreKeysTime {
			return false // it is being drawn, or is about to be closed
		}
		d.answered, a.active = time.Now(), time.Now()
		// After an answer in the pane, which the screen does not show yet, the key would land in the next dialog.
		if a.typing.verdict(d.opened) != harness.Withdrawn {
			return true
		}
		key := o.deny
		if decision.Allowed() {
			key = o.approve
		}
		pressed = a.pane.Type(append(keymap.Typed(strings.ToLower(key)), a.rules.Dialog.Then.events()...)...) == nil
		return true
	}
	if !a.await(ctx, answerTime, press) {
		a.locked(func() { d.answered = time.Now() })
	}
	if pressed && decision.Verdict == harness.Denied && decision.Reason != "" && decision.Rule == "" {
		a.passOn("That call was denied: " + decision.Reason)
	}
}

// closeDialog withdraws the dialog's request, unless it was answered. The call named next is still to be asked about.
func (a *Agent) closeDialog(next string) {
	d := a.dialog
	switch {
	case d != nil:
		if d.answered.IsZero() && !d.filling {
			v := harness.Withdrawn
			if !d.request.InPane {
				v = a.typing.verdict(d.opened)
			}
			a.pane.Withdraw(a.mem.DialogKey, v)
		}
		d.cancel()
		if !d.request.InPane {
			a.settled = time.Now()
		}
		asked := func(r harness.Request) bool { return r.Key == d.call && r.Key != next }
		a.calls, a.mem.Expected = slices.DeleteFunc(a.calls, asked), slices.DeleteFunc(a.mem.Expected, asked)
	case a.mem.DialogKey != "": // it closed while the daemon was down
		a.pane.Withdraw(a.mem.DialogKey, harness.Withdrawn)
	}
	a.dialog, a.mem.DialogKey, a.mem.DialogIdentity = nil, "", ""
}

func (k keys) events() (events []keymap.Event) {
	for _, key := range k {
		events = append(events, keymap.Event{Key: key.Key})
	}
	return events
}
