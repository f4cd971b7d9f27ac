package harness

import (
	"fmt"
	"slices"
	"time"
)

// QuotaWindow is one period over which a provider limits an account's use.
type QuotaWindow struct {
	Minutes     int       `json:"minutes"` // its length
	UsedPercent float64   `json:"used_percent"`
	ResetsAt    time.Time `json:"resets_at,omitzero"`
}

// NewQuotaWindow takes the time of the reset in Unix seconds, of which 0 means none.
func NewQuotaWindow(minutes int, usedPercent float64, resetsAt int64) QuotaWindow {
	w := QuotaWindow{Minutes: minutes, UsedPercent: usedPercent}
	if resetsAt > 0 {
		w.ResetsAt = time.Unix(resetsAt, 0).UTC()
	}
	return w
}

// Name returns the window's length, such as "5h" or "7d".
func (w QuotaWindow) Name() string {
	const hour, day = 60, 24 * 60
	switch {
	case w.Minutes >= day && w.Minutes%day == 0:
		return fmt.Sprint(w.Minutes/day, "d")
	case w.Minutes >= hour && w.Minutes%hour == 0:
		return fmt.Sprint(w.Minutes/hour, "h")
	}
	return fmt.Sprint(w.Minutes, "m")
}

// Quota returns a QuotaReported event, or none if there are no windows.
func Quota(windows ...QuotaWindow) []Event {
	if len(windows) == 0 {
		return nil
	}
	return []Event{{Type: QuotaReported, Windows: windows}}
}

// LastReset returns when all the windows that are used up will have been reset. It is zero if none is used up.
func LastReset(windows []QuotaWindow, now time.Time) (at time.Time) {
	for _, w := range windows {
		if w.UsedPercent >= 100 && w.ResetsAt.After(now) && w.ResetsAt.After(at) {
			at = w.ResetsAt
		}
	}
	return at
}

// MergeWindows returns the known windows, the shortest first, with each that was reported in place of that of its length.
func MergeWindows(known, reported []QuotaWindow) []QuotaWindow {
	all := slices.Concat(reported, known)
	slices.SortStableFunc(all, func(a, b QuotaWindow) int { return a.Minutes - b.Minutes })
	return slices.CompactFunc(all, func(a, b QuotaWindow) bool { return a.Minutes == b.Minutes })
}
