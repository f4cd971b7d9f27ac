package console

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"construct/internal/store"
	"construct/term"
)

const (
	handoverSuffix = ".handover" // of a console without Disk
	unsavedSuffix  = ".unsaved"  // of one whose disk refused its output
	damagedSuffix  = ".damaged"
)

// Open returns a console with whatever is stored for it, at the size that it last had. Files that cannot be read or
// written are faults and not errors: a session matters more than its history.
func Open(o Options) (*Console, error) {
	if o.Dir == "" || o.RunDir == "" {
		return nil, errors.New("a console needs both of its folders")
	}
	c := &Console{options: o, term: term.New(o.Term)}
	c.archive = &archive{fault: c.fault}
	c.journal = journal{logs: logsIn(o.Dir), stagePath: c.runPath(".stage"), fault: c.fault}
	c.feed.Lock()
	defer c.feed.Unlock()

	source := o.Dir
	for _, suffix := range []string{unsavedSuffix, handoverSuffix} {
		if _, err := os.Stat(screenPath(c.runPath(suffix))); err == nil {
			source = c.runPath(suffix)
		}
	}
	tail, appendable, err := c.load(source)
	c.change((*term.Terminal).EndSync)
	if err != nil {
		c.timing.refused = true
		c.fault(fmt.Errorf("its stored output is not shown, and new output is kept in memory only: %w", err))
		return c, nil
	}
	moving := !o.Disk || source != o.Dir
	if moving {
		c.archive.loadAll()
		c.journal.logs.keep(func(n int64) bool { return n <= c.journal.log })
	}
	if o.Disk {
		c.resume(tail, appendable, moving) // a handover stays until a checkpoint has replaced it
	} else {
		erase(o.Dir)
		c.removeHandovers()
	}
	_ = os.Remove(c.journal.stagePath)
	c.schedule()
	return c, nil
}

// resume takes up the journal: it completes the last log, or starts one.
func (c *Console) resume(tail []byte, appendable, unsaved bool) {
	j := &c.journal
	j.on, j.broken = true, unsaved
	if err := os.MkdirAll(c.options.Dir, 0o700); err != nil {
		j.fail(err)
	}
	if appendable {
		j.add(tail)
	} else {
		j.rotate(c.header())
	}
	j.rest()
}

func (c *Console) runPath(suffix string) string {
	sum := sha256.Sum256([]byte(c.options.Dir))
	return filepath.Join(c.options.RunDir, fmt.Sprintf("%x%s", sum[:8], suffix))
}

func (c *Console) removeHandovers() {
	_ = os.RemoveAll(c.runPath(handoverSuffix))
	_ = os.RemoveAll(c.runPath(unsavedSuffix))
}

// load restores the checkpoint in dir and replays what came after it. It returns the bytes that only the stage
// had, and whether the last log can be continued. An error means that the files must be left alone.
func (c *Console) load(dir string) (tail []byte, appendable bool, err error) {
	first, err := c.restore(dir)
	if err != nil {
		return nil, false, err
	}
	j, logs := &c.journal, logsIn(dir)
	j.log = first
	for _, n := range logs.list() {
		if n < first {
			continue
		}
		data, err := os.ReadFile(logs.path(n))
		if err != nil {
			return nil, false, err
		}
		err = c.replayLog(data)
		if errors.Is(err, store.ErrNewer) {
			return nil, false, fmt.Errorf("%s %w", logs.path(n), err)
		}
		appendable = err == nil
		if !appendable && len(data) > 0 {
			c.setAside(logs.path(n), err)
		}
		j.log, j.size = n, int64(len(data))
		j.backlog += j.size + rotationCost
	}
	if appendable {
		tail = unspilled(j.stagePath, j.log, j.size)
		c.change(func(t *term.Terminal) { replay(t, tail) })
	}
	return tail, appendable, nil
}

// restore loads the checkpoint, if there is a good one, and returns the number of the log that follows it.
func (c *Console) restore(dir string) (log int64, err error) {
	text, err := os.ReadFile(screenPath(dir))
	if errors.Is(err, fs.ErrNotExist) {
		// The last daemon may have died between setting it aside and writing the next.
		if damaged, err := os.ReadFile(screenPath(dir) + damagedSuffix); err == nil {
			return c.salvage(dir, damaged), nil
		}
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	var file screenFile
	if err = store.Decode(text, version, &file); err == nil {
		c.change(func(*term.Terminal) {
			var restored *term.Terminal
			if restored, err = term.Restore(file.Terminal, c.options.Term); err == nil {
				c.term = restored
			}
		})
	}
	switch {
	case errors.Is(err, store.ErrNewer), errors.Is(err, term.ErrNewer):
		return 0, fmt.Errorf("%s %w", screenPath(dir), store.ErrNewer)
	case err != nil:
		c.setAside(screenPath(dir), err)
		return c.salvage(dir, text), nil
	}
	c.archive.packs, c.archive.places = packsIn(dir), file.Blocks
	return file.Log, nil
}

// salvage rebuilds the history from the packs and from what is left of a damaged checkpoint, and has it stored soon.
// It returns the number of the first log that can follow it.
func (c *Console) salvage(dir string, damaged []byte) (log int64) {
	var contents [][]byte
	packs, logs := packsIn(dir), logsIn(dir).list()
	for _, n := range packs.list() {
		// Pack n has output from before log n. While an earlier log is there, its checkpoint was never finished.
		if len(logs) > 0 && n > logs[0] {
			break
		}
		if data, err := os.ReadFile(packs.path(n)); err == nil {
			contents, log = append(contents, data), n
		}
	}
	c.change(func(*term.Terminal) { c.term = term.Salvage(contents, damaged, c.options.Term) })
	c.journal.backlog += busyBacklog
	return log
}

func (c *Console) replayLog(data []byte) error {
	line, output, whole := bytes.Cut(data, []byte("\n"))
	if !whole {
		return errors.New("its first line is cut short")
	}
	var head logHeader
	if err := store.Decode(line, version, &head); err != nil {
		return err
	}
	c.change(func(t *term.Terminal) {
		if cols, rows := t.Size(); cols != head.Cols || rows != head.Rows {
			t.Resize(head.Cols, head.Rows)
		}
		if head.Retire {
			t.Retire()
		}
		replay(t, output)
	})
	return nil
}

// replay writes output that nobody is waiting on: it answers no query and raises no notice.
func replay(t *term.Terminal, output []byte) {
	t.Write(output)
	t.TakeReplies()
	t.TakeNotices()
}

func (c *Console) setAside(path string, damage error) {
	aside := path + damagedSuffix
	if os.Rename(path, aside) != nil {
		aside = path
	}
	c.fault(
		fmt.Errorf("part of its history may be lost: %s was damaged (%w), and is kept as %s", filepath.Base(path),
			damage, aside),
	)
}

// erase removes what a console stores in dir.
func erase(dir string) {
	_ = os.Remove(screenPath(dir))
	_ = os.Remove(screenPath(dir) + damagedSuffix)
	logsIn(dir).clear()
	packsIn(dir).clear()
}

// DropHandovers removes what consoles without Disk have left in runDir, for when no daemon is to follow.
func DropHandovers(runDir string) {
	entries, _ := os.ReadDir(runDir)
	for _, e := range entries {
		if strings.HasSuffix(e.Name(), handoverSuffix) {
			_ = os.RemoveAll(filepath.Join(runDir, e.Name()))
		}
	}
}

// Discard closes a console for good and removes what it has in RunDir. Dir is the caller's to remove.
func (c *Console) Discard() {
	c.life.Lock()
	defer c.life.Unlock()
	c.locked(func() { c.journal.on, c.timing.finished = false, true })
	c.detach(false)
	_ = c.finish() // it has nothing left to write
	c.removeHandovers()
}
