package cli

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"construct/harness/cmdline"
	"construct/internal/api"
)

func (a *app) agentsCommand() *cobra.Command {
	var req api.AgentsRequest
	var asJSON bool
	cmd := a.command("agents", "List the named agents: your own, and those of this repository", 0, 0,
		func(ctx context.Context, _ []string) error {
			if req.Host == "" {
				req.Cwd, _ = os.Getwd() // a folder that is gone has no agents
			}
			agents, err := callRetrying(ctx, a, api.ListAgents, req)
			if err != nil {
				return err
			}
			return printList(a, asJSON, agents, "there are no named agents; add [agents.NAME] to "+a.dirs.ConfigFile(),
				[]string{"AGENT", "HARNESS", "OPTIONS", "DESCRIPTION"}, func(n api.NamedAgent) []string {
					about := cmp.Or(when(n.Problem != "", "cannot start: "+n.Problem), n.Description)
					return []string{n.Name, n.Harness, agentOptions(n), about}
				})
		})
	cmd.Flags().StringVar(&req.Host, "host", "", "those on this `host` from the config")
	return jsonFlag(cmd, &asJSON)
}

// agentOptions words an agent's settings, apart from its system prompt, as the flags that they stand for.
func agentOptions(n api.NamedAgent) string {
	words := slices.Concat(cmdline.Option("--model", n.Model), cmdline.Option("--profile", n.Profile), []string{
		when(n.Worktree, "--worktree"), when(n.Scope.ReadOnly, "--read-only"), when(n.Scope.WorkspaceWrite, "--workspace-write"),
	}, cmdline.Each("--allow-tool", n.Scope.AllowTools...), cmdline.Each("--deny-tool", n.Scope.DenyTools...),
		cmdline.Each("--add-dir", n.Scope.AddDirs...))
	return shellquote.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" })...)
}
