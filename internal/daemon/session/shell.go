package session

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"construct/harness"
	"construct/internal/sys/proc"
)

// shellReading tells whether a shell is at its prompt. The caller holds probing.
func (c *child) shellReading(pasting bool) harness.Reading {
	p := &c.probe
	r := harness.Reading{State: harness.Idle, Signal: "foreground process", Seen: "the shell itself"}
	switch {
	case p.foreground != c.pid && p.prompt.Load() == int64(p.foreground):
		r.Signal, r.Seen = "OSC 133", "a prompt in "+oneLine(strings.Join(p.argv, " "))
	case p.foreground != c.pid && (!pasting || !p.inShell()):
		r.State, r.Detail = harness.Working, oneLine(strings.Join(p.argv, " "))
		r.Seen = r.Detail
	case p.printed.Load() == 0 && c.session.snapshot().State == harness.Starting:
		r.State = harness.Starting
	case p.editor && !pasting:
		r.State, r.Seen = harness.Working, "the shell has left its prompt"
	}
	p.editor = p.editor || pasting && p.foreground == c.pid
	return r
}

// inShell reports whether the foreground is a shell, as one inside the session's own or inside a sandbox may be.
func (p *probe) inShell() bool {
	return len(p.argv) > 0 && slices.Contains([]string{"bash", "zsh", "fish"},
		strings.TrimPrefix(filepath.Base(p.argv[0]), "-"))
}

// frontShell returns the process of the shell that the user types in: the session's own, or one started from that.
// The caller holds probing.
func (c *child) frontShell(atPrompt bool) int {
	p := &c.probe
	isScript := func(arg string) bool { return !strings.HasPrefix(arg, "-") }
	shells := []string{"bash", "zsh", "fish", "sh", "dash", "ksh", "tcsh", "nu", "elvish", "pwsh"}
	switch {
	case p.foreground == c.pid:
		p.nested = 0
	case len(p.argv) > 0 && !slices.ContainsFunc(p.argv[1:], isScript) &&
		slices.Contains(shells, strings.TrimPrefix(filepath.Base(p.argv[0]), "-")), atPrompt && p.inShell():
		p.nested = p.foreground
	}
	return cmp.Or(p.nested, c.pid)
}

// shellFolder returns where the shell is. The name that it gave by OSC 7 keeps the links that the user went
// through, but may be stale or another machine's, so it counts only if it is that same folder.
func (c *child) shellFolder(named string, atPrompt bool) string {
	actual := proc.Cwd(c.frontShell(atPrompt))
	if named != "" && named != actual {
		a, errA := os.Stat(actual)
		b, errB := os.Stat(named)
		if errA == nil && errB == nil && os.SameFile(a, b) {
			return named
		}
	}
	return actual
}

// noteShellMark takes an OSC 133 mark. It is the only sign of a prompt behind a program such as ssh.
func (c *child) noteShellMark(mark string) {
	switch kind, _, _ := strings.Cut(mark, ";"); kind {
	case "A", "B":
		c.probe.prompt.Store(int64(c.console.Foreground()))
	case "C":
		c.probe.prompt.Store(0)
	}
}
