package stdio

import (
	"context"
	"errors"
	"io"
	"os"
	"time"
)

// Size returns how long a file is, or 0 if there is none yet.
func Size(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// ReadFrom hands over the records that a program has added to one of its own files after offset.
func ReadFrom(path string, offset int64, handle func(record []byte)) error {
	f, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	records := Records(handle)
	_, err = io.Copy(records, io.NewSectionReader(f, offset, Size(path)))
	return errors.Join(err, records.Close())
}

// followPoll is how often Follow looks at a file.
const followPoll = 300 * time.Millisecond

// Follow hands over the records that a program adds to one of its own files after offset, until ctx ends.
// The file need not have a path yet.
func Follow(ctx context.Context, path func() string, offset int64, handle func(record []byte)) {
	records, name := Records(handle), ""
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(followPoll):
		}
		if name == "" {
			name = path()
		}
		if f, err := os.Open(name); err == nil {
			n, _ := io.Copy(records, io.NewSectionReader(f, offset, Size(name))) // the rest is read next time
			offset += n
			_ = f.Close()
		}
	}
}
