package api

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"construct/harness"
)

// Cap is the most that some work may use. A zero field sets no limit.
type Cap struct {
	MaxCost   float64 `json:"max_cost,omitempty"` // in US dollars
	MaxTokens int64   `json:"max_tokens,omitempty"`
}

// Check refuses a cap that makes no sense.
func (c Cap) Check() error {
	if !(c.MaxCost >= 0 && c.MaxCost < 1e9) || c.MaxTokens < 0 {
		return Errorf(Invalid, "a cap is a number above 0, such as 2.50 for dollars or 500000 for tokens")
	}
	return nil
}

// ParseAmount reads the number of a cap, as a person writes it.
func ParseAmount(text string) (float64, error) {
	amount, err := strconv.ParseFloat(strings.Trim(text, "$ "), 64)
	if err != nil || !(amount > 0 && amount < 1e15) {
		return 0, Errorf(Invalid, "write a number above 0, such as 2.50 for dollars or 500000 for tokens")
	}
	return amount, nil
}

// CapWords describes the cap to a person.
func (c Cap) CapWords() string {
	var parts []string
	if c.MaxCost > 0 {
		parts = append(parts, Dollars(c.MaxCost))
	}
	if c.MaxTokens > 0 {
		parts = append(parts, fmt.Sprint(c.MaxTokens, " tokens"))
	}
	return strings.Join(parts, " and ")
}

// Budget is a cap that several sessions share: one and its children, or all those of a task.
type Budget struct {
	ID    string    `json:"id"` // of the session or the task that it was set for
	Title string    `json:"title"`
	Since time.Time `json:"since"`
	Cap             // as first set; the user may have raised it
}

// Spend is tokens and what they cost. CostUSD includes estimates.
type Spend struct {
	harness.Usage
	Estimated bool  `json:"estimated,omitempty"`       // some of the cost comes from a price table
	Unpriced  int64 `json:"unpriced_tokens,omitempty"` // tokens of models with no known price, which the cost leaves out
}

// Plus returns the sum of two.
func (s Spend) Plus(t Spend) Spend {
	return Spend{s.Usage.Plus(t.Usage), s.Estimated || t.Estimated, s.Unpriced + t.Unpriced}
}

// Cost words the cost: "~" marks an estimate, and "+?" tokens that have no price.
func (s Spend) Cost() string {
	cost := Dollars(s.CostUSD)
	if s.Estimated {
		cost = "~" + cost
	}
	switch {
	case s.Unpriced > 0 && s.CostUSD == 0:
		return "?"
	case s.Unpriced > 0:
		return cost + "+?"
	}
	return cost
}

// Dollars words an amount, with more digits where cents would hide it.
func Dollars(usd float64) string {
	if usd > 0 && usd < 0.01 {
		return fmt.Sprintf("$%.4f", usd)
	}
	return fmt.Sprintf("$%.2f", usd)
}

// UsageKey is what usage is added up by.
type UsageKey string

// UsageKeys lists the keys. The first is the default.
var UsageKeys = []UsageKey{ByDay, ByHarness, ByModel, ByProject, BySession}

// The keys.
const (
	ByDay     UsageKey = "day"
	ByHarness UsageKey = "harness"
	ByModel   UsageKey = "model"
	ByProject UsageKey = "project"
	BySession UsageKey = "session"
)

// UsageRequest asks what has been used.
type UsageRequest struct {
	Since Duration `json:"since,omitempty"` // how far back; today and the six days before it if 0
	By    UsageKey `json:"by,omitempty"`
	Host  string   `json:"host,omitempty"`
}

// UsageRow is the usage of one day, harness, model, project or session.
type UsageRow struct {
	Key   string `json:"key"`
	Title string `json:"title,omitempty"` // of a session
	Spend
}

// UsageReport is what has been used, by sessions that have been deleted too.
type UsageReport struct {
	Since    time.Time  `json:"since"`
	By       UsageKey   `json:"by"`
	Rows     []UsageRow `json:"rows"` // days in order; any other the costliest first
	Total    Spend      `json:"total"`
	Today    Spend      `json:"today"`
	Daily    float64    `json:"daily_budget,omitempty"` // today's, with any raise
	Accounts []Account  `json:"accounts"`
	// Unpriced names the models that have no known price.
	Unpriced []string `json:"unpriced_models,omitempty"`
}

// Notes says what the figures need explained, and how today stands against its budget.
func (r UsageReport) Notes() (notes []string) {
	if r.Daily > 0 {
		notes = append(notes, fmt.Sprintf("Today: %s of a budget of %s.", r.Today.Cost(), Dollars(r.Daily)))
	}
	if r.Total.Estimated {
		notes = append(notes, "~ marks an estimate from list prices.")
	}
	if len(r.Unpriced) > 0 {
		notes = append(notes, "? marks tokens with no known price; add "+strings.Join(r.Unpriced, ", ")+" under [prices] in config.toml.")
	}
	return notes
}

// Account is a login of one CLI, and what is known of its quota.
type Account struct {
	Name    string                `json:"name"` // the harness, then "/" and the profile or the account's folder, if any
	Windows []harness.QuotaWindow `json:"windows"`
	// ResetsAt is set while it is out of quota. Assumed says that the CLI named no time, so this is when to try again.
	ResetsAt time.Time `json:"resets_at,omitzero"`
	Assumed  bool      `json:"assumed,omitempty"`
}

// Summary says that an account is out of quota, if it is.
func (a Account) Summary() string {
	switch {
	case a.ResetsAt.IsZero():
		return ""
	case a.Assumed:
		return "out of quota; it named no time, and is tried again at " + Clock(a.ResetsAt)
	}
	return "out of quota until " + Clock(a.ResetsAt)
}

// OnLimit says what becomes of a session that has run out of quota.
type OnLimit string

// The values.
const (
	LimitAsks    OnLimit = "ask"    // the inbox asks
	LimitResumes OnLimit = "resume" // it goes on at the reset
	LimitDue     OnLimit = "due"    // it goes on as soon as the task queue has room
	LimitLeft    OnLimit = "leave"  // nothing more is done
)

// HandOffRequest continues a session's work with another harness or account.
type HandOffRequest struct {
	Target
	Harness  string   `json:"harness"`
	Profile  string   `json:"profile,omitempty"`
	Model    string   `json:"model,omitempty"`
	Note     string   `json:"note,omitempty"` // added to the brief
	AllowAll bool     `json:"allow_all,omitempty"`
	Inherit  []string `json:"inherit,omitempty"`
}

// AdoptRequest names a project by a folder in it and, to continue one, a conversation by its id or a prefix of that.
type AdoptRequest struct {
	Conversation string   `json:"conversation,omitempty"`
	Cwd          string   `json:"cwd"`
	Profile      string   `json:"profile,omitempty"`
	Size         Size     `json:"size,omitzero"`
	Host         string   `json:"host,omitempty"`
	Inherit      []string `json:"inherit,omitempty"`
}

// Conversation is one that a CLI has stored, and that no session holds.
type Conversation struct {
	Harness string `json:"harness"`
	harness.PastConversation
}

// Conversations is what the installed CLIs hold for a project, the latest first.
type Conversations struct {
	Conversations []Conversation `json:"conversations"`
	Problems      []string       `json:"problems,omitempty"` // why a CLI's could not be listed
}

// Operations on what agents use: money, quota and memory.
var (
	GetUsage = op[UsageRequest, UsageReport]("usage.get", Anyone, Travels, "Add up tokens and cost, and show quotas")
	HandOff  = op[HandOffRequest, Session]("session.handoff", People, Travels,
		"Continue a session's work with another harness or account")
	Sleep             = op[Target, Session]("session.sleep", Anyone, Travels, "End an idle agent's process until it is needed")
	ListConversations = op[AdoptRequest, Conversations]("adopt.list", People, Travels,
		"List the conversations that the CLIs hold for a project")
	Adopt = op[AdoptRequest, Session]("adopt.start", People, Travels, "Continue a CLI's own conversation in the fleet")
)

// Clock words a time in the local zone, with the day unless that is today.
func Clock(at time.Time) string {
	at = at.Local()
	switch now := time.Now(); {
	case at.Format(time.DateOnly) == now.Format(time.DateOnly):
		return at.Format("15:04")
	case at.Sub(now).Abs() < 6*24*time.Hour:
		return at.Format("Mon 15:04")
	}
	return at.Format("2 Jan 15:04")
}
