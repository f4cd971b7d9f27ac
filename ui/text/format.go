package text

import (
	"fmt"
	"math"
	"strings"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/term"
	"construct/ui/layout"
)

// JustNow is the age of a state that began under a minute ago in a session that is not busy.
const JustNow = "now"

// Age says how long a state has lasted, and for how much longer that text holds.
// Only a busy session counts seconds, so that a fleet at rest needs no redrawing.
func Age(elapsed time.Duration, busy bool) (string, time.Duration) {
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
		return JustNow, time.Minute - elapsed
	}
	return fmt.Sprint(int64(elapsed/unit), suffix), unit - elapsed%unit
}

// Count shortens a number of tokens.
func Count(n int64) string {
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

// Dollars is empty for a cost that was not reported.
func Dollars(cost float64) string {
	switch {
	case cost <= 0:
		return ""
	case cost < 0.005:
		return "<$0.01"
	}
	return fmt.Sprintf("$%.2f", cost)
}

// Tokens is empty for usage that was not reported.
func Tokens(u harness.Usage) string {
	if u.Input+u.Cached+u.Output == 0 {
		return ""
	}
	return "↑" + Count(u.Input+u.Cached) + " ↓" + Count(u.Output)
}

// Plural counts a noun.
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Gauge draws a share as a bar of so many cells.
func Gauge(used, whole int64, cells int, style term.Style) term.Line {
	full := layout.Clamp(int(math.Ceil(float64(cells)*float64(used)/float64(whole))), 0, cells)
	return Concat(New(strings.Repeat("━", full), style), New(strings.Repeat("─", cells-full), Muted))
}

// Outcome says how a session ended.
func Outcome(s *api.Session) string {
	switch {
	case s.Detail != "":
		return s.Detail
	case s.ExitCode != nil:
		return fmt.Sprintf("exited with status %d", *s.ExitCode)
	}
	return "ended"
}

// Percent formats a share.
func Percent(part, whole int64) string {
	return fmt.Sprintf("%.0f%%", 100*float64(part)/float64(whole))
}
