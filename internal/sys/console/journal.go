package console

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

// rotationCost counts a resize, whose replay takes time, as so many bytes of backlog.
const rotationCost = 16 << 10

// logHeader is a log's first line: what was done to the screen before the output that follows.
type logHeader struct {
	Version int  `json:"version"`
	Cols    int  `json:"cols"`
	Rows    int  `json:"rows"`
	Retire  bool `json:"retire,omitempty"`
}

// journal records all that changed the emulator since its checkpoint, as a series of numbered logs.
// A write that fails breaks it, and it then records nothing until a checkpoint has closed the gap.
type journal struct {
	on        bool
	logs      series
	stagePath string
	fault     func(error)

	stage    *stage // while a PTY is attached
	file     *os.File
	log      int64 // the number of the last log
	size     int64 // its size
	backlog  int64 // bytes since the checkpoint
	broken   bool
	brokenAt time.Time // when the gap began; zero if it reaches back to the checkpoint
	cause    error     // the last failure
	// reported is set from the first failure until all is stored again, so that the user is told once.
	reported bool
}

// behind reports whether a working journal has this much backlog.
func (j *journal) behind(backlog int64) bool { return j.on && !j.broken && j.backlog >= backlog }

// begin makes a stage for a PTY.
func (j *journal) begin() {
	if j.on {
		var err error
		if j.stage, err = sharedStage(j.stagePath); err != nil {
			j.fault(fmt.Errorf("a crash of the daemon would lose the last second of output: %w", err))
		}
	}
	if j.stage == nil {
		j.stage = privateStage()
	}
	j.stage.reset(j.log, j.size)
}

func (j *journal) end() {
	j.rest()
	j.stage.remove()
	j.stage = nil
}

// abandonStage replaces a stage whose memory can no longer be trusted.
func (j *journal) abandonStage() {
	j.stage.remove()
	j.stage, j.broken = privateStage(), j.on
}

// room returns where to read to.
func (j *journal) room() []byte {
	if len(j.stage.room()) < burst {
		j.spill()
	}
	return j.stage.room()
}

// staged says that n bytes were read into the room.
func (j *journal) staged(n int) {
	j.stage.used += n
	j.backlog += int64(n)
}

// add records bytes that did not come from the PTY.
func (j *journal) add(p []byte) {
	j.spill()
	j.write(p)
	j.backlog += int64(len(p))
	j.spill()
}

func (j *journal) spill() {
	if j.stage != nil {
		j.write(j.stage.content())
		j.stage.reset(j.log, j.size)
	}
}

// rest spills, and lets go of what a quiet session does not need.
func (j *journal) rest() {
	j.spill()
	j.closeLog()
	if j.stage != nil {
		j.stage.rest()
	}
}

func (j *journal) closeLog() {
	if j.file != nil {
		_ = j.file.Close()
		j.file = nil
	}
}

// rotate starts the next log.
func (j *journal) rotate(head logHeader) {
	j.rest()
	j.log, j.size = j.log+1, 0
	line, _ := json.Marshal(head)
	j.add(append(line, '\n'))
	j.backlog += rotationCost
}

func (j *journal) write(p []byte) {
	if !j.on || j.broken || len(p) == 0 {
		return
	}
	var err error
	if j.file == nil {
		j.file, err = os.OpenFile(j.logs.path(j.log), os.O_WRONLY|os.O_CREATE, 0o600)
	}
	if err == nil {
		_, err = j.file.WriteAt(p, j.size)
	}
	if err == nil {
		j.size += int64(len(p))
		return
	}
	j.fail(err)
}

// fail breaks the journal. It reports whether it has made room for another try.
func (j *journal) fail(err error) (madeRoom bool) {
	if !j.reported {
		j.fault(fmt.Errorf("its output is kept in memory only, until the disk can be written again: %w", err))
		j.brokenAt = time.Now()
	}
	j.broken, j.reported, j.cause = true, true, err
	if !errors.Is(err, syscall.ENOSPC) || j.logs.size() < busyBacklog {
		return false
	}
	// A flood has helped to fill the disk. The emulator has its text, and checkpoints and other sessions need the room.
	j.closeLog()
	j.logs.clear()
	j.brokenAt = time.Time{}
	return true
}

// unsaved says what is in memory only. It returns nil if all is stored.
func (j *journal) unsaved() error {
	if !j.on || !j.broken {
		return nil
	}
	what := "its recent output"
	if !j.brokenAt.IsZero() {
		what = "its output since " + j.brokenAt.Add(-tick).Format(time.DateTime)
	}
	return fmt.Errorf("%s could not be stored: %w", what, cmp.Or(j.cause, errors.New("the log has a gap")))
}
