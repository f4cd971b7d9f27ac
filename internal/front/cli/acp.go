package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"construct/harness/catalog"
	"construct/internal/api"
	"construct/internal/front/acp"
	"construct/internal/sys/proc"
)

func (a *app) acpCommand() *cobra.Command {
	var o createFlags
	const short = "Let an editor drive a harness, smith by default, over the Agent Client Protocol on stdio"
	cmd := a.command("acp [HARNESS [ARGS...]]", short, 0, -1, func(ctx context.Context, args []string) error {
		ctx, release := proc.NotifyStop(ctx)
		defer release()
		proc.SurviveClosedOutput() // it has to tidy up after the editor
		if o.Cwd != "" || o.Host != "" {
			return api.Errorf(api.Invalid, "the editor chooses the folder, so leave out --cwd and --host")
		}
		if len(args) == 0 {
			args = []string{catalog.BuiltIn().ID}
		}
		req, err := o.request(args[0], args[1:])
		if err != nil {
			return err
		}
		c, err := a.connect(ctx)
		if err != nil {
			return err
		}
		return acp.Serve(ctx, c, req, os.Stdin, a.out)
	})
	cmd.ValidArgsFunction = completeHarnesses
	o.add(cmd)
	cmd.Flags().Lookup("cwd").Hidden, cmd.Flags().Lookup("host").Hidden = true, true
	cmd.Flags().SetInterspersed(false)
	return cmd
}
