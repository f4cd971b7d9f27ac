package observe

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"construct/harness"
)

// eventBits is the room in a position for the events of one line. The rest is the line's offset.
const eventBits = 16

// transcript reads a growing file of one record to a line. An event's position comes from where in the file
// it lies, so that reading the file again, after a crash or a resume, stores nothing twice.
type transcript struct {
	path    string
	stream  string
	reader  Reader
	since   time.Time // earlier records were inherited
	offset  int64     // of the next line
	size    int64     // when last read
	lastPos int64
	model   string
	context harness.Context
}

// read passes each new whole line to fn, with the records to store for it.
func (t *transcript) read(fn func(Entry, []harness.Record)) {
	info, err := os.Stat(t.path)
	if err != nil || info.Size() == t.size || !info.Mode().IsRegular() {
		return
	}
	t.size = info.Size()
	if t.size < t.offset {
		// It was rewritten, so positions start again; what it keeps from before is stored already.
		t.offset, t.stream = 0, fmt.Sprintf("%s@%d", t.path, info.ModTime().UnixNano())
		t.scan(func(Entry, []harness.Record) {})
		return
	}
	t.scan(fn)
}

func (t *transcript) scan(fn func(Entry, []harness.Record)) {
	f, err := os.Open(t.path)
	if err != nil {
		return
	}
	defer f.Close()
	lines := bufio.NewReaderSize(io.NewSectionReader(f, t.offset, t.size-t.offset), 64<<10)
	for {
		line, length, err := nextLine(lines)
		if err != nil {
			return // the rest of the line has not been written yet
		}
		entry := t.parse(line, length)
		records := t.records(entry)
		t.offset += length
		fn(entry, records)
	}
}

// nextLine returns a line and its length in the file. Past the limit, only the length is right.
func nextLine(r *bufio.Reader) (line []byte, length int64, err error) {
	for {
		part, err := r.ReadSlice('\n')
		length += int64(len(part))
		if length <= harness.MaxRecord {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.TrimSpace(line), length, err
		}
	}
}

func (t *transcript) parse(line []byte, length int64) Entry {
	if length > harness.MaxRecord {
		note := fmt.Sprintf("a record of %d bytes was left out; the limit is %d", length, harness.MaxRecord)
		return Entry{Events: []harness.Event{harness.Unmapped([]byte(note))}}
	}
	if len(line) == 0 {
		return Entry{}
	}
	entry, ok := t.reader.Read(line)
	if !ok {
		return Entry{Events: []harness.Event{harness.Unmapped(line)}}
	}
	return entry
}

func (t *transcript) inherited(e Entry) bool { return !e.Time.IsZero() && e.Time.Before(t.since) }

// records numbers an entry's events, and leaves out those that are no news.
func (t *transcript) records(entry Entry) (records []harness.Record) {
	for i, e := range entry.Events {
		t.lastPos = t.offset<<eventBits + int64(i+1)*2 // odd positions are for the ends of turns that the file lacks
		switch e.Type {
		case harness.TurnStarted, harness.TurnEnded, harness.UsageReported, harness.QuotaReported, harness.ErrorReported:
			if t.inherited(entry) {
				continue
			}
		case harness.ModelReported:
			if e.Model == "" || e.Model == t.model {
				continue
			}
			t.model = e.Model
		case harness.ContextReported:
			if !mergeContext(&t.context, *e.Context) {
				continue
			}
			e.Context = new(t.context)
		}
		records = append(records, harness.Record{Event: e, Source: harness.Source{Stream: t.stream, Pos: t.lastPos}})
	}
	return records
}

// mergeContext adds what was reported to what is known, and reports whether that changed.
func mergeContext(known *harness.Context, reported harness.Context) (changed bool) {
	if reported.Used > 0 && reported.Used != known.Used {
		known.Used, changed = reported.Used, true
	}
	if reported.Window > 0 && reported.Window != known.Window {
		known.Window, changed = reported.Window, true
	}
	return changed
}
