package ui

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/sys/paths"
	"construct/term"
)

const justNow = "now"

// age says how long a state has lasted, and for how much longer that text holds.
// Only a busy session counts seconds, so that a fleet at rest needs no redrawing.
func age(elapsed time.Duration, busy bool) (string, time.Duration) {
	elapsed = max(elapsed, 0)
	unit, suffix := time.Second, "s"
	switch day := 24 * time.Hour; {
	case elapsed >= day:
		unit, suffix = day, "d"
	case elapsed >= time.Hour:
		unit, suffix = time.Hour, "h"
	case elapsed >= time.Minute:
		unit, suffix = time.Minute, "m"
	case !busy:
		return justNow, time.Minute - elapsed
	}
	return fmt.Sprint(int64(elapsed/unit), suffix), unit - elapsed%unit
}

// count shortens a number of tokens.
func count(n int64) string {
	switch {
	case n >= 999_500:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(n)/1e6), ".0") + "M"
	case n >= 9_950:
		return fmt.Sprintf("%.0fk", float64(n)/1e3)
	case n >= 1000:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(n)/1e3), ".0") + "k"
	}
	return fmt.Sprint(n)
}

// dollars is empty for a cost that was not reported.
func dollars(cost float64) string {
	switch {
	case cost <= 0:
		return ""
	case cost < 0.005:
		return "<$0.01"
	}
	return fmt.Sprintf("$%.2f", cost)
}

// tokens is empty for usage that was not reported.
func tokens(u harness.Usage) string {
	if u.Input+u.Cached+u.Output == 0 {
		return ""
	}
	return "↑" + count(u.Input+u.Cached) + " ↓" + count(u.Output)
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// gauge draws a share as a bar of so many cells.
func gauge(used, whole int64, cells int, style term.Style) term.Line {
	full := clamp(int(math.Ceil(float64(cells)*float64(used)/float64(whole))), 0, cells)
	return cat(text(strings.Repeat("━", full), style), text(strings.Repeat("─", cells-full), muted))
}

// program names what runs in a session.
func program(s *api.Session) string {
	name := cmp.Or(s.Agent, s.Harness)
	if s.Host != "" {
		name += "@" + s.Host
	}
	return name
}

func branch(s *api.Session) string {
	if s.Worktree != nil {
		return cmp.Or(s.Branch, s.Worktree.Branch)
	}
	return s.Branch
}

// whereabouts names where a session works: by its branch in a worktree, whose folder is only an id, and else by its folder.
func whereabouts(s *api.Session) string {
	if name, ours := strings.CutPrefix(branch(s), api.BranchPrefix); ours || s.Worktree != nil {
		return name
	}
	return filepath.Base(paths.Tilde(s.Cwd))
}

// outcome says how a session ended.
func outcome(s *api.Session) string {
	switch {
	case s.Detail != "":
		return s.Detail
	case s.ExitCode != nil:
		return fmt.Sprintf("exited with status %d", *s.ExitCode)
	}
	return "ended"
}
