package proc

import "golang.org/x/sys/unix"

// PTYSetting is the sysctl that limits the number of PTYs.
const PTYSetting = "kern.tty.ptmx_max"

// MaxPTYs returns how many PTYs the system allows, if it tells.
func MaxPTYs() (limit int, known bool) {
	n, err := unix.SysctlUint32(PTYSetting)
	return int(n), err == nil
}

// Quarantined reports whether Gatekeeper holds a file back, as it does one that a browser downloaded.
func Quarantined(path string) bool {
	_, err := unix.Getxattr(path, "com.apple.quarantine", nil)
	return err == nil
}

// LacksKeychain reports whether a process is cut off from the login keychain, as all that start over ssh are.
func LacksKeychain(pid int) bool { return Getenv(pid, "SSH_CONNECTION") != "" }
