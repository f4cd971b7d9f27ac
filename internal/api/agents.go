package api

import "construct/harness"

// NamedAgent is a name for a way of starting an agent. It can stand wherever a harness's id does.
type NamedAgent struct {
	Name        string        `json:"name"`
	Description string        `json:"description,omitempty"`
	Harness     string        `json:"harness"`
	Model       string        `json:"model,omitempty"`
	Profile     string        `json:"profile,omitempty"`
	Scope       harness.Scope `json:"scope,omitzero"` // with its system prompt
	Worktree    bool          `json:"worktree"`
	Source      string        `json:"source"`            // the file that defines it
	Problem     string        `json:"problem,omitempty"` // why it cannot be started
}

// AgentsRequest asks for the user's named agents, and those of the repository that a folder is in.
type AgentsRequest struct {
	Host string `json:"host,omitempty"`
	Cwd  string `json:"cwd,omitempty"` // absolute; the caller's session's folder if empty
}

// ListAgents lists them by name.
var ListAgents = op[AgentsRequest, []NamedAgent]("agent.list", Anyone, Travels, "List the named agents")
