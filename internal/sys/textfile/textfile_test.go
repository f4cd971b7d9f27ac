package textfile

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestEveryWayOfSavingReadsTheSame(t *testing.T) {
	for name, saved := range map[string]string{
		"clean": "é\nb\n", "BOM": "\xef\xbb\xbfé\nb\n", "CRLF": "é\r\nb\r\n", "CR": "é\rb\r",
		"UTF-16": "\xff\xfe\xe9\x00\r\x00\n\x00b\x00\n\x00",
	} {
		path := filepath.Join(t.TempDir(), "f")
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := Read(path, 1024); got != "é\nb\n" || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	dir := t.TempDir()
	if err := syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "big"), make([]byte, 1025), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"pipe": "not a regular file", ".": "not a regular file", "big": "larger than 1 KiB"} {
		if _, err := Read(filepath.Join(dir, name), 1024); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}

func TestAnotherEncodingIsNamedAndItsTextKept(t *testing.T) {
	for saved, line := range map[string]string{"a\ncaf\xe9\n": "line 2 of f ", "a\x00\n\x00": "line 1 of f "} {
		path := filepath.Join(t.TempDir(), "f")
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := Read(path, 1024); got != saved || !errors.Is(err, ErrNotUTF8) || !strings.HasPrefix(err.Error(), line) {
			t.Errorf("%q: got %q, %v", saved, got, err)
		}
	}
}
