package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/api"
	"construct/internal/client"
	"construct/internal/sys/paths"
	"construct/term"
)

func (a *app) lookCommands() []*cobra.Command {
	return []*cobra.Command{a.listCommand(), a.showCommand(), a.explainCommand(), a.outputCommand(), a.eventsCommand(),
		a.searchCommand()}
}

func (a *app) listCommand() *cobra.Command {
	var req api.ListRequest
	var asJSON bool
	var project string
	cmd := a.command("list", "List the sessions", 0, 0, func(ctx context.Context, args []string) error {
		sessions, err := callRetrying(ctx, a, api.ListSessions, req)
		if err == nil && project != "" {
			sessions, err = a.inProject(ctx, sessions, cmp.Or(strings.Join(args, ""), project))
		}
		if err != nil {
			return err
		}
		a.tellProblems(ctx)
		return printList(a, asJSON, sessions, "there are no sessions; `construct new HARNESS` starts one",
			listRow([]string{"ID", "TITLE", "HARNESS", "STATE", "FOR", "GROUP"}, "PROJECT", "WHERE", "NOTE"), func(s api.Session) []string {
				note := slices.DeleteFunc([]string{
					when(s.Pinned, "pinned"), when(s.Archived, "archived"), when(s.Native, "native"), when(s.Asleep, "asleep"),
					when(s.Held != "", "a prompt is held: "+s.Held), term.Truncate(s.Detail, 60),
				}, func(part string) bool { return part == "" })
				where := paths.Tilde(s.Cwd)
				if s.Worktree != nil {
					where = s.Worktree.Branch
				} else if s.InWorktree == s.Cwd {
					where = byReader(cmp.Or(s.Branch, where), where)
				}
				first := []string{s.ID, s.Title, cmp.Or(s.Agent, s.NamedAgent, s.Harness), stateWords(s), age(s.StateSince), s.Group}
				return listRow(first, s.Project, where, strings.Join(note, "; "))
			})
	})
	cmd.Aliases = []string{"ls"}
	cmd.Flags().StringVar(&project, "project", "", "only those of this folder's project, or of one given by `name` or folder")
	cmd.Flags().Lookup("project").NoOptDefVal = "."
	noArgs := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if project == "." && len(args) == 1 { // --project NAME, without the equals sign
			return nil
		}
		return noArgs(cmd, args)
	}
	cmd.Flags().BoolVar(&req.All, "all", false, "archived sessions too")
	return jsonFlag(cmd, &asJSON)
}

// listRow leaves the project out for a script, which may count the columns.
func listRow(first []string, project, where, note string) []string {
	return append(first, byReader([]string{project, where, note}, []string{where, note})...)
}

// stateWords gives a person the TUI's words for a state, and a script the word that `wait --for` takes.
func stateWords(s api.Session) string {
	switch h := catalog.Find(s.Harness); {
	case !isTerminal(os.Stdout):
		return string(s.State)
	case s.State == harness.Working && s.Agent == "" && h != nil && !h.Agent:
		return "running"
	}
	return api.StateWords(s.State)
}

// tellProblems passes on what the daemon has found wrong lately, such as a session that it could not load.
func (a *app) tellProblems(ctx context.Context) {
	status, _ := call(ctx, a, api.DaemonStatus, api.None{}) // the list itself has been made
	for _, h := range status.Hosts {
		if !h.Connected {
			notef("the host %s is not connected: %s", h.Name, h.Problem)
		}
	}
	if time.Since(status.StartedAt) < 10*time.Minute {
		for _, problem := range status.Problems {
			notef("%s", problem)
		}
	}
}

func when(on bool, text string) string {
	if on {
		return text
	}
	return ""
}

func (a *app) showCommand() *cobra.Command {
	var asJSON bool
	return jsonFlag(a.command("show SESSION", "Describe a session", 1, 1, func(ctx context.Context, args []string) error {
		s, err := callRetrying(ctx, a, api.GetSession, target(args[0]))
		if err != nil {
			return err
		}
		if asJSON {
			return a.printJSON(s)
		}
		return a.printTable(slices.DeleteFunc(describe(s), func(row []string) bool { return row[1] == "" }))
	}), &asJSON)
}

// gateWords gives a person the TUI's words for who stops a risky write, and a script the word of the JSON.
func gateWords(gate harness.Gate) string {
	return byReader(map[harness.Gate]string{
		harness.GatedByConstruct: "asks you first", harness.GatedByCLI: "its own rules", harness.GatedByNobody: "never asks",
	}[gate], string(gate))
}

func describe(s api.Session) [][]string {
	rows := [][]string{
		{"id", s.ID}, {"title", s.Title}, {"harness", s.Harness + ", " + string(s.Mode)}, {"agent", s.Agent},
		{"state", fmt.Sprintf("%s for %s", stateWords(s), age(s.StateSince))}, {"detail", s.Detail}, {"folder", s.Cwd},
		{"project", s.ProjectDir}, {"branch", s.Branch},
		{"group", s.Group}, {"pinned", when(s.Pinned, "yes")}, {"archived", when(s.Archived, "yes")}, {"parent", s.Parent},
		{"forked from", s.ForkedFrom}, {"handed from", s.HandedFrom}, {"handed to", s.HandedTo}, {"task", s.Task},
		{"asleep", when(s.Asleep, "yes")}, {"capped", s.Capped}, {"quota resets", when(!s.ResetsAt.IsZero(), api.Clock(s.ResetsAt))},
		{"host", s.Host}, {"pid", when(s.PID != 0, fmt.Sprint(s.PID))}, {byReader("approvals", "gated by"), gateWords(s.GatedBy)},
		{"approval mode", string(s.ApprovalMode)},
		{"queued", when(s.Queued > 0, strings.TrimSuffix(fmt.Sprintf("%d, because %s", s.Queued, s.Held), ", because "))},
		{"model", s.Model}, {"conversation", s.ProviderSessionID},
		{"usage", when(s.Usage != harness.Usage{}, fmt.Sprintf("%d in, %d cached, %d out", s.Usage.Input, s.Usage.Cached,
			s.Usage.Output))},
		{"cost", when(s.Usage.CostUSD > 0, fmt.Sprintf("$%.4f", s.Usage.CostUSD))},
		{"context", when(s.Context.Used > 0, fmt.Sprint(s.Context.Used)+
			when(s.Context.Window > 0, fmt.Sprint(" of ", s.Context.Window))+" tokens")},
	}
	for _, part := range s.Context.Parts {
		rows = append(rows, []string{"  " + part.Name, when(part.Estimated, "~") + fmt.Sprint(part.Tokens)})
	}
	if s.Worktree != nil {
		rows = append(rows, []string{"worktree", s.Worktree.Path})
	}
	if s.ExitCode != nil {
		rows = append(rows, []string{"exit code", fmt.Sprint(*s.ExitCode)})
	}
	return append(rows, []string{"created", s.CreatedAt.Local().Format(time.RFC3339)})
}

func (a *app) explainCommand() *cobra.Command {
	var asJSON bool
	return jsonFlag(a.command("explain SESSION", "Say which signal decided a session's state", 1, 1,
		func(ctx context.Context, args []string) error {
			e, err := callRetrying(ctx, a, api.Explain, target(args[0]))
			if err != nil {
				return err
			}
			if asJSON {
				return a.printJSON(e)
			}
			rows := [][]string{{"", "SIGNAL", "STATE", "SAW"}}
			for i, r := range append([]harness.Reading{e.Reading}, e.Others...) {
				rows = append(rows, []string{when(i == 0, "decided by"), r.Signal, string(r.State), cmp.Or(r.Seen, r.Detail)})
			}
			return a.printTable(rows)
		}), &asJSON)
}

func (a *app) outputCommand() *cobra.Command {
	var req api.OutputRequest
	cmd := a.command("output SESSION", "Print a session's history and screen", 1, 1,
		func(ctx context.Context, args []string) error {
			req.Session = args[0]
			if req.Lines < 0 {
				return api.Errorf(api.Invalid, "--lines cannot be negative")
			}
			out, err := callRetrying(ctx, a, api.Output, req)
			if err == nil {
				_, err = io.WriteString(a.out, out.Text)
			}
			return err
		})
	cmd.Flags().BoolVar(&req.Screen, "screen", false, "only the rows on the screen")
	cmd.Flags().IntVar(&req.Lines, "lines", 0, "only the last `N` lines")
	cmd.Flags().BoolVar(&req.ANSI, "ansi", false, "keep colours and styles")
	return cmd
}

func (a *app) eventsCommand() *cobra.Command {
	var req api.EventsRequest
	var asJSON bool
	cmd := a.command("events [SESSION]", "Print the transcript of a session, or of all", 0, 1,
		func(ctx context.Context, args []string) error {
			req.Session = strings.Join(args, "")
			c, err := a.connect(ctx)
			if err != nil {
				return err
			}
			return client.Events(ctx, c, req, func(e harness.Event) error {
				if asJSON {
					return a.printLine(e)
				}
				return a.printText(fmt.Sprintf("%s %s%4d %-18s %s", e.Time.Local().Format(time.TimeOnly),
					when(len(args) == 0, e.Session+" "), e.Seq, e.Type, gist(e)))
			})
		})
	cmd.Flags().Int64Var(&req.After, "after", 0, "start after the event with this `seq`")
	cmd.Flags().BoolVarP(&req.Follow, "follow", "f", false, "go on printing, until the session ends")
	return jsonFlag(cmd, &asJSON)
}

// gist is an event on one line.
func gist(e harness.Event) string {
	parts := []string{
		when(e.Role != "", e.Role+":"), e.Name, string(e.State), string(e.Status), string(e.Decision),
		when(e.By != "", "by "+e.By), e.Model, e.URL,
		cmp.Or(e.Text, string(e.Input)), e.Detail, e.Reason, e.Message, string(e.Raw), e.ProviderSessionID,
	}
	if e.Output != nil {
		parts = append(parts, *e.Output)
	}
	if u := e.Usage; u != nil {
		parts = append(parts, fmt.Sprintf("%d in, %d cached, %d out", u.Input, u.Cached, u.Output))
	}
	if c := e.Context; c != nil {
		parts = append(parts, fmt.Sprint(c.Used), when(c.Window > 0, fmt.Sprint("of ", c.Window)))
	}
	return term.Truncate(term.Visible(strings.Join(strings.Fields(strings.Join(parts, " ")), " ")), 2000)
}

func (a *app) searchCommand() *cobra.Command {
	var asJSON bool
	return jsonFlag(a.command("search TEXT", "Search every transcript, ignoring case", 1, -1,
		func(ctx context.Context, args []string) error {
			c, err := a.connect(ctx)
			if err != nil {
				return err
			}
			var matches []api.Match
			err = client.Follow(ctx, c, api.Search, api.SearchRequest{Text: strings.Join(args, " ")}, func(m api.Match) error {
				matches = append(matches, m)
				return nil
			})
			if err != nil {
				return err
			}
			return printList(a, asJSON, matches, "no transcript holds that text",
				[]string{"SESSION", "TITLE", "SEQ", "TYPE", "TEXT"}, func(m api.Match) []string {
					return []string{m.Session, term.Truncate(m.Title, 30), fmt.Sprint(m.Seq), string(m.Type), m.Excerpt}
				})
		}), &asJSON)
}
