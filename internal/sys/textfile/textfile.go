// Package textfile reads the small text files that people and agents write by hand.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrNotUTF8 comes with the file's text as it is, for a caller that can make do with that.
var ErrNotUTF8 = errors.New("is not UTF-8 text; save the file as UTF-8")

// Read returns a file as UTF-8 with "\n" line endings, whichever it has and with or without a BOM. It refuses
// a file of more than limit bytes, and anything but a regular file, without waiting on it.
func Read(path string, limit int64) (string, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return "", err
	}
	defer f.Close()
	info, err := f.Stat()
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a regular file; replace it with one", info.Name())
	case info.Size() > limit:
		return "", fmt.Errorf("%s is larger than %d KiB; shorten it", info.Name(), limit>>10)
	}
	data, err := io.ReadAll(transform.NewReader(io.LimitReader(f, limit), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return "", err
	}
	text, number := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), 0
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return text, fmt.Errorf("line %d of %s %w", number, info.Name(), ErrNotUTF8)
		}
	}
	return text, nil
}
