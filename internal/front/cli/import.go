package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"construct/internal/front/tmuxconf"
	"construct/internal/store"
	"construct/internal/sys/git"
	"construct/internal/sys/textfile"
)

func (a *app) importCommands() []*cobra.Command {
	var write bool
	tmux := a.command("tmux [FILE]", "Show the settings that a tmux.conf would give, and what has no equal", 0, 1,
		func(_ context.Context, args []string) error { return a.importTmux(strings.Join(args, ""), write) })
	tmux.Long = "Show the settings that a tmux.conf would give, and list what has no equal. Nothing in it is run.\n" +
		"Without FILE it reads ~/.tmux.conf or tmux/tmux.conf in the XDG config folder."
	tmux.Flags().BoolVar(&write, "write", false, "add them to config.toml; what that sets already is kept")
	cmd := &cobra.Command{Use: "import", Short: "Take over the settings of another program"}
	cmd.AddCommand(tmux)
	return []*cobra.Command{cmd}
}

func (a *app) importTmux(file string, write bool) error {
	imported, err := tmuxconf.Read(file, os.Getenv)
	if err != nil {
		return err
	}
	path := a.dirs.ConfigFile()
	existing, err := textfile.Read(path, 1<<20)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	merged, added, err := imported.Merge(existing)
	if err != nil {
		return fmt.Errorf("%s:%w", path, err)
	}
	report := []string{added}
	if len(imported.Skipped) > 0 {
		report = append(report, "# Not carried over:")
	}
	for _, skipped := range imported.Skipped {
		report = append(report, "#   "+skipped.String())
	}
	if err := a.printText(strings.TrimSpace(strings.Join(report, "\n"))); err != nil {
		return err
	}
	switch {
	case added == "":
		notef("there is nothing to add to %s", path)
	case !write:
		notef("nothing was written; --write adds this to %s", path)
	default:
		// A config kept among dotfiles is a link, which must stay one.
		if err := errors.Join(a.dirs.Make(), store.Replace(git.Resolve(path), []byte(merged))); err != nil {
			return err
		}
		notef("added to %s", path)
	}
	return nil
}
