package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"construct/internal/api"
	"construct/internal/api/tabtree"
	"construct/internal/config"
)

// viewCommand declares a subcommand of `tab` or `pane`. run returns what --json prints.
type viewCommand struct {
	use, short  string
	least, most int
	run         func(ctx context.Context, v *view, args []string) (result any, plain func() error, err error)
}

func (a *app) viewCommand(c viewCommand) *cobra.Command {
	var project string
	var asJSON bool
	cmd := a.command(c.use, c.short, c.least, c.most, func(ctx context.Context, args []string) error {
		v, err := a.loadView(ctx, project)
		if err != nil {
			return err
		}
		switch result, plain, err := c.run(ctx, v, args); {
		case err != nil:
			return err
		case asJSON:
			return a.printJSON(result)
		case plain != nil:
			return plain()
		}
		return nil
	})
	cmd.Flags().StringVar(&project, "project", "", "the project, by `name` or folder; by default this pane's or this folder's")
	return jsonFlag(cmd, &asJSON)
}

// changeTab declares a subcommand whose first argument is a tab. It prints the tab as the change leaves it.
func (a *app) changeTab(
	use, short string, least, most int, change func(ctx context.Context, v *view, tab api.Tab, args []string) (api.Layout, error),
) *cobra.Command {
	return a.viewCommand(viewCommand{use, short, least, most, func(ctx context.Context, v *view, args []string) (any, func() error, error) {
		tab, err := v.findTab(args[:min(len(args), 1)]...)
		if err != nil {
			return nil, nil, err
		}
		before, _, _ := v.describePane(tab.Focus)
		if v.Layout, err = change(ctx, v, tab, args[min(len(args), 1):]); err != nil || v.Index(tab.Focus) < 0 {
			return before, nil, err
		}
		after, _, err := v.describePane(tab.Focus)
		return after, nil, err
	}})
}

func (a *app) tabCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "tab", Short: "List, make, focus, move and close a project's tabs",
		Long: "List, make, focus, move and close a project's tabs.\nTAB is a number or a name in the project, or an id.",
	}
	cmd.AddCommand(a.listTabs(), a.newTab(),
		a.changeTab("focus TAB", "Go to a tab", 1, 1, func(ctx context.Context, _ *view, tab api.Tab, _ []string) (api.Layout, error) {
			if err := a.focus(ctx, tab.Focus); err != nil {
				return api.Layout{}, err
			}
			return call(ctx, a, api.GetLayout, api.None{})
		}),
		a.changeTab("rename TAB NAME", "Name a tab", 2, 2, func(ctx context.Context, _ *view, tab api.Tab, args []string) (api.Layout, error) {
			return call(ctx, a, api.RenameTab, api.RenameTabRequest{Tab: tab.ID, Name: args[0]})
		}),
		a.changeTab("move TAB NUMBER", "Give a tab another number", 2, 2, a.moveTab),
		a.changeTab("swap TAB TAB", "Swap two tabs", 2, 2, a.swapTabs),
		a.changeTab("layout TAB LAYOUT", fmt.Sprint("Lay out a tab's panes as one of ", api.Arrangements), 2, 2, a.arrangeTab),
		a.closeTab(),
		a.viewCommand(viewCommand{"start", "Start the tabs in the project's layout file", 0, 0, a.startLayout}),
	)
	return cmd
}

// tabs describes the project's tabs, or those of all.
func (v *view) tabs(all bool) []tabInfo {
	tabs := []tabInfo{}
	for _, i := range v.Of(when(!all, v.Project)) {
		tabs = append(tabs, v.describeTab(i))
	}
	return tabs
}

func (a *app) listTabs() *cobra.Command {
	var all bool
	cmd := a.viewCommand(viewCommand{"list", "List the tabs", 0, 0, func(_ context.Context, v *view, _ []string) (any, func() error, error) {
		tabs := v.tabs(all)
		return tabs, func() error {
			return printList(a, false, tabs, "there are no tabs"+when(!all, " here; --all lists every project's"),
				[]string{"TAB", "ID", "NAME", "PROJECT", "PANES"}, func(t tabInfo) []string {
					var titles []string
					for _, p := range t.Panes {
						titles = append(titles, p.label())
					}
					return []string{fmt.Sprint(t.Number, when(t.Active, "*")), t.ID, t.Name, api.ProjectName(t.Project), strings.Join(titles, ", ")}
				})
		}, nil
	}})
	cmd.Aliases = []string{"ls"}
	cmd.Flags().BoolVarP(&all, "all", "a", false, "those of every project")
	return cmd
}

func (a *app) newTab() *cobra.Command {
	var o paneFlags
	var name string
	run := func(ctx context.Context, v *view, args []string) (any, func() error, error) {
		near := api.Session{}
		near.Host, near.Cwd = api.SplitProject(v.Project)
		if here := workingFolder(); near.Host == "" && strings.HasPrefix(here, near.Cwd+"/") {
			near.Cwd = here
		}
		tab, pane, err := a.openPane(ctx, v, o, near, args, api.OpenPaneRequest{Place: api.NewTab, Project: v.Project})
		if err == nil && name != "" {
			if v.Layout, err = call(ctx, a, api.RenameTab, api.RenameTabRequest{Tab: tab.ID, Name: name}); err == nil {
				tab, _, err = v.describePane(pane.Session)
			}
		}
		return tab, func() error { return a.printText(tab.ID) }, err
	}
	cmd := a.viewCommand(viewCommand{"new [-- COMMAND…]", "Make a tab, with a shell or a command, and print its id", 0, -1, run})
	cmd.Flags().StringVar(&name, "name", "", "the tab's `name`")
	o.add(cmd)
	return cmd
}

func (a *app) moveTab(ctx context.Context, _ *view, tab api.Tab, args []string) (api.Layout, error) {
	n, err := strconv.Atoi(args[0])
	if err != nil || n < 1 {
		return api.Layout{}, api.Errorf(api.Invalid, "%q is not a tab's number; they start at 1", args[0])
	}
	return call(ctx, a, api.MoveTab, api.MoveTabRequest{Session: tab.Focus, Number: n})
}

func (a *app) swapTabs(ctx context.Context, v *view, tab api.Tab, args []string) (api.Layout, error) {
	other, err := v.findTab(args[0])
	if err == nil && other.Project != tab.Project {
		err = api.Errorf(api.Invalid, "those tabs are in different projects")
	}
	if err != nil {
		return api.Layout{}, err
	}
	return call(ctx, a, api.SwapTabs, api.SwapRequest{Session: tab.Focus, With: other.Focus})
}

func (a *app) arrangeTab(ctx context.Context, _ *view, tab api.Tab, args []string) (api.Layout, error) {
	return call(ctx, a, api.ArrangePanes, api.ArrangeRequest{Session: tab.Focus, Arrangement: api.Arrangement(args[0])})
}

func (a *app) closeTab() *cobra.Command {
	var end bool
	cmd := a.changeTab("close [TAB]", "Close a tab; its sessions run on", 0, 1,
		func(ctx context.Context, v *view, tab api.Tab, _ []string) (api.Layout, error) {
			layout, err := call(ctx, a, api.CloseTab, api.PaneRequest{Session: tab.Focus})
			if err == nil && end {
				err = a.endSessions(ctx, v, tabtree.Sessions(tab.Root)...)
			}
			return layout, err
		})
	cmd.Flags().BoolVar(&end, "end", false, "end its sessions too")
	return cmd
}

func (a *app) startLayout(ctx context.Context, v *view, _ []string) (any, func() error, error) {
	if host, _ := api.SplitProject(v.Project); host != "" {
		return nil, nil, api.Errorf(api.Invalid, "only a project on this machine has a layout file")
	}
	opened, err := call(ctx, a, api.OpenProject, api.OpenProjectRequest{Dir: v.Project, Inherit: os.Environ()})
	switch {
	case err != nil:
		return nil, nil, err
	case opened.File == "":
		return nil, nil, api.Errorf(api.NotFound, "the project has no layout file; write %s, or %s", filepath.Join(v.Project, config.RepositoryLayout),
			config.LayoutFile(a.dirs, v.Project))
	case len(opened.Problems) > 0:
		return nil, nil, errors.New(opened.File + ": " + strings.Join(opened.Problems, "; "))
	}
	v.Layout, v.sessions = opened.Layout, append(v.sessions, opened.Sessions...)
	return v.tabs(false), nil, nil
}
