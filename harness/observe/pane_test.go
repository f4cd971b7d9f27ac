package observe

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"construct/harness"
	"construct/keymap"
)

// stage is a pane whose screen the test draws. It keeps events as a session does. Tests run on synctest's clock.
type stage struct {
	t     *testing.T
	dir   string
	agent harness.Observer

	mu      sync.Mutex
	view    harness.View
	reading harness.Reading
	typed   []string
	events  []string
	seen    map[string]int64
	running bool
	memory  json.RawMessage
	id      string
	queue   map[string]*queued
	settled []harness.Verdict
}

type queued struct {
	harness.Request
	answer chan harness.Decision
}

func onStage(t *testing.T, test func(s *stage)) {
	synctest.Test(t, func(t *testing.T) {
		s := &stage{t: t, dir: t.TempDir(), seen: map[string]int64{}, queue: map[string]*queued{}}
		defer func() { s.agent.Close(false) }()
		test(s)
	})
}

// watch starts an observer, in place of the last one as after a daemon crash.
func (s *stage) watch(d Dialect) {
	if s.agent != nil {
		s.agent.Close(false)
	}
	s.agent = d.Observe(harness.Watch{Spec: harness.Spec{Dir: s.dir, ConfigDir: s.dir}, ID: s.id, Memory: s.memory}, s)
	synctest.Wait() // for its first look
}

func (s *stage) with(fn func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fn()
}

// pass lets time pass, and the observer do all that it would in it.
func (s *stage) pass(d time.Duration) {
	s.agent.Changed()
	<-time.After(d)
	synctest.Wait()
}

// draw sets the screen. A ▮ marks the cursor, a first line in [] is the title, and one in {} an OSC 7501 record.
func (s *stage) draw(text string) {
	v := harness.View{BracketedPaste: true, CursorY: -1}
	for line := range strings.SplitSeq(strings.TrimPrefix(text, "\n"), "\n") {
		before, _, marked := strings.Cut(line, "▮")
		switch {
		case len(v.Lines) == 0 && strings.HasPrefix(line, "["):
			v.Title = line[1 : len(line)-1]
			continue
		case len(v.Lines) == 0 && strings.HasPrefix(line, "{"):
			v.Status = append(v.Status, line[1:len(line)-1])
			continue
		case marked:
			v.CursorX, v.CursorY, v.CursorVisible = len([]rune(before)), len(v.Lines), true
		}
		v.Lines = append(v.Lines, strings.Replace(line, "▮", "", 1))
	}
	s.with(func() { s.view = v })
}

func (s *stage) show(text string) {
	s.draw(text)
	s.pass(2 * time.Second)
}

func (s *stage) write(name, text string) string {
	path := filepath.Join(s.dir, name)
	_ = os.MkdirAll(filepath.Dir(path), 0o700) // opening reports it
	f, err := os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err == nil {
		defer f.Close()
		_, err = f.WriteString(text)
	}
	if err != nil {
		s.t.Fatal(err)
	}
	return path
}

func (s *stage) want(what string, got []string, want ...string) {
	s.t.Helper()
	if !slices.Equal(got, want) {
		s.t.Fatalf("%s: got %q, want %q", what, got, want)
	}
}

func (s *stage) wantState(state harness.State) {
	s.t.Helper()
	if s.reading.State != state {
		s.t.Fatalf("the state is not %s: %+v", state, s.agent.Readings())
	}
}

// asked returns the one request in the queue.
func (s *stage) asked() *queued {
	s.t.Helper()
	if len(s.queue) != 1 {
		s.t.Fatalf("the queue holds %d requests, want 1", len(s.queue))
	}
	for _, q := range s.queue {
		return q
	}
	return nil
}

func (s *stage) Ask(ctx context.Context, r harness.Request) (harness.Decision, error) {
	q := &queued{r, make(chan harness.Decision, 1)}
	s.with(func() { s.queue[r.Key] = q })
	defer s.with(func() {
		if s.queue[r.Key] == q {
			delete(s.queue, r.Key)
		}
	})
	select {
	case d := <-q.answer:
		return d, nil
	case <-ctx.Done():
		return harness.Decision{}, ctx.Err()
	}
}

func (s *stage) View() (v harness.View) {
	s.with(func() { v = s.view })
	return v
}

func (s *stage) Type(events ...keymap.Event) error {
	s.with(func() {
		for _, e := range events {
			if e.Kind == keymap.PasteEvent {
				s.typed = append(s.typed, "paste "+e.Text)
			} else {
				s.typed = append(s.typed, e.Key.String())
			}
		}
	})
	return nil
}

func (s *stage) Emit(records ...harness.Record) {
	s.with(func() {
		for _, r := range records {
			if r.Source.Stream != "" && r.Source.Pos <= s.seen[r.Source.Stream] || r.Type == harness.TurnEnded &&
				!s.running {
				continue
			}
			s.seen[r.Source.Stream] = r.Source.Pos
			s.running = r.Type == harness.TurnStarted || s.running && r.Type != harness.TurnEnded
			s.events = append(s.events, strings.TrimSpace(fmt.Sprintf("%s %s%s%s", r.Type, r.Text, r.Status, r.Raw)))
		}
	})
}

func (s *stage) Withdraw(_ string, v harness.Verdict) {
	s.with(func() { s.settled = append(s.settled, v) })
}
func (s *stage) Report(r harness.Reading)                     { s.with(func() { s.reading = r }) }
func (s *stage) Identify(id string)                           { s.with(func() { s.id = id }) }
func (s *stage) Remember(m json.RawMessage)                   { s.with(func() { s.memory = m }) }
func (s *stage) Retitle(string)                               {}
func (s *stage) Regate(harness.Gate)                          {}
func (s *stage) Subagent(harness.Subagent, ...harness.Record) {}

// wordReader reads lines such as "user hello".
type wordReader struct{}

func (wordReader) Read(line []byte) (e Entry, ok bool) {
	switch kind, text, _ := strings.Cut(string(line), " "); kind {
	case "user":
		e.Events = Prompted(text)
	case "old":
		e.Time, e.Events = time.Now().Add(-time.Hour), append(Prompted(text), harness.Spent(harness.Usage{Input: 1}))
	case "agent":
		e.Events = []harness.Event{harness.Said(harness.Assistant, text)}
	case "run":
		e.Events = []harness.Event{harness.ToolCalled(text, "shell", json.RawMessage(fmt.Sprintf("%q", text)))}
	case "end":
		e.Events = []harness.Event{{Type: harness.TurnEnded}}
	default:
		return e, false
	}
	return e, true
}

// worded has the screen rules of a real CLI, and a transcript of words in the file named log.
func worded(rules string) Dialect {
	return Dialect{
		ID:        rules,
		NewReader: func() Reader { return wordReader{} },
		Locate:    func(spec harness.Spec, _ string) string { return filepath.Join(spec.Dir, "log") },
		Request: func(_ harness.Spec, e harness.Event) harness.Request {
			return harness.Request{Kind: harness.CommandRequest, Tool: e.Name, Summary: e.ID, Input: e.Input}
		},
	}
}

func (*stage) Check(context.Context, harness.Request) (harness.Ruling, error) {
	return harness.Ruling{}, nil
}
