package proc

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"
)

// AccountShell returns the login shell of this process's user, or /bin/sh for one who has none.
// It asks the system, since an account need not be in /etc/passwd.
var AccountShell = sync.OnceValue(func() string {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, "getent", "passwd", strconv.Itoa(os.Getuid()))
	if runtime.GOOS == "darwin" {
		cmd = exec.CommandContext(ctx, "/usr/bin/id", "-P")
	}
	out, _ := cmd.Output() // without an entry it prints nothing
	entry := strings.TrimSpace(string(out))
	shell := entry[strings.LastIndexByte(entry, ':')+1:]
	if name := filepath.Base(shell); shell == "" || name == "nologin" || name == "false" {
		return "/bin/sh"
	}
	return shell
})
