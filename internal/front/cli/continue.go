package cli

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"construct/internal/api"
	"construct/internal/sys/paths"
	"construct/term"
)

func (a *app) handOffCommand() *cobra.Command {
	var req api.HandOffRequest
	var asJSON bool
	cmd := a.command("handoff SESSION HARNESS", api.HandOff.Summary+", and print the new id", 2, 2,
		func(ctx context.Context, args []string) error {
			req.Session, req.Harness, req.Inherit = args[0], args[1], os.Environ()
			s, err := call(ctx, a, api.HandOff, req)
			return a.printOutcome(asJSON, s, s.ID, err)
		})
	cmd.Long = api.HandOff.Summary + `, and print the new id.
The new agent gets the worktree, the task and the caps, and a brief of the conversation and the files.
The old session is stopped and archived. It need not be able to answer.`
	f := cmd.Flags()
	f.StringVar(&req.Profile, "profile", "", "a `profile` from the config")
	f.StringVar(&req.Model, "model", "", "the `model`")
	f.StringVar(&req.Note, "note", "", "`text` to add to the brief")
	f.BoolVar(&req.AllowAll, "allow-all", false, "consent to a headless mode that approves every tool")
	return jsonFlag(cmd, &asJSON)
}

func (a *app) adoptCommand() *cobra.Command {
	var o createFlags
	var asJSON, noTUI bool
	cmd := a.command("adopt [ID]", "List the conversations that the CLIs hold for this project, or continue one", 0, 1,
		func(ctx context.Context, args []string) error {
			where, err := o.request("", nil)
			if err != nil {
				return err
			}
			req := api.AdoptRequest{
				Conversation: strings.Join(args, ""), Cwd: where.Cwd, Profile: o.Profile, Host: o.Host, Inherit: where.Inherit,
			}
			if len(args) > 0 {
				s, err := call(ctx, a, api.Adopt, req)
				if err != nil || asJSON {
					return a.printOutcome(true, s, "", err)
				}
				return a.open(ctx, s, noTUI)
			}
			found, err := callRetrying(ctx, a, api.ListConversations, req)
			if err != nil {
				return err
			}
			warn(found.Problems)
			return printList(a, asJSON, found.Conversations, "no installed CLI has a conversation here that is not in the fleet",
				[]string{"ID", "HARNESS", "AGE", "FOLDER", "TITLE"}, func(c api.Conversation) []string {
					title := term.Truncate(strings.Join(strings.Fields(c.Title), " "), 60)
					return []string{c.ID, c.Harness, age(c.UpdatedAt), paths.Tilde(c.Cwd), title}
				})
		})
	cmd.Long = `List the conversations that the installed CLIs hold for this project, or continue one in the fleet.
ID may be the start of one. Quit the CLI where it is still running on that conversation first.`
	f := cmd.Flags()
	f.StringVar(&o.Cwd, "cwd", "", "a `folder` of the project")
	f.StringVar(&o.Profile, "profile", "", "look in the account of this `profile`")
	f.BoolVarP(&noTUI, "no-tui", "d", false, "print the session's id and exit")
	hostFlag(cmd, &o.Host)
	return jsonFlag(cmd, &asJSON)
}
