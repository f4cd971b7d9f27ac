package screen

import (
	"errors"
	"io"
	"os"
	"runtime"
	"time"

	"github.com/gdamore/tcell/v2"

	"construct/internal/sys/quickio"
)

// quickTty is tcell's tty, but read and written through quickio.
type quickTty struct {
	tcell.Tty
	file *os.File
	data io.ReadWriter
}

func openTty() (tcell.Tty, error) {
	tty, err := tcell.NewDevTty()
	if err != nil || runtime.GOOS != "linux" { // macOS cannot poll /dev/tty
		return tty, err
	}
	file, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	return quickTty{tty, file, quickio.Wrap(file)}, err
}

func (t quickTty) Read(p []byte) (int, error)  { return t.data.Read(p) }
func (t quickTty) Write(p []byte) (int, error) { return t.data.Write(p) }

func (t quickTty) Start() error {
	return errors.Join(t.file.SetReadDeadline(time.Time{}), t.Tty.Start())
}

func (t quickTty) Drain() error {
	return errors.Join(t.file.SetReadDeadline(time.Now()), t.Tty.Drain())
}
