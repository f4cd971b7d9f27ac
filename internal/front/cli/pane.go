package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/api"
	"construct/internal/sys/paths"
)

func (a *app) paneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "pane", Short: "List, split, focus and close panes",
		Long: "List, split, focus and close panes.\nA pane is named by its SESSION. By default it is the one that the command " +
			"is typed in, or else the one that has the focus.",
	}
	cmd.AddCommand(a.listPanes(), a.splitPane(), a.focusPane(), a.closePane())
	return cmd
}

// paneFlags say what a new pane shows.
type paneFlags struct {
	session, title, cwd string
	background          bool
}

func (o *paneFlags) add(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&o.session, "session", "", "show this `session`, or move its pane here, and start nothing")
	f.StringVar(&o.title, "title", "", "the new session's `title`")
	f.StringVar(&o.cwd, "cwd", "", "the `folder` to start in")
	f.BoolVarP(&o.background, "no-focus", "d", false, "leave the focus where it is")
	cmd.MarkFlagsMutuallyExclusive("session", "title")
	cmd.MarkFlagsMutuallyExclusive("session", "cwd")
}

// openPane shows the session that the flags name, or else a command or a shell that it starts near another session.
func (a *app) openPane(
	ctx context.Context, v *view, o paneFlags, near api.Session, command []string, req api.OpenPaneRequest,
) (tab tabInfo, pane paneInfo, err error) {
	s, err := a.paneSession(ctx, o, near, command)
	if err != nil {
		return tab, pane, err
	}
	req.Session, req.Background = s.ID, o.background
	if v.Layout, err = call(ctx, a, api.OpenPane, req); err == nil && !o.background {
		err = a.focus(ctx, s.ID)
	}
	if err != nil {
		return tab, pane, err
	}
	v.sessions = append(v.sessions, s)
	return v.describePane(s.ID)
}

func (a *app) paneSession(ctx context.Context, o paneFlags, near api.Session, command []string) (s api.Session, err error) {
	switch me, err := callRetrying(ctx, a, api.WhoAmI, api.None{}); {
	case err != nil:
		return s, err
	case me.Agent: // before a session is started that could get no pane
		return s, api.Errorf(api.Forbidden, "only a person may arrange the panes; `construct new -d` starts a session without one")
	case o.session != "" && len(command) > 0:
		return s, api.Errorf(api.Invalid, "give --session or a command, not both")
	case o.session != "":
		return callRetrying(ctx, a, api.GetSession, target(o.session))
	}
	req := api.CreateRequest{
		Harness: catalog.OfKind(harness.KindShell).ID, Title: o.title, Host: near.Host, Cwd: cmp.Or(o.cwd, near.Cwd), Watched: true,
	}
	if len(command) > 0 {
		req.Harness, req.Args = catalog.OfKind(harness.KindProgram).ID, command
	}
	if req.Host == "" {
		req.Inherit = os.Environ()
		if req.Cwd, err = filepath.Abs(paths.Untilde(req.Cwd, os.Getenv("HOME"))); err != nil {
			return s, err
		}
	}
	return call(ctx, a, api.CreateSession, req)
}

func (a *app) listPanes() *cobra.Command {
	var all bool
	run := func(_ context.Context, v *view, args []string) (any, func() error, error) {
		tabs := v.tabs(all)
		if len(args) > 0 {
			tab, err := v.findTab(args...)
			if err != nil {
				return nil, nil, err
			}
			tabs = []tabInfo{v.describeTab(v.IndexOfID(tab.ID))}
		}
		panes := []paneInfo{}
		for _, tab := range tabs {
			panes = append(panes, tab.Panes...)
		}
		return panes, func() error {
			return printList(a, false, panes, "there are no panes"+when(!all, " here; --all lists every project's"),
				[]string{"PANE", "SESSION", "TITLE", "PROJECT", "FOLDER"}, func(p paneInfo) []string {
					place := fmt.Sprintf("%d.%d%s", p.TabNumber, p.Number, when(p.Active, "*"))
					return []string{place, p.Session, p.label(), api.ProjectName(p.Project), paths.Tilde(p.Cwd)}
				})
		}, nil
	}
	cmd := a.viewCommand(viewCommand{"list [TAB]", "List the panes of the project, or of one tab", 0, 1, run})
	cmd.Aliases = []string{"ls"}
	cmd.Flags().BoolVarP(&all, "all", "a", false, "those of every project")
	return cmd
}

func (a *app) splitPane() *cobra.Command {
	var o paneFlags
	var right, below bool
	var size int
	var cmd *cobra.Command
	run := func(ctx context.Context, v *view, args []string) (any, func() error, error) {
		named := len(args)
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			named = dash
		}
		switch {
		case named > 1:
			return nil, nil, api.Errorf(api.Invalid, "usage: %s; put the command after --", cmd.UseLine())
		case size < 1 || size > 99:
			return nil, nil, api.Errorf(api.Invalid, "--size is a percentage from 1 to 99")
		}
		from, err := a.findPane(ctx, v, args[:named]...)
		if err != nil {
			return nil, nil, err
		}
		req := api.OpenPaneRequest{Place: api.ToRight, From: from.ID, Percent: size}
		if below {
			req.Place = api.Below
		}
		_, pane, err := a.openPane(ctx, v, o, from, args[named:], req)
		return pane, func() error { return a.printText(pane.Session) }, err
	}
	cmd = a.viewCommand(viewCommand{
		"split [SESSION] [-- COMMAND…]", "Split a pane, with a shell or a command, and print the new session's id", 0, -1, run,
	})
	cmd.Aliases = []string{"new"}
	f := cmd.Flags()
	f.BoolVar(&right, "right", false, "put the new pane on the right, which is the default")
	f.BoolVar(&below, "below", false, "put the new pane below")
	f.IntVar(&size, "size", 50, "the new pane's share, in `percent`")
	cmd.MarkFlagsMutuallyExclusive("right", "below")
	o.add(cmd)
	return cmd
}

func (a *app) focusPane() *cobra.Command {
	run := func(ctx context.Context, v *view, args []string) (any, func() error, error) {
		s, err := a.findPane(ctx, v, args...)
		if err == nil {
			err = a.focus(ctx, s.ID)
		}
		if err != nil {
			return nil, nil, err
		}
		v.Focus(s.ID)
		_, pane, err := v.describePane(s.ID)
		return pane, nil, err
	}
	return a.viewCommand(viewCommand{"focus SESSION", "Go to a pane", 1, 1, run})
}

func (a *app) closePane() *cobra.Command {
	var end bool
	run := func(ctx context.Context, v *view, args []string) (any, func() error, error) {
		s, err := a.findPane(ctx, v, args...)
		if err != nil {
			return nil, nil, err
		}
		_, pane, _ := v.describePane(s.ID) // it was just found
		if _, err = call(ctx, a, api.ClosePane, api.PaneRequest{Session: s.ID}); err == nil && end {
			err = a.endSessions(ctx, v, s.ID)
		}
		return pane, nil, err
	}
	cmd := a.viewCommand(viewCommand{"close [SESSION]", "Close a pane; its session runs on", 0, 1, run})
	cmd.Flags().BoolVar(&end, "end", false, "end its session too")
	return cmd
}

// endSessions stops sessions: the caller's last, since this process ends with it.
func (a *app) endSessions(ctx context.Context, v *view, ids ...string) (err error) {
	if i := slices.Index(ids, v.caller); i >= 0 {
		ids = append(slices.Delete(ids, i, i+1), v.caller)
	}
	for _, id := range ids {
		_, failed := call(ctx, a, api.StopSession, api.StopRequest{Target: target(id)})
		err = errors.Join(err, failed)
	}
	return err
}
