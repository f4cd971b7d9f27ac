package runner

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"sync"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/client"
	"construct/internal/cond"
)

const (
	// maxHeld is how many bytes of reports wait in memory. The rest wait on disk.
	maxHeld = 16 << 20
	// batchSize is how many bytes are sent at once, unless one report is larger.
	batchSize = 1 << 20
	// maxReport leaves room in a frame for the rest of a batch.
	maxReport = api.MaxFrame - 2*batchSize
)

// outbox holds reports until the daemon has acknowledged them. Adding one never waits for the daemon.
// Each record has a source, so a batch that is sent again after a crash changes nothing.
type outbox struct {
	dir, stream string

	mu        sync.Mutex
	pos       int64
	waiting   []encodedReport
	held      int
	spill     *os.File // unlinked, so that it goes when the runner does
	spilled   int64
	delivered int64
	changed   cond.Cond // fires whenever waiting changes
}

// encodedReport is in data, or else in size bytes at offset in the spill file.
type encodedReport struct {
	data   []byte
	offset int64
	size   int
}

func newOutbox(dir string) *outbox {
	return &outbox{dir: dir, stream: "runner-" + rand.Text()[:8]}
}

// record adds an event. Its calls come one at a time.
func (o *outbox) record(e harness.Event) {
	o.pos++
	report := func(e harness.Event) api.Report {
		return api.Report{Records: []harness.Record{{Event: e, Source: harness.Source{Stream: o.stream, Pos: o.pos}}}}
	}
	if len(e.Input) > 0 && !json.Valid(e.Input) {
		e.Input = harness.Unmapped(e.Input).Raw
	}
	if !o.add(report(e)) {
		o.add(report(harness.Trouble(fmt.Sprintf("a %s event could not be stored: it is malformed or over %d MiB",
			e.Type, maxReport>>20))))
	}
}

func (o *outbox) add(r api.Report) (ok bool) {
	data, err := json.Marshal(r)
	if err != nil || len(data) > maxReport {
		return false
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	p := encodedReport{offset: o.spilled, size: len(data)}
	if o.held < maxHeld || o.write(data) != nil { // on a full disk, memory is better than a loss
		p.data = data
		o.held += len(data)
	}
	o.waiting = append(o.waiting, p)
	o.changed.Broadcast()
	return true
}

func (o *outbox) write(data []byte) error {
	if o.spill == nil {
		f, err := os.CreateTemp(o.dir, "outbox")
		if err != nil {
			return err
		}
		o.spill, _ = f, os.Remove(f.Name()) // if it stays, it goes with the session
	}
	n, err := o.spill.WriteAt(data, o.spilled)
	o.spilled += int64(n)
	return err
}

// flush waits until all that has been added is acknowledged.
func (o *outbox) flush(ctx context.Context) error {
	o.mu.Lock()
	goal := o.delivered + int64(len(o.waiting))
	o.mu.Unlock()
	return o.changed.Await(ctx, &o.mu, func() bool { return o.delivered >= goal })
}

// deliver sends reports until ctx ends or the daemon refuses one.
func (o *outbox) deliver(ctx context.Context, c *client.Client) error {
	for {
		batch, n, err := o.next(ctx)
		if err != nil {
			return err
		}
		if err := persist(ctx, func() error {
			_, err := client.Call(ctx, c, api.SendReport, batch)
			return err
		}); err != nil {
			return fmt.Errorf("reporting to the daemon: %w", err)
		}
		o.drop(n)
	}
}

// next waits for reports, and joins the first n into one.
func (o *outbox) next(ctx context.Context) (batch api.Report, n int, err error) {
	var waiting []encodedReport
	var spill *os.File
	err = o.changed.Await(ctx, &o.mu, func() bool {
		waiting, spill = o.waiting, o.spill
		return len(waiting) > 0
	})
	if err != nil {
		return batch, 0, err
	}
	for size := 0; n < len(waiting) && size < batchSize && batch.ID == ""; n++ {
		p := waiting[n]
		if p.data == nil {
			p.data = make([]byte, p.size)
			_, err = spill.ReadAt(p.data, p.offset)
		}
		var r api.Report
		if err = cmp.Or(err, json.Unmarshal(p.data, &r)); err != nil {
			return batch, 0, fmt.Errorf("reading back a report: %w", err)
		}
		batch = api.Report{
			Records: append(batch.Records, r.Records...), ID: r.ID, Title: cmp.Or(r.Title, batch.Title),
			Drafting: cmp.Or(r.Drafting, batch.Drafting),
		}
		size += p.size
	}
	return batch, n, nil
}

func (o *outbox) drop(n int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, p := range o.waiting[:n] {
		o.held -= len(p.data)
	}
	clear(o.waiting[:n])
	o.waiting, o.delivered = o.waiting[n:], o.delivered+int64(n)
	if len(o.waiting) == 0 && o.spill != nil {
		_ = o.spill.Close() // nothing in it is needed
		o.spill, o.spilled = nil, 0
	}
	o.changed.Broadcast()
}
