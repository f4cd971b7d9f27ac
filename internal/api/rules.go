package api

import "construct/harness"

// Reach says which sessions a rule applies to.
type Reach string

// The reaches.
const (
	Global     Reach = "global"
	ForProject Reach = "project" // a repository and all its worktrees, or a folder
	ForSession Reach = "session" // its deny and ask rules bind its children too
)

// Rule decides permission requests without asking.
type Rule struct {
	ID      string         `json:"id"`
	Effect  harness.Effect `json:"effect"`
	Rule    string         `json:"rule"`
	Reach   Reach          `json:"reach"`
	Project string         `json:"project,omitempty"` // its folder
	Session string         `json:"session,omitempty"`
	Config  bool           `json:"config,omitempty"` // it is in config.toml
	Decided int            `json:"decided"`          // how many calls
}

// RuleScope says where rules are looked at from: a session, which also names its project, or else a folder.
type RuleScope struct {
	Target
	Cwd  string `json:"cwd,omitempty"`
	Host string `json:"host,omitempty"`
}

// Rules lists rules.
type Rules struct {
	Rules []Rule `json:"rules"`
	// Enforced lists, for each mode, the harnesses whose calls meet deny and ask rules even if they would not ask.
	Enforced map[harness.Mode][]string `json:"enforced"`
	// NotEnforced lists the sessions for which that does not hold until they are restarted: an older release began them.
	NotEnforced []string `json:"not_enforced,omitempty"`
}

// AddRulesRequest adds rules: all of them or, if one is malformed, none.
type AddRulesRequest struct {
	RuleScope
	Reach Reach    `json:"reach,omitempty"` // Global if empty
	Allow []string `json:"allow,omitempty"`
	Ask   []string `json:"ask,omitempty"`
	Deny  []string `json:"deny,omitempty"`
}

// AddedRules says what adding did.
type AddedRules struct {
	Rules   []Rule `json:"rules"`   // those that are new
	Settled int    `json:"settled"` // waiting requests that they decided
}

// RemoveRuleRequest removes the rule with an id, or with a text, of one reach and effect if those are set.
type RemoveRuleRequest struct {
	RuleScope
	Rule   string         `json:"rule"`
	Reach  Reach          `json:"reach,omitempty"`
	Effect harness.Effect `json:"effect,omitempty"`
}

// TestRuleRequest asks what the rules say of a shell line, or of another call that is written like a rule.
type TestRuleRequest struct {
	RuleScope
	Command string `json:"command"`
}

// RuleTest is what the rules say.
type RuleTest struct {
	Decision harness.Effect `json:"decision"`
	Rule     string         `json:"rule,omitempty"`
	Reason   string         `json:"reason,omitempty"`
}

// Suggestion is a rule for something that the user has approved again and again, and never denied.
type Suggestion struct {
	Rule     string `json:"rule"`
	Project  string `json:"project"`
	Approved int    `json:"approved"`
}

// Operations on rules.
var (
	ListRules  = op[RuleScope, Rules]("rules.list", Anyone, Travels, "List the rules")
	AddRules   = op[AddRulesRequest, AddedRules]("rules.add", People, Travels, "Add rules")
	RemoveRule = op[RemoveRuleRequest, Rule]("rules.remove", People, Travels, "Remove a rule")
	TestRule   = op[TestRuleRequest, RuleTest]("rules.test", Anyone, Travels, "Say what the rules decide for a command")

	SuggestRules = op[RuleScope, []Suggestion]("rules.suggest", Anyone, Travels,
		"Propose rules for what was approved again and again")
)
