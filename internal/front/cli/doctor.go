package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"construct/internal/front/doctor"
	"construct/internal/sys/proc"
)

func (a *app) doctorCommands() []*cobra.Command {
	var asJSON, strict, live bool
	cmd := a.command("doctor [HARNESS…]", "Check the folders, config, daemon and harnesses, and say how to fix them", 0,
		-1, func(ctx context.Context, args []string) error {
			ctx, stop := proc.NotifyStop(ctx) // so that a live run is cleared up
			defer stop()
			cwd, err := os.Getwd()
			if err != nil {
				return err
			}
			findings, err := doctor.Examine(ctx, doctor.Options{
				Dirs: a.dirs, Env: os.Environ(), Cwd: cwd, Harnesses: args, Live: live,
				Prompting: func(id string) { notef("sending %s one short prompt, which may cost money", id) },
			})
			switch {
			case err != nil:
				return err
			case ctx.Err() != nil:
				return context.Cause(ctx)
			case asJSON:
				err = a.printJSON(findings)
			default:
				err = a.printFindings(findings)
			}
			if err == nil && !doctor.Passed(findings, strict) {
				return exitStatus(exitFailure)
			}
			return err
		})
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	cmd.Flags().BoolVar(&live, "live", false, "give each agent one short prompt, which may cost money")
	return []*cobra.Command{jsonFlag(cmd, &asJSON)}
}

func (a *app) printFindings(findings []doctor.Finding) error {
	var rows [][]string
	for _, f := range findings {
		switch f.Status {
		case doctor.OK:
			rows = append(rows, []string{string(f.Status), f.Check, f.Message})
		case doctor.Absent:
			rows = append(rows, []string{string(f.Status), f.Check, f.Message + "; " + f.Remedy})
		default:
			rows = append(rows, []string{string(f.Status), f.Check, f.Message}, []string{"", "", "→ " + f.Remedy})
		}
	}
	return a.printTable(rows)
}
