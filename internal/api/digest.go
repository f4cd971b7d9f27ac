package api

import (
	"fmt"
	"time"

	"construct/harness"
)

// DigestRequest asks what has happened.
type DigestRequest struct {
	Since Duration `json:"since,omitempty"` // how far back; if 0, to the start of the user's last long absence, or a day
	Host  string   `json:"host,omitempty"`
}

// DigestItem is one piece of work, or one decision. Its text is the agents' own: pass it through term.Visible.
type DigestItem struct {
	Title   string    `json:"title"`
	Project string    `json:"project,omitempty"`
	Summary string    `json:"summary"`
	At      time.Time `json:"at"`
	Session string    `json:"session,omitempty"`
	Task    string    `json:"task,omitempty"`
}

// Ruled counts the requests that one rule or approval mode decided.
type Ruled struct {
	By       string          `json:"by"` // the rule, or the mode
	Decision harness.Verdict `json:"decision"`
	Count    int             `json:"count"`
}

func (r Ruled) String() string { return fmt.Sprintf("%d %s by %s", r.Count, r.Decision, r.By) }

// Digest is what landed or failed since a time, what waits for the user now, and what it cost.
type Digest struct {
	Since     time.Time    `json:"since"`
	Landed    []DigestItem `json:"landed"`
	Review    []DigestItem `json:"review"`
	Failed    []DigestItem `json:"failed"`
	Decisions []DigestItem `json:"decisions"`
	Open      []DigestItem `json:"open"` // tasks that wait or run
	Rules     []Ruled      `json:"rules"`
	Cost      Spend        `json:"cost"`
}

// DigestSection is a list of a Digest, under its heading.
type DigestSection struct {
	Heading string
	Items   []DigestItem
}

// Sections returns the lists that have items, what needs the user first.
func (d Digest) Sections() (all []DigestSection) {
	for _, s := range []DigestSection{
		{"Needs a decision", d.Decisions}, {"Failed", d.Failed}, {"Awaits review", d.Review}, {"Landed", d.Landed},
		{"Still to do", d.Open},
	} {
		if len(s.Items) > 0 {
			all = append(all, DigestSection{fmt.Sprintf("%s (%d)", s.Heading, len(s.Items)), s.Items})
		}
	}
	return all
}

// Eventful reports whether any agent did anything in that time.
func (d Digest) Eventful() bool {
	for _, s := range d.Sections() {
		for _, item := range s.Items {
			if item.At.After(d.Since) {
				return true
			}
		}
	}
	return len(d.Rules) > 0 || d.Cost != Spend{}
}

// GetDigest sums up a time. Its items are those of every host; its rules and cost are of one.
var GetDigest = op[DigestRequest, Digest]("digest.get", Anyone, Travels, "Say what has happened, and what it cost")
