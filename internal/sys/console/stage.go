package console

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const (
	stageSize = 64 << 10
	// The head is three numbers: the format's version, and the log and offset at which the staged bytes belong.
	stageHead = 3 * 8
)

// stage is the buffer that a PTY is read into. It is zero past its content, so that a shared one needs no length:
// the read itself leaves the file complete. Zeros at the end of the output are lost, and terminals ignore those.
type stage struct {
	memory []byte
	used   int
	path   string // empty if it is ordinary memory
}

func privateStage() *stage { return &stage{memory: make([]byte, stageSize/4)} }

func sharedStage(path string) (*stage, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// Writing the zeros reserves their room. A hole would fault once the disk is full.
	var memory []byte
	if _, err = file.Write(make([]byte, stageSize)); err == nil {
		memory, err = unix.Mmap(int(file.Fd()), 0, stageSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	return &stage{memory: memory, path: path}, nil
}

func (s *stage) content() []byte { return s.memory[stageHead : stageHead+s.used] }

func (s *stage) room() []byte { return s.memory[stageHead+s.used:] }

// reset empties the stage for bytes that belong at offset in a log. The head changes only once the content is gone.
func (s *stage) reset(log, offset int64) {
	clear(s.content())
	s.used = 0
	for i, n := range [...]int64{version, log, offset} {
		binary.LittleEndian.PutUint64(s.memory[8*i:], uint64(n))
	}
}

// rest gives back the memory of a quiet session, all but the page that the next echo lands in.
func (s *stage) rest() {
	if s.path != "" {
		_ = unix.Madvise(s.memory[min(os.Getpagesize(), stageSize):], unix.MADV_DONTNEED)
	}
}

func (s *stage) remove() {
	if s.path != "" {
		_ = unix.Munmap(s.memory)
		_ = os.Remove(s.path)
	}
}

// unspilled returns the bytes in a dead daemon's stage that did not reach its last log, which has the given size.
func unspilled(path string, log, size int64) []byte {
	data, _ := os.ReadFile(path)
	number := func(i int) int64 { return int64(binary.LittleEndian.Uint64(data[8*i:])) }
	if len(data) < stageHead || number(0) != version || number(1) != log {
		return nil
	}
	content := bytes.TrimRight(data[stageHead:], "\x00")
	return content[min(max(size-number(2), 0), int64(len(content))):]
}
