package quickio

import (
	"bytes"
	"errors"
	"io"
	"os"
	"testing"
	"time"
)

func pipe(t *testing.T) (r, w *os.File) {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = r.Close(), w.Close() })
	return r, w
}

func TestMoreThanFitsArrivesWholeAndEnds(t *testing.T) {
	r, w := pipe(t)
	if _, quick := Wrap(r).(*stream); !quick {
		t.Fatal("a pipe was not wrapped")
	}
	sent := bytes.Repeat([]byte("0123456"), 200_000)
	written := make(chan error, 1)
	go func() {
		_, err := Wrap(w).Write(sent)
		written <- errors.Join(err, w.Close())
	}()
	got, err := io.ReadAll(Wrap(r))
	if err = errors.Join(err, <-written); err != nil || !bytes.Equal(got, sent) {
		t.Fatalf("read %d of %d bytes: %v", len(got), len(sent), err)
	}
}

func TestDeadlinesAndErrors(t *testing.T) {
	r, w := pipe(t)
	_ = r.SetReadDeadline(time.Now().Add(time.Millisecond))
	if _, err := Wrap(r).Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("a read past its deadline gave %v", err)
	}
	_ = r.Close()
	if n, err := Wrap(w).Write([]byte("x")); n != 0 || err == nil {
		t.Errorf("a write to nobody gave %d, %v", n, err)
	}
}

func TestWhatCanBlockIsLeftAlone(t *testing.T) {
	file, err := os.Create(t.TempDir() + "/file")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for _, rw := range []io.ReadWriter{file, new(bytes.Buffer)} {
		if Wrap(rw) != rw {
			t.Errorf("a %T was wrapped", rw)
		}
	}
}
