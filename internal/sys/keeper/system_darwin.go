package keeper

import "golang.org/x/sys/unix"

const getTermios, setTermios = unix.TIOCGETA, unix.TIOCSETA

// adoptOrphans does nothing on macOS, where orphans always go to launchd.
func adoptOrphans() error { return nil }
