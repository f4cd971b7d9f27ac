package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"construct/harness/catalog"
)

// Tasks says how the task queue runs.
type Tasks struct {
	Parallel int    `toml:"parallel"`
	Harness  string `toml:"harness"` // for a task that names none
}

// Budget caps what all sessions together may spend.
type Budget struct {
	Daily Dollars `toml:"daily"`
}

// Price is what a million tokens of a model cost.
type Price struct {
	Input  Dollars `toml:"input"`
	Output Dollars `toml:"output"`
	Cached Dollars `toml:"cached"` // as Input, if left out
}

// Quota says what is done when an account runs out.
type Quota struct {
	OnLimit OnLimit `toml:"on_limit"`
}

// Sleep says when idle agents are put to sleep.
type Sleep struct {
	After Duration `toml:"after"` // never, if left out
}

// Digest says after how long an absence attaching shows the digest.
type Digest struct {
	After Duration `toml:"after"`
}

// Dollars is an amount of US dollars, written as a number.
type Dollars float64

// UnmarshalTOML implements unstable.Unmarshaler.
func (d *Dollars) UnmarshalTOML(raw []byte) error {
	return decodeValue(raw, func(v any) (Dollars, error) {
		if whole, ok := v.(int64); ok {
			v = float64(whole)
		}
		if usd, ok := v.(float64); ok && usd >= 0 && usd < 1e9 {
			return Dollars(usd), nil
		}
		return 0, errors.New("write a number of US dollars, such as 20 or 7.50")
	}, d)
}

// OnLimit is "ask", "resume", or a list of what to go on with. The zero value asks.
type OnLimit struct {
	Resume    bool
	Fallbacks []string // each a profile, a harness, or HARNESS/PROFILE
}

// UnmarshalTOML implements unstable.Unmarshaler.
func (o *OnLimit) UnmarshalTOML(raw []byte) error {
	return decodeValue(raw, func(v any) (OnLimit, error) {
		if v == "ask" || v == "resume" {
			return OnLimit{Resume: v == "resume"}, nil
		}
		var list Words
		if _, isList := v.([]any); !isList || list.UnmarshalTOML(raw) != nil || len(list) == 0 {
			return OnLimit{}, errors.New(`write "ask", "resume", or a list of profiles and harnesses such as ["work", "codex"]`)
		}
		return OnLimit{Resume: true, Fallbacks: list}, nil
	}, o)
}

// Fallback reads an entry of OnLimit's list. The harness is empty for a profile of the session's own.
func (c *Config) Fallback(entry string) (harness, profile string) {
	harness, profile, both := strings.Cut(entry, "/")
	if _, isProfile := c.Profiles[entry]; isProfile && !both {
		return "", entry
	}
	return harness, profile
}

func (c *Config) checkQueue() *mistake {
	if c.Tasks.Parallel < 1 {
		return wrong("write 1 or more; `construct task pause` stops the queue", "tasks", "parallel")
	}
	for _, entry := range c.Quota.OnLimit.Fallbacks {
		harness, profile := c.Fallback(entry)
		_, isProfile := c.Profiles[profile]
		_, isNamed := c.Agents[harness]
		if entry == "" || harness != "" && catalog.Find(harness) == nil && !isNamed || profile != "" && !isProfile {
			return wrong(fmt.Sprintf("%q is no profile, harness or HARNESS/PROFILE", entry), "quota", "on_limit")
		}
	}
	for _, model := range slices.Sorted(maps.Keys(c.Prices)) {
		if p := c.Prices[model]; p.Input == 0 && p.Output > 0 || p.Output == 0 && p.Input > 0 {
			return wrong("give both input and output, in dollars for a million tokens", "prices", model)
		}
	}
	return nil
}
