package observe

import (
	"os"
	"strings"
	"sync"
	"time"

	"construct/harness"
)

const (
	searchTime     = 30 * time.Second       // how long after Enter a prompt is looked for
	searchInterval = 250 * time.Millisecond // between looks
	titleInterval  = 2 * time.Second
	clueLength     = 40 // bytes of a prompt that must be on the screen
)

// followed holds the Agent of each transcript that one follows, so that two in a folder never take the same.
var followed sync.Map

func (a *Agent) release() { followed.CompareAndDelete(a.mem.Path, a) }

// search is the search for the transcript that took the last prompt.
type search struct {
	entered  time.Time // when Enter was last pressed
	prompt   string    // if construct typed it
	recorded time.Time // when the followed transcript last began a turn
	looked   time.Time // when Recent was last called
	asked    time.Time // Current
	titled   time.Time // Title
	located  time.Time // Locate, for a transcript that has moved
	stored   string    // the conversation that is marked as stored
}

// hooksTell reports whether injected hooks say which conversation the agent holds, or may be about to.
func (a *Agent) hooksTell() bool {
	return a.dialect.Hook != nil && !a.watch.ByHand && (a.mem.Depth > 0 || time.Since(a.search.entered) < hookTime)
}

// discover finds the conversation that took the last prompt, if the one that is followed did not.
// That is how a CLI that tells nobody is followed, from its start and through /clear.
func (a *Agent) discover() (found bool) {
	s := &a.search
	if at := a.typing.lastEnter(); at.After(s.entered) {
		s.entered, s.prompt = at, ""
	}
	if a.dialect.Recent == nil || a.hooksTell() {
		return false
	}
	recording := s.recorded.After(s.entered) || a.turn.open && !a.mem.Unrecorded
	if recording || time.Since(s.entered) > searchTime || time.Since(s.looked) < searchInterval {
		return false
	}
	s.looked = time.Now()
	var best lastPrompt
	for _, c := range a.dialect.Recent(a.watch.Spec) {
		info, err := os.Stat(c.Path)
		if _, taken := followed.Load(c.Path); taken || err != nil || info.ModTime().Before(s.entered.Add(-time.Second)) {
			continue
		}
		p := a.lastPrompt(c)
		recent := !p.at.Before(s.entered.Truncate(time.Millisecond))
		if recent && a.enteredHere(p.text) && (best.Path == "" || p.at.Before(best.at)) {
			best = p
		}
	}
	if best.Path == "" {
		return false
	}
	if _, taken := followed.LoadOrStore(best.Path, a); taken {
		return false
	}
	a.follow(best.ID, best.Path)
	return true
}

type lastPrompt struct {
	Conversation
	text string
	at   time.Time
}

func (a *Agent) lastPrompt(c Conversation) lastPrompt {
	p := lastPrompt{Conversation: c}
	a.open(c.Path).read(func(entry Entry, _ []harness.Record) {
		if entry.ID != "" {
			p.ID = entry.ID
		}
		for _, e := range entry.Events {
			if e.Type == harness.Message && e.Role == harness.User {
				p.text, p.at = e.Text, entry.Time
			}
		}
	})
	return p
}

// enteredHere reports whether a prompt is the one that was sent to this pane, or shows in it.
func (a *Agent) enteredHere(prompt string) bool {
	prompt = squeeze(prompt)
	if prompt == "" {
		return false
	}
	if a.search.prompt != "" {
		return prompt == squeeze(a.search.prompt)
	}
	n, shown := min(len(prompt), clueLength), squeeze(a.screen.text)
	return strings.Contains(shown, prompt[:n]) || strings.Contains(shown, prompt[len(prompt)-n:]) ||
		a.draft.last != "" && strings.HasPrefix(prompt, a.draft.last) && len(a.draft.last) >= n/2
}
