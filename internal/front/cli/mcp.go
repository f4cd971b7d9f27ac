package cli

import (
	"context"

	"github.com/spf13/cobra"

	"construct/internal/agent/tools"
	"construct/internal/api"
	"construct/internal/front/mcp"
	"construct/internal/sys/proc"
)

func (a *app) mcpCommands() []*cobra.Command {
	const short = "Serve the fleet's and the browser's tools to an agent, as MCP on stdio"
	return []*cobra.Command{
		a.command("mcp", short, 0, 0, a.serveTools), a.command("__mcp", short, 0, 0, a.serveTools), a.acpCommand(),
	}
}

func (a *app) serveTools(ctx context.Context, _ []string) error {
	// A signal must still leave time to end the browser and remove its profile.
	ctx, release := proc.NotifyStop(ctx)
	defer release()
	kit := tools.NewKit(a.dirs)
	defer kit.Close()
	if err := mcp.Serve(ctx, kit, api.Version()); ctx.Err() == nil {
		return err
	}
	return nil
}

func readOnlyTools() []string { return tools.ReadOnlyNames() }
