package api

// TrustRequest names a repository by a folder in it, or by a session that works on it.
type TrustRequest struct {
	Target
	Dir string `json:"dir,omitempty"` // absolute
	// Digest is that of the commands that the user was shown. SetTrust refuses if they have changed since.
	Digest string `json:"digest,omitempty"`
	Revoke bool   `json:"revoke,omitempty"`
}

// Trust is a repository's own commands and named agents, and whether they may run.
type Trust struct {
	File       string       `json:"file"`
	Setup      string       `json:"setup,omitempty"`
	Teardown   string       `json:"teardown,omitempty"`
	Check      string       `json:"check,omitempty"`
	Agents     []NamedAgent `json:"agents,omitempty"`
	LayoutFile string       `json:"layout_file,omitempty"`
	Panes      []string     `json:"panes,omitempty"` // what each pane of the layout file starts
	Digest     string       `json:"digest"`
	Trusted    bool         `json:"trusted"`
}

// SetupsRequest selects set-up commands: on one host, and all of them unless Key is set.
type SetupsRequest struct {
	Host string `json:"host,omitempty"`
	Key  string `json:"key,omitempty"` // CreateRequest.SetupKey
}

// SetupOutput is the next piece of what a set-up command prints. The first piece is the command itself.
type SetupOutput struct {
	Branch string `json:"branch"`
	Text   string `json:"text"`
}

// Operations on the commands of worktrees. WatchSetups starts with the output so far of those that are running.
var (
	GetTrust    = op[TrustRequest, Trust]("trust.get", Anyone, Travels, "Show a repository's commands")
	SetTrust    = op[TrustRequest, Trust]("trust.set", People, Travels, "Trust a repository's commands")
	WatchSetups = stream[SetupsRequest, SetupOutput]("worktree.setups", Anyone, Travels,
		"Follow the output of worktrees' set-up commands")
)
