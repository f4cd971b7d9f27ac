package keeper

import (
	"errors"
	"os"
	"syscall"
	"testing"
	"testing/synctest"
)

func TestAFullSocketIsWaitedForButNotForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for refusals, want := range map[int]error{50: nil, 1 << 20: syscall.EMSGSIZE} {
			err := retryWhileFull(func() error {
				if refusals--; refusals < 0 {
					return nil
				}
				return os.NewSyscallError("sendmsg", syscall.EMSGSIZE)
			})
			if !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		}
	})
}
