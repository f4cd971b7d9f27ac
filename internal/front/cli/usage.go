package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"construct/internal/api"
	"construct/term"
)

func (a *app) usageCommand() *cobra.Command {
	var req api.UsageRequest
	var asJSON bool
	cmd := a.command("usage", api.GetUsage.Summary, 0, 0, func(ctx context.Context, _ []string) error {
		r, err := callRetrying(ctx, a, api.GetUsage, req)
		if err != nil || asJSON {
			return a.printOutcome(true, r, "", err)
		}
		row := func(key string, s api.Spend) []string {
			return []string{key, fmt.Sprint(s.Input), fmt.Sprint(s.Cached), fmt.Sprint(s.Output), s.Cost()}
		}
		rows := [][]string{{strings.ToUpper(string(r.By)), "INPUT", "CACHED", "OUTPUT", "COST"}}
		for _, one := range r.Rows {
			rows = append(rows, row(strings.TrimSpace(one.Key+" "+term.Truncate(one.Title, 40)), one.Spend))
		}
		if err := a.printTable(append(rows, row("total", r.Total))); err != nil {
			return err
		}
		if notes := r.Notes(); len(notes) > 0 {
			err = a.printText("\n" + strings.Join(notes, "\n"))
		}
		return cmp.Or(err, a.printAccounts(r.Accounts))
	})
	cmd.Long = api.GetUsage.Summary + ". Sessions that have been deleted still count."
	durationFlag(cmd, &req.Since, "since", "how far back, such as 12h or 30d; by default seven days")
	cmd.Flags().StringVar((*string)(&req.By), "by", "", "add up by `key`: day, harness, model, project or session")
	hostFlag(cmd, &req.Host)
	return jsonFlag(cmd, &asJSON)
}

func (a *app) printAccounts(accounts []api.Account) error {
	if len(accounts) == 0 {
		return nil
	}
	rows := [][]string{{""}, {"ACCOUNT", "WINDOW", "USED", "RESETS"}}
	for _, account := range accounts {
		for _, w := range account.Windows {
			rows = append(rows, []string{
				account.Name, w.Name(), fmt.Sprintf("%.0f%%", w.UsedPercent), when(!w.ResetsAt.IsZero(), api.Clock(w.ResetsAt)),
			})
		}
		if out := account.Summary(); out != "" {
			rows = append(rows, []string{account.Name, "", "", out})
		}
	}
	return a.printTable(rows)
}

func (a *app) digestCommand() *cobra.Command {
	var req api.DigestRequest
	var asJSON bool
	cmd := a.command("digest", api.GetDigest.Summary, 0, 0, func(ctx context.Context, _ []string) error {
		d, err := callRetrying(ctx, a, api.GetDigest, req)
		if err != nil || asJSON {
			return a.printOutcome(true, d, "", err)
		}
		err = a.printText(fmt.Sprintf("Since %s: %s, %d tokens", api.Clock(d.Since), d.Cost.Cost(), d.Cost.Tokens()))
		for _, section := range d.Sections() {
			var rows [][]string
			for _, item := range section.Items {
				summary := term.Truncate(strings.Join(strings.Fields(item.Summary), " "), 120)
				rows = append(rows, []string{"", cmp.Or(item.Task, item.Session), term.Truncate(item.Title, 40), item.Project, summary})
			}
			err = cmp.Or(err, a.printText("\n"+section.Heading), a.printTable(rows))
		}
		if len(d.Rules) > 0 {
			var rows [][]string
			for _, r := range d.Rules {
				rows = append(rows, []string{"", r.String()})
			}
			err = cmp.Or(err, a.printText("\nDecided without you"), a.printTable(rows))
		}
		return err
	})
	durationFlag(cmd, &req.Since, "since", "how far back; by default to when you left the TUI, or else a day")
	hostFlag(cmd, &req.Host)
	return jsonFlag(cmd, &asJSON)
}
