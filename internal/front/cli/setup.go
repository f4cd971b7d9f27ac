package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/config"
	"construct/internal/daemon/launch"
	"construct/internal/sys/paths"
)

// setupCommands say what is installed and configured. Only `agents` starts the daemon.
func (a *app) setupCommands() []*cobra.Command {
	return []*cobra.Command{
		a.harnessesCommand(), a.agentsCommand(), a.profilesCommand(), a.pathsCommand(), a.updateCommand(),
		a.command("version", "Print the version and the commit", 0, 0, func(context.Context, []string) error {
			return a.printText("construct " + api.Version())
		}),
	}
}

func (a *app) harnessesCommand() *cobra.Command {
	var asJSON bool
	return jsonFlag(a.command("harnesses", "List the harnesses, what each can do, and how to install the missing ones", 0,
		0, func(ctx context.Context, _ []string) error {
			c, err := config.Load(a.dirs)
			if err != nil {
				return err
			}
			header := []string{"HARNESS", "INSTALLED", "VERIFIED", "TRANSPORT", byReader("MODES (APPROVALS)", "MODES (GATED BY)"),
				"CAPABILITIES, OR HOW TO INSTALL"}
			return printList(a, asJSON, launch.Harnesses(ctx, c, os.Environ(), true), "", header, func(h api.Harness) []string {
				var modes []string
				for _, mode := range h.Modes {
					modes = append(modes, fmt.Sprintf("%s (%s)", mode, gateWords(h.GatedBy[mode])))
				}
				return []string{
					h.ID, cmp.Or(h.Version, when(h.Installed, "yes"), "no"), cmp.Or(when(h.Verified, "yes"), "unverified"),
					string(h.Transport), strings.Join(modes, ", "), cmp.Or(h.InstallHint, capabilityList(h)),
				}
			})
		}), &asJSON)
}

// capabilityList names what a harness can do, and then what it can do in one mode only.
func capabilityList(h api.Harness) string {
	in := map[string][]string{}
	for _, c := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(h.Capabilities[harness.Interactive],
		h.Capabilities[harness.Headless])))) {
		label := when(!slices.Contains(h.Capabilities[harness.Headless], c), "interactive only: ") +
			when(!slices.Contains(h.Capabilities[harness.Interactive], c), "headless only: ")
		in[label] = append(in[label], string(c))
	}
	var groups []string
	for _, label := range slices.Sorted(maps.Keys(in)) {
		groups = append(groups, label+strings.Join(in[label], " "))
	}
	return strings.Join(groups, "; ")
}

func (a *app) profilesCommand() *cobra.Command {
	// Values of variables are left out, since they may be keys.
	type profile struct {
		Name string `json:"name"`
		config.Profile
		EnvNames []string `json:"env_names,omitempty"`
	}
	var asJSON bool
	return jsonFlag(a.command("profiles", "List the profiles in the config", 0, 0, func(context.Context, []string) error {
		c, err := config.Load(a.dirs)
		if err != nil {
			return err
		}
		var list []profile
		for _, name := range slices.Sorted(maps.Keys(c.Profiles)) {
			list = append(list, profile{name, c.Profiles[name], slices.Sorted(maps.Keys(c.Profiles[name].Env))})
		}
		return printList(a, asJSON, list, "there are no profiles; add [profiles.NAME] to "+a.dirs.ConfigFile(),
			[]string{"PROFILE", "MODEL", "ACCOUNT FOLDER", "VARIABLES"}, func(p profile) []string {
				return []string{p.Name, p.Model, p.AccountDir, strings.Join(p.EnvNames, " ")}
			})
	}), &asJSON)
}

func (a *app) pathsCommand() *cobra.Command {
	var asJSON bool
	return jsonFlag(a.command("paths", "Print where construct keeps its files", 0, 0, func(context.Context, []string) error {
		d := a.dirs
		if asJSON {
			return a.printJSON(struct {
				paths.Dirs
				Socket string `json:"socket"`
				Log    string `json:"log"`
			}{d, d.Socket(), d.Log()})
		}
		return a.printTable([][]string{{"config", d.Config}, {"state", d.State}, {"data", d.Data}, {"run", d.Run},
			{"socket", d.Socket()}, {"log", d.Log()}})
	}), &asJSON)
}
