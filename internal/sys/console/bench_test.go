package console

import (
	"bytes"
	"fmt"
	"testing"
)

// BenchmarkFlood measures plain lines from a PTY to the emulator, with and without the journal.
func BenchmarkFlood(b *testing.B) {
	chunk := bytes.Repeat([]byte("the quick brown fox jumps over the lazy dog, again and again and again\r\n"), 1<<14)
	for _, disk := range []bool{true, false} {
		b.Run(fmt.Sprint("disk=", disk), func(b *testing.B) {
			s := newSession(b, disk)
			b.SetBytes(int64(len(chunk)))
			for b.Loop() {
				_, _ = s.program.Write(chunk)
			}
			s.say("")
		})
	}
}
