package observe

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"construct/harness"
)

// noticeTime is how long an agent that was started by hand may have run before it is noticed.
const noticeTime = 3 * time.Second

func launchMark(spec harness.Spec) string { return filepath.Join(spec.Dir, "launched") }

// Launching notes that a session's agent is about to start, and reports whether it has before. What a
// transcript holds from before the first start was inherited, and counts for no turns and no usage.
func Launching(spec harness.Spec) (again bool, err error) {
	f, err := os.OpenFile(launchMark(spec), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	return false, f.Close()
}

func firstLaunch(spec harness.Spec) time.Time {
	info, err := os.Stat(launchMark(spec))
	if err != nil {
		return time.Now()
	}
	return info.ModTime()
}

// notices lists what the user should know about an agent that has just started.
func (d Dialect) notices(w harness.Watch) (all []string) {
	if w.ByHand {
		return nil
	}
	if w.Spec.Resume != "" && !d.resumable(w.Spec) {
		all = append(all, "this is a new conversation, since "+d.ID+" has nothing stored of the one before")
	}
	if d.Notices != nil {
		all = append(all, d.Notices(w.Spec)...)
	}
	return all
}

// announce stores the notices. The last is also the state's detail until the first turn.
func (a *Agent) announce() {
	for _, text := range a.notices {
		a.emit(harness.Noticed(text))
		a.mem.Outcome = text
	}
	a.notices = nil
}
