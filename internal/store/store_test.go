package store

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"construct/harness"
)

type note struct {
	Text string `json:"text"`
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestADamagedFileIsSetAsideAndItsCopyUsed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.json")
	must(t, Open(path, 1).Save(note{"first"}))
	must(t, Open(path, 1).Save(note{"second"}))
	must(t, os.Truncate(path, 9))

	var got note
	warning, err := Open(path, 1).Load(&got)
	if err != nil || got.Text != "second" || !strings.Contains(warning, "damaged") {
		t.Fatalf("got %+v, %q, %v", got, warning, err)
	}
	aside, _ := filepath.Glob(path + ".damaged-*")
	if len(aside) != 1 {
		t.Fatalf("set aside: %v", aside)
	}
	if kept, _ := os.ReadFile(aside[0]); len(kept) != 9 {
		t.Errorf("the damaged file now holds %q", kept)
	}
	if warning, err := Open(path, 1).Load(&got); warning != "" || err != nil {
		t.Errorf("loading again: %q, %v", warning, err)
	}
}

func TestANewerFileIsRefusedAndNeverRewritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.json")
	must(t, Open(path, 2, shout).Save(note{"future"}))
	before, _ := os.ReadFile(path)

	f := Open(path, 1)
	_, loadErr := f.Load(new(note))
	saveErr := f.Save(note{"past"})
	after, _ := os.ReadFile(path)
	if !errors.Is(loadErr, ErrNewer) || !errors.Is(saveErr, ErrNewer) || string(after) != string(before) {
		t.Fatalf("load: %v, save: %v, file: %s", loadErr, saveErr, after)
	}
}

func shout(old []byte) ([]byte, error) {
	return []byte(strings.ReplaceAll(string(old), "hello", "HELLO")), nil
}

func TestAnOlderFileIsMigratedStepByStepAndRewrittenOnlyBySave(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.json")
	repeat := func(old []byte) ([]byte, error) {
		return []byte(strings.ReplaceAll(string(old), "HELLO", "HELLO HELLO")), nil
	}
	must(t, Open(path, 1).Save(note{"hello"}))
	before, _ := os.ReadFile(path)

	var got note
	f := Open(path, 3, shout, repeat)
	if found, problem := f.Restore(&got); !found || problem != "" || got.Text != "HELLO HELLO" {
		t.Fatalf("got %+v, %v, %q", got, found, problem)
	}
	if after, _ := os.ReadFile(path); string(after) != string(before) {
		t.Errorf("loading rewrote the file: %s", after)
	}
	must(t, f.Save(got))
	if _, err := Open(path, 3, shout, repeat).Load(&got); err != nil || got.Text != "HELLO HELLO" {
		t.Errorf("a saved file was migrated again: %+v, %v", got, err)
	}
}

func record(seq int64) harness.Record {
	return harness.Record{Event: harness.Event{Seq: seq, Turn: int(seq / 10), Type: harness.Message, Text: strings.Repeat("x", int(seq%7)*300)}}
}

func seqs(t *testing.T, tr *Transcript, from From) (got []int64) {
	t.Helper()
	must(t, tr.Read(from, func(r harness.Record) bool {
		got = append(got, r.Seq)
		return true
	}))
	return got
}

func TestReadingStartsAnywhereAcrossBothFiles(t *testing.T) {
	tr, _, err := OpenTranscript(filepath.Join(t.TempDir(), "transcript.jsonl"))
	must(t, err)
	tr.limit = 200 << 10
	var all []int64
	for seq := int64(1); seq <= 300; seq++ {
		must(t, tr.Append(record(seq)))
		all = append(all, seq)
	}
	if _, err := os.Stat(tr.earlier()); err != nil {
		t.Fatal(err)
	}
	for seq := 1; seq <= 301; seq += 12 {
		if got := seqs(t, tr, From{Seq: int64(seq)}); !slices.Equal(got, all[seq-1:]) {
			t.Fatalf("from %d: %v", seq, got)
		}
	}
	if got := seqs(t, tr, From{Turn: 25}); !slices.Equal(got, all[249:]) {
		t.Fatalf("from turn 25: %v", got)
	}
}

func TestATornLastLineIsSetAside(t *testing.T) {
	path := filepath.Join(t.TempDir(), "transcript.jsonl")
	tr, _, err := OpenTranscript(path)
	must(t, err)
	must(t, tr.Append(record(1), record(2), record(3)))
	must(t, os.Truncate(path, tr.size-5))

	tr, warning, err := OpenTranscript(path)
	must(t, err)
	must(t, tr.Append(record(3), record(4)))
	if got := seqs(t, tr, From{}); !slices.Equal(got, []int64{1, 2, 3, 4}) || !strings.Contains(warning, "cut short") {
		t.Fatalf("got %v, %q", got, warning)
	}
}

func TestRecordsThatTheDiskRefusesAreKeptAndWrittenLater(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "absent")
	tr, _, err := OpenTranscript(filepath.Join(dir, "transcript.jsonl"))
	must(t, err)
	if tr.Append(record(1)) == nil {
		t.Fatal("writing into a missing folder succeeded")
	}
	if got := seqs(t, tr, From{}); !slices.Equal(got, []int64{1}) {
		t.Fatalf("from memory: %v", got)
	}
	must(t, os.Mkdir(dir, 0o700))
	must(t, tr.Append(record(2)))
	tr, _, err = OpenTranscript(tr.path)
	must(t, err)
	if got := seqs(t, tr, From{}); !slices.Equal(got, []int64{1, 2}) {
		t.Fatalf("from disk: %v", got)
	}
}
