package proc

import (
	"os"
	"strconv"
	"strings"
)

// PTYSetting is the sysctl that limits the number of PTYs.
const PTYSetting = "kernel.pty.max"

// MaxPTYs returns how many PTYs the system allows, if it tells.
func MaxPTYs() (limit int, known bool) {
	text, _ := os.ReadFile("/proc/sys/kernel/pty/max") // without it there is no number
	n, err := strconv.Atoi(strings.TrimSpace(string(text)))
	return n, err == nil
}

// Quarantined reports whether the system holds a downloaded file back. Linux never does.
func Quarantined(string) bool { return false }

// LacksKeychain reports whether a process is cut off from the system's store of logins. Linux has no such store.
func LacksKeychain(int) bool { return false }
