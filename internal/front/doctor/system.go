package doctor

import (
	"fmt"
	"os"

	"github.com/kballard/go-shellquote"

	"construct/internal/api"
	"construct/internal/sys/proc"
)

// system is what the operating system says of its limits on construct.
type system struct {
	maxPTYs     int    // 0 if it does not tell
	quarantined string // the binary's path, if Gatekeeper holds it back
	noKeychain  bool   // the daemon's sessions cannot read the login keychain
}

// checkSystem looks at the limits. The status is zero if no daemon answers.
func checkSystem(status api.Status) []Finding {
	var s system
	s.maxPTYs, _ = proc.MaxPTYs()
	if self, err := os.Executable(); err == nil && proc.Quarantined(self) {
		s.quarantined = self
	}
	s.noKeychain = status.KeeperPID != 0 && proc.LacksKeychain(status.KeeperPID)
	return s.findings(status.Sessions)
}

func (s system) findings(liveSessions int) (findings []Finding) {
	if s.maxPTYs > 0 && s.maxPTYs < api.MaxLiveSessions {
		f := Finding{"terminals", OK, fmt.Sprintf("the system has %d PTYs, and each live session takes one", s.maxPTYs), ""}
		if liveSessions*5 >= s.maxPTYs*4 {
			f.Status, f.Remedy = Warning, "end some sessions, or run `sudo sysctl -w "+proc.PTYSetting+"=999`"
		}
		findings = append(findings, f)
	}
	if s.quarantined != "" {
		findings = append(findings, Finding{
			"quarantine", Warning, s.quarantined + " is marked as downloaded, so macOS may refuse to run it for hooks",
			shellquote.Join("xattr", "-d", "com.apple.quarantine", s.quarantined),
		})
	}
	if s.noKeychain {
		findings = append(findings, Finding{
			"keychain", Warning, "the daemon was started over ssh, so agents cannot read their logins from the Keychain",
			"run `construct daemon stop`, then `construct daemon start` in a terminal on the Mac's own screen",
		})
	}
	return findings
}
