package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"construct/internal/api"
	"construct/internal/client"
	"construct/internal/config"
	"construct/internal/sys/keeper"
	"construct/internal/sys/paths"
	"construct/internal/sys/proc"
	"construct/internal/update"
)

// updateReport is the JSON of `construct update`.
type updateReport struct {
	Installed string `json:"installed"` // before this command
	Newest    string `json:"newest"`
	Newer     bool   `json:"newer"`
	Updated   bool   `json:"updated"`
}

func (a *app) updateCommand() *cobra.Command {
	var check, asJSON bool
	cmd := a.command("update", "Install the newest signed release, and restart the daemon; sessions keep running", 0, 0,
		func(ctx context.Context, _ []string) error {
			ctx, release := proc.NotifyStop(ctx) // so that a download that is given up is removed
			defer release()
			r, err := a.update(ctx, check)
			switch {
			case err != nil:
				return err
			case asJSON:
				return a.printJSON(r)
			case r.Updated:
				return a.printText(fmt.Sprintf("updated from %s to %s", r.Installed, r.Newest))
			case r.Newer:
				return a.printText(fmt.Sprintf("%s is available; this is %s", r.Newest, r.Installed))
			}
			return a.printText(fmt.Sprintf("%s is up to date; the newest release is %s", r.Installed, r.Newest))
		})
	cmd.Flags().BoolVar(&check, "check", false, "only say whether there is a newer release")
	return jsonFlag(cmd, &asJSON)
}

func (a *app) update(ctx context.Context, check bool) (r updateReport, err error) {
	const thenRestart = ", and then run `construct daemon restart`"
	binary, err := a.installedBinary()
	if err != nil {
		return r, err
	}
	if how := update.Managed(ctx, binary); how != "" && (!check || update.Key == "") {
		return r, fmt.Errorf("%s cannot update itself: %s%s", binary, how, thenRestart)
	}
	if update.Key == "" {
		return r, errors.New("this build has no key to verify a release with; update it as you installed it, " +
			"such as with `git pull && go install .` in its clone" + thenRestart)
	}
	c, err := config.Load(a.dirs)
	if err != nil {
		return r, err
	}
	address := cmp.Or(c.Update.URL, update.Address)
	if address == "" {
		return r, fmt.Errorf("this build does not know where releases are; set url under [update] in %s", a.dirs.ConfigFile())
	}
	newest, err := update.Newest(ctx, address, update.Key)
	if err != nil {
		return r, err
	}
	order, err := newest.Compare(api.Release())
	r = updateReport{Installed: api.Release(), Newest: newest.Version, Newer: order > 0}
	switch {
	case err != nil || check || order == 0:
		return r, err
	case order < 0:
		return r, fmt.Errorf("the release on offer, %s, is older than this one, %s; nothing was changed", r.Newest, r.Installed)
	}
	if daemon, err := client.Dial(ctx, a.dirs); err == nil {
		defer daemon.Close()
		if me, _ := client.CallRetrying(ctx, daemon, api.WhoAmI, api.None{}); me.Agent { // it could not restart the daemon
			return r, api.Errorf(api.Forbidden, "only a person may update construct; ask the user to do it")
		}
	}
	if err := newest.Install(ctx, binary); err != nil {
		return r, fmt.Errorf("%w; nothing was changed", err)
	}
	r.Updated = true
	if err := a.restartOn(ctx, newest.Version); err != nil {
		return r, fmt.Errorf("%s is installed at %s, but %w", r.Newest, binary, err)
	}
	return r, nil
}

// installedBinary returns the file that the user installed. Inside a session, this process is the daemon's copy of that.
func (a *app) installedBinary() (string, error) {
	binary, err := os.Executable()
	if err != nil {
		return "", err
	}
	if paths.Follow(binary) == paths.Follow(keeper.Self(a.dirs)) {
		binary = keeper.Installed(a.dirs)
	}
	return filepath.EvalSymlinks(binary)
}

// restartOn restarts the daemon, if one runs, and makes sure that it is then of this release.
func (a *app) restartOn(ctx context.Context, release string) error {
	c, err := client.Manage(ctx, a.dirs)
	if errors.Is(err, client.ErrStopped) {
		return nil
	}
	if err == nil {
		defer c.Close()
		err = a.restartDaemon(ctx, nil)
	}
	if err != nil {
		return fmt.Errorf("the daemon was not restarted: %w", err)
	}
	status, err := client.CallRetrying(ctx, c, api.DaemonStatus, api.None{})
	if err == nil && !strings.HasPrefix(status.Version, release+" ") {
		err = fmt.Errorf("the daemon is still %s, since it was started from %s; update that too", status.Version,
			keeper.Installed(a.dirs))
	}
	return err
}
