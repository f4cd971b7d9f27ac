package e2e

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"construct/internal/dev/e2e/agents"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
	"construct/internal/sys/proc"
)

// megabytesIn adds up the proportional set size of every process that has the rig's home, construct's own included.
func megabytesIn(r *rig.Rig) (total float64) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		r.T.Fatal(err)
	}
	for _, e := range entries {
		if pid, err := strconv.Atoi(e.Name()); err == nil && proc.Getenv(pid, "HOME") == r.Home {
			rollup, _ := os.ReadFile("/proc/" + e.Name() + "/smaps_rollup") // it may just have ended
			_, pss, _ := strings.Cut(string(rollup), "\nPss:")
			var kB float64
			_, _ = fmt.Sscan(pss, &kB)
			total += kB * 1024 / 1e6
		}
	}
	return total
}

// BenchmarkSleep compares five Claude Codes and five Codexes in their TUIs, awake and asleep, each after a turn.
// The ratio is of what they add to a daemon that has no session.
func BenchmarkSleep(b *testing.B) {
	r, m := rig.New(b), model.Start(b)
	agents.Use(b, r, m.URL, "claude", "codex")
	r.Must("daemon", "start")
	empty := megabytesIn(r)
	var ids []string
	for i := range 10 {
		ids = append(ids, r.NewSession([]string{"claude", "codex"}[i%2]))
	}
	var awake, asleep float64
	for b.Loop() {
		for _, id := range ids {
			r.Must("send", "--wait", id, "hello")
		}
		awake = megabytesIn(r)
		for _, id := range ids {
			putToSleep(r, id)
		}
		asleep = megabytesIn(r)
	}
	b.ReportMetric(awake, "awake-MB")
	b.ReportMetric(asleep, "asleep-MB")
	b.ReportMetric(empty, "empty-MB")
	b.ReportMetric((awake-empty)/(asleep-empty), "times")
}
