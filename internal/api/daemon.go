package api

import (
	"time"

	"construct/harness"
)

// Status describes the running daemon.
type Status struct {
	PID       int       `json:"pid"`
	KeeperPID int       `json:"keeper_pid"`
	Version   string    `json:"version"`
	Protocol  int       `json:"protocol"`
	StartedAt time.Time `json:"started_at"`
	Sessions  int       `json:"sessions"` // live ones
	Clients   int       `json:"clients"`
	Hosts     []Host    `json:"hosts,omitempty"`
	Revision  uint64    `json:"revision"`           // rises with every change to the fleet
	Path      string    `json:"path"`               // the daemon's PATH
	Problems  []string  `json:"problems,omitempty"` // faults that last, and files that were set aside
}

// Harness describes an adapter and what is installed for it.
type Harness struct {
	ID           string                                `json:"id"`
	Description  string                                `json:"description"`
	Installed    bool                                  `json:"installed"`
	Path         string                                `json:"path,omitempty"`
	Version      string                                `json:"version,omitempty"`
	InstallHint  string                                `json:"install_hint,omitempty"`
	Transport    harness.Transport                     `json:"transport"`
	Modes        []harness.Mode                        `json:"modes"`
	Capabilities map[harness.Mode][]harness.Capability `json:"capabilities"`
	GatedBy      map[harness.Mode]harness.Gate         `json:"gated_by"`
	Verified     bool                                  `json:"verified"`
	Runs         string                                `json:"runs,omitempty"` // for a named agent, the id of its harness
}

// HarnessesRequest asks what is installed.
type HarnessesRequest struct {
	Host     string   `json:"host,omitempty"`
	Inherit  []string `json:"inherit,omitempty"`  // the environment to look in; the daemon's if empty
	Versions bool     `json:"versions,omitempty"` // run each binary to learn its version
	Cwd      string   `json:"cwd,omitempty"`      // see AgentsRequest
}

// Stopped says how the daemon stopped.
type Stopped struct {
	Lost string `json:"lost,omitempty"` // what could not be stored first, as on a full disk
}

// Operations on the daemon itself. The last two reply and then close the connection.
var (
	DaemonStatus  = op[None, Status]("daemon.status", Anyone, Local, "Describe the daemon")
	ListHarnesses = op[HarnessesRequest, []Harness]("harness.list", Anyone, Travels, "List the harnesses and the named agents")
	StopDaemon    = op[None, Stopped]("daemon.stop", People, Local, "Stop the daemon")
	RestartDaemon = op[None, None]("daemon.restart", People, Local, "Restart the daemon")
)
