package keeper

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"construct/internal/sys/paths"
)

const (
	// MaxLog is the size at which the daemon's log replaces the one older log that is kept.
	MaxLog = 4 << 20
	// maxReason bounds what is quoted of a crashed daemon's output.
	maxReason = 500
)

// logFile copies the daemon's stderr into the bounded log, and remembers the line that best explains a crash.
type logFile struct {
	path string
	echo io.Writer // a keeper in the foreground shows the log too
	pipe int

	mu       sync.Mutex
	line     []byte // the start of the line being written
	reason   string
	panicked bool
}

// follow copies the pipe for as long as the process lives.
func (l *logFile) follow() {
	for {
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(l.pipe), Events: unix.POLLIN}}, -1)
		l.drain()
	}
}

func (l *logFile) drain() {
	l.mu.Lock()
	defer l.mu.Unlock()
	var buffer [16 << 10]byte
	for {
		n, _ := unix.Read(l.pipe, buffer[:])
		if n <= 0 {
			return
		}
		l.store(buffer[:n])
		l.watch(buffer[:n])
	}
}

func (l *logFile) watch(text []byte) {
	for part := range bytes.Lines(text) {
		l.line = append(l.line, part[:min(len(part), maxReason-len(l.line))]...)
		if part[len(part)-1] != '\n' {
			return
		}
		if line := strings.TrimSpace(string(l.line)); line != "" && !l.panicked {
			l.reason = line
			l.panicked = strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") ||
				strings.HasPrefix(line, "SIG")
		}
		l.line = l.line[:0]
	}
}

// crashReason returns the panic or else the last line of the daemon that has just gone.
func (l *logFile) crashReason() string {
	l.drain()
	l.mu.Lock()
	defer l.mu.Unlock()
	reason := l.reason
	l.line, l.reason, l.panicked = nil, "", false
	return reason
}

// Write adds the keeper's own lines.
func (l *logFile) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.store(p)
	return len(p), nil
}

// store drops what cannot be written: there is nowhere left to report that.
func (l *logFile) store(p []byte) {
	_, _ = l.echo.Write(p)
	if info, err := os.Stat(l.path); err == nil && info.Size()+int64(len(p)) > MaxLog {
		_ = os.Rename(l.path, l.path+".1")
	}
	if file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		_, _ = file.Write(p)
		_ = file.Close()
	}
}

func faultPath(d paths.Dirs) string { return filepath.Join(d.Run, "fault") }

// Fault says why the daemon keeps crashing. It is empty unless the keeper is waiting to try again, or has given up.
func Fault(d paths.Dirs) string {
	reason, _ := os.Readlink(faultPath(d))
	return reason
}

// setFault keeps the reason as the target of a link, which appears whole or not at all.
func setFault(d paths.Dirs, reason string) {
	_ = os.Remove(faultPath(d))
	if reason != "" {
		_ = os.Symlink(strings.ReplaceAll(reason, "\x00", ""), faultPath(d))
	}
}
