package stdio

import (
	"os"
	"testing"
	"time"

	"construct/internal/sys/proc"
)

func TestLastOutputSurvivesASlowReaderAndALingeringChild(t *testing.T) {
	var last string
	command := Command{
		Argv: []string{
			"sh", "-c", "sleep 600 & echo first; read -r go; echo last",
		}, Env: []string{"PATH=" + os.Getenv("PATH")},
	}
	started := make(chan *Process, 1)
	p, err := Start(command, Records(func(record []byte) {
		last = string(record)
		if last == "first" {
			(<-started).EndInput()
			time.Sleep(2 * drainTime) // being slow is this reader's part
		}
	}))
	if err != nil {
		t.Fatal(err)
	}
	started <- p
	defer proc.SignalGroup(p.cmd.Process.Pid, proc.Kill) //nolint:errcheck // the lingering child
	if exit := p.Wait(); last != "last" || exit.Code != 0 {
		t.Errorf("read up to %q: %v", last, exit)
	}
}
