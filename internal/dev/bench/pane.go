package main

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"time"
	"unicode"

	"golang.org/x/sys/unix"
)

// This file holds the programs that run inside the panes: this binary, with one of these arguments.
const (
	paneArg    = "__pane"
	painterArg = "__painter"
)

// The keys that the pane's program obeys, besides those of the payloads. A payload's key in upper
// case prints it ten times.
const (
	echoKey    = '_' // is printed; it is part of no escape sequence that a multiplexer sends
	clearKey   = 'k'
	endlessKey = 'f' // floods until Ctrl+C
)

// mark is what the pane's program prints when it has started (0) and after its nth command. No
// other output holds it, so the host need only look for its bytes, and spends no time emulating.
func mark(n int) string { return string(rune(0x100 + n%0x80)) }

// pane obeys keys.
func pane(dir string) error {
	stty := exec.Command("stty", "-icanon", "-echo", "noflsh") // or Ctrl+C could discard the mark that follows it
	stty.Stdin = os.Stdin
	if err := stty.Run(); err != nil {
		return err
	}
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	_, err := os.Stdout.WriteString(mark(0) + "\n")
	for key, n := []byte{0}, 0; err == nil; {
		if _, err := os.Stdin.Read(key); err != nil {
			return err
		}
		switch k := rune(key[0]); {
		case k == echoKey:
			_, err = os.Stdout.Write(key)
			continue
		case k == clearKey:
			_, err = os.Stdout.WriteString("\x1b[H\x1b[2J")
		case k == endlessKey:
			for err == nil && len(interrupts) == 0 {
				err = cat(payloadPath(dir, payloads[0].key), interrupts)
			}
			<-interrupts
		case unicode.IsUpper(k):
			for i := 0; i < 10 && err == nil; i++ {
				err = cat(payloadPath(dir, byte(unicode.ToLower(k))), nil)
			}
		default:
			err = cat(payloadPath(dir, key[0]), nil)
		}
		if n++; err == nil {
			_, err = os.Stdout.WriteString(mark(n) + "\n")
		}
	}
	return err
}

// cat prints a file, or as much as it has when a signal is waiting.
func cat(path string, stop chan os.Signal) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	for buf := make([]byte, 128<<10); len(stop) == 0; {
		if n, err := io.CopyBuffer(struct{ io.Writer }{os.Stdout}, io.LimitReader(f, int64(len(buf))), buf); n == 0 ||
			err != nil {
			return err
		}
	}
	return nil
}

// gateFile is locked by the benchmark for as long as the painters are to wait.
const gateFile = "gate"

// painter repaints its screen ten times a second, once the gate is open.
func painter(dir string) error {
	gate, err := os.Open(filepath.Join(dir, gateFile))
	if err != nil {
		return err
	}
	defer gate.Close()
	var screens [8][]byte
	r := seeded()
	for i := range screens {
		screens[i] = repaint(nil, r, i)
	}
	if err := unix.Flock(int(gate.Fd()), unix.LOCK_SH); err != nil {
		return err
	}
	const period = time.Second / 10
	time.Sleep(period * time.Duration(os.Getpid()*37%100) / 100) // agents do not paint in step
	for i, tick := 0, time.Tick(period); err == nil; i++ {
		<-tick
		_, err = os.Stdout.Write(screens[i%len(screens)])
	}
	return err
}
