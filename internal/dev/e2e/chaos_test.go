package e2e

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"construct/internal/api"
	"construct/internal/client"
	"construct/internal/dev/e2e/rig"
	"construct/internal/sys/proc"
)

var (
	chaosRounds = flag.Int("chaos.rounds", 8, "how often TestChaos kills or restarts the daemon")
	chaosSeed   = flag.Uint64("chaos.seed", 1, "the seed of TestChaos's choices")
)

// chaosPrinter prints numbered lines, $1 at a time with a pause of $2, until there is a file named stop.
const chaosPrinter = `#!/bin/sh
i=0
until [ -e stop ]; do
	last=$((i + $1))
	while [ $i -lt $last ]; do i=$((i + 1)); printf '\033[3%dm%d\033[m\n' $((i % 8)) $i; done
	sleep $2
done
echo "total $i"
exec sleep 600
`

// TestChaos kills and restarts the daemon at random moments, also while it is recovering, as sessions print and
// a client makes changes.
func TestChaos(t *testing.T) {
	random := rand.New(rand.NewPCG(*chaosSeed, 0))
	r := rig.New(t)
	r.Configure("[history]\nlines = 10000000\nsize = \"256MiB\"\n")
	printer := r.Write("printer", chaosPrinter)
	children := map[string]proc.Process{}
	for _, pace := range [][2]string{{"1", "0.01"}, {"50", "0.01"}, {"500", "0.05"}, {"5000", "0.3"}} {
		id := r.NewSession("--size", "80x24", "exec", printer, pace[0], pace[1])
		children[id] = liveProcess(r, r.Session(id).PID)
	}
	renamed := r.Shell("--title", "0")
	acknowledged, stopRenaming := keepRenaming(r, renamed)
	defer stopRenaming()

	var kills, restarts int
	var slowest time.Duration
	for round := range *chaosRounds {
		time.Sleep(time.Duration(random.IntN(300)) * time.Millisecond)
		began, keeperPID := time.Now(), r.Status().KeeperPID
		switch random.IntN(4) {
		case 0:
			restarts++
			r.Must("daemon", "restart")
		case 1:
			kills += killDaemonOf(keeperPID, 0)
			kills += killDaemonOf(keeperPID, time.Duration(random.IntN(80))*time.Millisecond)
		default:
			kills++
			r.CrashDaemon()
		}
		atLeast := acknowledged.Load()
		if title, _ := strconv.ParseInt(r.Session(renamed).Title, 10, 64); title < atLeast {
			t.Fatalf("round %d: change %d was acknowledged, and the title is %d", round, atLeast, title)
		}
		slowest = max(slowest, time.Since(began))
		for id, child := range children {
			if !child.Alive() || r.Session(id).PID != child.PID {
				t.Fatalf("round %d: session %s lost its process", round, id)
			}
		}
	}

	r.Write("stop", "")
	var lines int
	for id := range children {
		r.Must("wait", id, "--text", "total", "--timeout", rig.Patience.String())
		words := strings.Fields(r.Output(id))
		total, _ := strconv.Atoi(words[len(words)-1])
		for i, word := range words[:len(words)-2] {
			if word != strconv.Itoa(i+1) {
				t.Fatalf("session %s: line %d is %q", id, i+1, word)
			}
		}
		if lines += total; total == 0 || len(words)-2 != total {
			t.Fatalf("session %s has %d of %d lines", id, len(words)-2, total)
		}
	}
	if problems := r.Status().Problems; len(problems) > 0 {
		t.Errorf("problems: %q", problems)
	}
	t.Logf("%d kills and %d restarts: %d lines, none missing or doubled; %d changes acknowledged; slowest round %v",
		kills, restarts, lines, acknowledged.Load(), slowest.Round(time.Millisecond))
}

// keepRenaming gives a session ever higher numbers as its title, and publishes the last that was acknowledged.
func keepRenaming(r *rig.Rig, id string) (acknowledged *atomic.Int64, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	c, err := client.Dial(ctx, r.Dirs)
	if err != nil {
		r.T.Fatal(err)
	}
	acknowledged = new(atomic.Int64)
	var running sync.WaitGroup
	running.Go(func() {
		defer c.Close()
		for n := int64(1); ctx.Err() == nil; n++ {
			if _, err := client.Call(ctx, c, api.EditSession, api.EditRequest{Target: api.Target{Session: id}, Title: new(fmt.Sprint(n))}); err == nil {
				acknowledged.Store(n)
			}
		}
	})
	return acknowledged, func() { cancel(); running.Wait() }
}

// killDaemonOf kills, after a pause, whichever daemon a keeper has then, ready or not. It returns how many that was:
// none between two daemons, or on a system without /proc.
func killDaemonOf(keeperPID int, pause time.Duration) (killed int) {
	time.Sleep(pause)
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", keeperPID))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for word := range strings.FieldsSeq(string(text)) {
			pid, _ := strconv.Atoi(word)
			if p, _ := proc.Find(pid); slices.Contains(proc.Argv(pid), proc.DaemonCommand) && p.Signal(syscall.SIGKILL) == nil {
				killed++
			}
		}
	}
	return killed
}
