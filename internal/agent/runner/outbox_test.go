package runner

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"construct/harness"
)

func TestOutboxKeepsOrderThroughMemoryAndDisk(t *testing.T) {
	dir := t.TempDir()
	o := newOutbox(dir)
	const events = 40
	for i := range events {
		o.record(harness.Said(harness.Assistant, strconv.Itoa(i)+" "+strings.Repeat("x", 600<<10)))
	}
	if o.held > maxHeld+batchSize || o.spilled == 0 {
		t.Errorf("%d bytes are in memory and %d on disk", o.held, o.spilled)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("a killed runner would leave %v behind", left)
	}
	for seen := 0; seen < events; {
		batch, n, err := o.next(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for _, r := range batch.Records {
			if number, _, _ := strings.Cut(r.Text, " "); number != strconv.Itoa(seen) || r.Source.Pos != int64(seen+1) {
				t.Fatalf("record %d is number %s at position %d", seen, number, r.Source.Pos)
			}
			seen++
		}
		o.drop(n)
	}
	if err := o.flush(t.Context()); err != nil || o.held != 0 || o.spill != nil {
		t.Errorf("after delivery: %v, %d bytes held, file %v", err, o.held, o.spill)
	}
}

func TestMalformedInputIsKeptAsText(t *testing.T) {
	o := newOutbox(t.TempDir())
	o.record(harness.ToolCalled("1", "shell", []byte(`{"cut":`)))
	batch, _, err := o.next(t.Context())
	if err != nil || string(batch.Records[0].Input) != `"{\"cut\":"` {
		t.Errorf("got %+v, %v", batch, err)
	}
}
