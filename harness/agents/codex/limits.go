package codex

import (
	"cmp"

	"construct/harness"
)

// limits are an account's quotas. The app-server and the rollout spell the fields differently.
type limits struct{ Primary, Secondary limitWindow }

type limitWindow struct {
	UsedPercent        float64
	WindowDurationMins int
	ResetsAt           int64
	RolloutUsed        float64 `json:"used_percent"`
	RolloutMinutes     int     `json:"window_minutes"`
	RolloutResetsAt    int64   `json:"resets_at"`
}

func (l limits) events() []harness.Event {
	var windows []harness.QuotaWindow
	for _, w := range []limitWindow{l.Primary, l.Secondary} {
		if minutes := cmp.Or(w.WindowDurationMins, w.RolloutMinutes); minutes > 0 {
			used, resets := cmp.Or(w.UsedPercent, w.RolloutUsed), cmp.Or(w.ResetsAt, w.RolloutResetsAt)
			windows = append(windows, harness.NewQuotaWindow(minutes, used, resets))
		}
	}
	return harness.Quota(windows...)
}
