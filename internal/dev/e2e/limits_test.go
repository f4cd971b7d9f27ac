package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/rig"
)

func TestLimitOfAPrompt(t *testing.T) {
	r := rig.New(t)
	id := r.NewSession("--size", "80x24", "exec", "sh", "-c", fmt.Sprint("stty raw -echo; echo ready; head -c ", api.MaxPrompt, " | tr -cd x | wc -c"))
	r.AwaitOutput(id, "ready")
	if res := r.Feed(strings.Repeat("y", api.MaxPrompt+1), "send", id, "-"); res.Code != 1 || !strings.Contains(res.Stderr, "16 MiB") {
		t.Errorf("one byte too many: %+v", res)
	}
	if res := r.Feed(strings.Repeat("x", api.MaxPrompt), "send", id, "-"); res.Code != 0 {
		t.Fatalf("at the limit: %+v", res)
	}
	r.AwaitOutput(id, fmt.Sprint(api.MaxPrompt))
}

func TestLimitOfAPane(t *testing.T) {
	r := rig.New(t)
	r.Refused(2, "1000x1000", "new", "--no-tui", "--size", "1001x10", "shell")
	id := r.NewSession("--size", "1000x1000", "exec", "sh", "-c", "stty size; exec sleep 600")
	want := r.AwaitOutput(id, "1000 1000")
	if r.CrashDaemon(); r.Output(id) != want {
		t.Error("a crash changed the screen")
	}
}

func TestLimitOfHistory(t *testing.T) {
	r := rig.New(t)
	for config, c := range map[string]struct{ least, most int }{
		"": {50_000, 50_024}, "[history]\nlines = 100": {100, 124}, "[history]\nsize = \"256KiB\"": {10_000, 45_000},
	} {
		r.Configure(config)
		id := r.NewSession("--size", "80x24", "exec", "seq", "200000")
		r.AwaitState(id, harness.Done)
		r.CrashDaemon()
		lines := strings.Fields(r.Output(id))
		if n := len(lines); n < c.least || n > c.most || lines[0] != fmt.Sprint(200_001-n) || lines[n-1] != "200000" {
			t.Errorf("%q: %d lines, from %s", config, n, lines[0])
		}
	}
}

// startFleet starts sessions that each print so many coloured lines and stay.
func startFleet(r *rig.Rig, sessions, lines int) (ids []string) {
	r.T.Helper()
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "\x1b[3%dmline %d\x1b[m of what an agent might print, which is about this long\n", i%8, i)
	}
	request := api.CreateRequest{
		Harness: "exec", Args: []string{"sh", "-c", `cat "$0"; echo printed; exec sleep 600`, r.Write("lines", text.String())},
		Size: api.Size{Cols: 200, Rows: 50},
	}
	r.Must("daemon", "start")
	for range sessions {
		ids = append(ids, rig.Call(r, api.CreateSession, request).ID)
	}
	for _, id := range ids {
		rig.Call(r, api.Wait, api.WaitRequest{Target: api.Target{Session: id}, Text: "printed"})
	}
	return ids
}

func TestLimitOfLiveSessions(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts 1,000 sessions")
	}
	r := rig.New(t)
	ids := startFleet(r, api.MaxLiveSessions, 100)
	began := time.Now()
	r.CrashDaemon()
	t.Log("recovered in", time.Since(began))
	r.Refused(1, "1000 sessions are live", "new", "--no-tui", "shell")
	r.Must("kill", ids[0])
	r.Shell()
}

// BenchmarkRecovery measures from a kill of the daemon until the next one answers, with every screen loaded.
func BenchmarkRecovery(b *testing.B) {
	r := rig.New(b)
	startFleet(r, 100, 10_000)
	for b.Loop() {
		r.CrashDaemon()
	}
}
