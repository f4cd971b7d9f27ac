package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/client"
)

// Sizes of the pages that the reading tools return.
const (
	pageBytes     = MaxOutput - 2000 // leaves room for a heading and a closing note
	eventBytes    = 4000
	defaultEvents = 100
	defaultLines  = 200
)

func readingTools() []Tool {
	return []Tool{
		define("agentd_list_sessions", Reads,
			"List the fleet's sessions, one JSON object to a line. States: starting, working, blocked (needs a person), "+
				"idle (awaits a prompt), unknown, and done or errored (the process is gone).",
			(*Kit).listSessions),
		define("agentd_get_session", Reads,
			"Get all that is known of one session: state, model, usage, worktree, scope and exit code.",
			(*Kit).getSession),
		define("agentd_get_transcript", Reads,
			"Read an agent's conversation: prompts, answers, tool calls and approvals, each with its sequence number. "+
				"By default the latest part. For a shell use agentd_get_output.",
			(*Kit).getTranscript),
		define("agentd_get_output", Reads,
			"Read the last lines of a session's terminal as plain text. Use it for shells, "+
				"or to see what an agent's screen shows.",
			(*Kit).getOutput),
		define("agentd_get_diff", Reads,
			"Read what a session has changed, as a list of files and a unified diff: in a worktree everything since "+
				"the branch point, committed or not, new files too; elsewhere against HEAD.",
			(*Kit).getDiff),
		define("agentd_list_harnesses", Reads,
			"List the programs and the named agents that a session can run, whether each is installed, and what it can "+
				"do in each mode.",
			(*Kit).listHarnesses),
	}
}

// brief is the part of a session that a coordinator needs.
type brief struct {
	ID       string        `json:"id"`
	Title    string        `json:"title"`
	Harness  string        `json:"harness"`
	Mode     harness.Mode  `json:"mode"`
	State    harness.State `json:"state"`
	Detail   string        `json:"detail,omitempty"`
	Cwd      string        `json:"cwd"`
	Branch   string        `json:"branch,omitempty"`
	Group    string        `json:"group,omitempty"`
	Parent   string        `json:"parent,omitempty"`
	Pinned   bool          `json:"pinned,omitempty"`
	Archived bool          `json:"archived,omitempty"`
	ExitCode *int          `json:"exit_code,omitempty"`
	You      bool          `json:"you,omitempty"`
}

func briefOf(s api.Session) brief {
	b := brief{
		ID:       s.ID,
		Title:    s.Title,
		Harness:  s.Harness,
		Mode:     s.Mode,
		State:    s.State,
		Detail:   Clip(s.Detail, eventBytes),
		Cwd:      s.Cwd,
		Branch:   s.Branch,
		Group:    s.Group,
		Parent:   s.Parent,
		Pinned:   s.Pinned,
		Archived: s.Archived,
		ExitCode: s.ExitCode,
	}
	if s.Worktree != nil {
		b.Branch = s.Worktree.Branch
	}
	return b
}

func briefly(s api.Session, err error) (Result, error) { return asJSON(briefOf(s), err) }

type listInput struct {
	All    bool `json:"all,omitempty" jsonschema:"Include archived sessions."`
	Offset int  `json:"offset,omitempty" jsonschema:"Skip so many, to read on in a long list."`
}

func (k *Kit) listSessions(ctx context.Context, in listInput) (Result, error) {
	me, err := k.self(ctx)
	if err != nil {
		return Result{}, err
	}
	sessions, err := callRetrying(ctx, k, api.ListSessions, api.ListRequest{All: in.All})
	if err != nil {
		return Result{}, err
	}
	var out strings.Builder
	for i := max(in.Offset, 0); i < len(sessions); i++ {
		b := briefOf(sessions[i])
		b.You = b.ID == me.ID
		line, err := asJSON(b, nil)
		if err != nil {
			return Result{}, err
		}
		if out.Len()+len(line.Text) > pageBytes {
			fmt.Fprintf(&out, "[%d more: call again with offset=%d]\n", len(sessions)-i, i)
			break
		}
		fmt.Fprintln(&out, line.Text)
	}
	return Result{Text: cmp.Or(out.String(), "No sessions.")}, nil
}

func (k *Kit) getSession(ctx context.Context, in named) (Result, error) {
	return asJSON(callRetrying(ctx, k, api.GetSession, in.target()))
}

type transcriptInput struct {
	named
	After *int64 `json:"after,omitempty" jsonschema:"Read on from this sequence number; 0 is the beginning. A long first record is then given whole."`
}

var errPageFull = errors.New("the page is full")

func (k *Kit) getTranscript(ctx context.Context, in transcriptInput) (Result, error) {
	c, err := k.connect(ctx)
	if err != nil {
		return Result{}, err
	}
	request := api.EventsRequest{Target: in.target(), Last: defaultEvents}
	if in.After != nil {
		request.After, request.Last = *in.After, 0
	}
	var lines []string
	var size int
	err = client.Events(ctx, c, request, func(e harness.Event) error {
		text, limit := describe(e), eventBytes
		if text == "" {
			return nil
		}
		if in.After != nil && len(lines) == 0 {
			limit = pageBytes - eventBytes
		}
		line := fmt.Sprintf("#%d %s", e.Seq, Clip(text, limit))
		size += len(line) + 1
		if size > pageBytes && in.After != nil {
			lines = append(lines, fmt.Sprintf("[more: call again with after=%d]", e.Seq-1))
			return errPageFull
		}
		for lines = append(lines, line); size > pageBytes; lines = lines[1:] {
			size -= len(lines[0]) + 1
		}
		return nil
	})
	if err != nil && !errors.Is(err, errPageFull) {
		return Result{}, err
	}
	return Result{
		Text: cmp.Or(strings.Join(lines, "\n"), "Nothing has been said. agentd_get_output reads the terminal."),
	}, nil
}

// describe puts an event in words; it returns nothing for bookkeeping.
func describe(e harness.Event) string {
	switch e.Type {
	case harness.Message:
		return e.Role + ": " + e.Text
	case harness.ToolUse:
		return fmt.Sprintf("calls %s %s", e.Name, e.Input)
	case harness.ToolResult:
		if e.Output == nil {
			return ""
		}
		if e.IsError != nil && *e.IsError {
			return "tool failed: " + *e.Output
		}
		return "tool result: " + *e.Output
	case harness.ApprovalRequested:
		return fmt.Sprintf("asks for approval: %s %s", e.Name, e.Text)
	case harness.ApprovalResolved:
		return strings.TrimSpace(fmt.Sprintf("approval %s %s", e.Decision, e.Reason))
	case harness.TurnEnded:
		return strings.TrimSpace(fmt.Sprintf("turn %d %s %s", e.Turn, e.Status, e.Message))
	case harness.ErrorReported:
		return "error: " + e.Message
	case harness.Notice:
		return "notice: " + e.Message
	default:
		return ""
	}
}

type outputInput struct {
	named
	Lines  int  `json:"lines,omitempty" jsonschema:"How many of the last lines. Default: 200."`
	Screen bool `json:"screen,omitempty" jsonschema:"Only what is on the screen now."`
}

func (k *Kit) getOutput(ctx context.Context, in outputInput) (Result, error) {
	out, err := callRetrying(ctx, k, api.Output,
		api.OutputRequest{Target: in.target(), Screen: in.Screen, Lines: cmp.Or(max(in.Lines, 0), defaultLines)})
	return Result{Text: cmp.Or(out.Text, "No output.")}, err
}

type diffInput struct {
	namedOrOwn
	Path string `json:"path,omitempty" jsonschema:"Only this file or folder, as the list of files names it."`
	Turn int    `json:"turn,omitempty" jsonschema:"Only what this turn changed."`
}

func (k *Kit) getDiff(ctx context.Context, in diffInput) (Result, error) {
	target, err := k.orOwn(ctx, in.namedOrOwn)
	if err != nil {
		return Result{}, err
	}
	diff, err := callRetrying(ctx, k, api.GetDiff, api.DiffRequest{Target: target, Turn: in.Turn})
	if err != nil {
		return Result{}, err
	}
	if only := path.Clean(in.Path); only != "." {
		diff.Files = slices.DeleteFunc(diff.Files,
			func(f api.FileDiff) bool { return !strings.HasPrefix(f.Path+"/", only+"/") })
		diff.Base += ", in " + only
	}
	return Result{Text: diffText(diff)}, nil
}

// diffText lists every file, then gives the patches that fit whole.
func diffText(diff api.Diff) string {
	if len(diff.Files) == 0 {
		return fmt.Sprintf("No changes (base: %s).", diff.Base)
	}
	var list, patches strings.Builder
	room := pageBytes
	for _, f := range diff.Files {
		room -= len(f.Member) + len(f.Path) + len(" +1000 -1000 (left out: ask with path)\n")
	}
	for _, f := range diff.Files {
		if f.Member != "" {
			list.WriteString(f.Member + ": ")
			f.Patch = "# " + f.Member + "\n" + f.Patch
		}
		fmt.Fprintf(&list, "%s +%d -%d", f.Path, f.Added, f.Removed)
		if len(diff.Files) == 1 || patches.Len()+len(f.Patch) <= room {
			patches.WriteString(f.Patch)
		} else {
			list.WriteString(" (left out: ask with path)")
		}
		list.WriteByte('\n')
	}
	return fmt.Sprintf("Base: %s\n%s\n%s", diff.Base, &list, &patches)
}

type harnessesInput struct {
	Host string `json:"host,omitempty" jsonschema:"A host from the user's configuration. Default: this one."`
}

func (k *Kit) listHarnesses(ctx context.Context, in harnessesInput) (Result, error) {
	me, err := k.self(ctx)
	if err != nil {
		return Result{}, err
	}
	req := api.HarnessesRequest{Host: in.Host, Inherit: environment(me)}
	if in.Host == "" {
		req.Cwd = me.Cwd
	}
	harnesses, err := callRetrying(ctx, k, api.ListHarnesses, req)
	for i, h := range harnesses {
		if !h.Installed {
			harnesses[i].Capabilities, harnesses[i].GatedBy = nil, nil
		}
	}
	return asJSON(harnesses, err)
}
