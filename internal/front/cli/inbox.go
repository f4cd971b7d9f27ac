package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"construct/harness"
	"construct/internal/api"
	"construct/term"
)

func (a *app) inboxCommand() *cobra.Command {
	var asJSON, dismiss bool
	cmd := a.command("inbox [ID]", api.ListInbox.Summary+", or show one item", 0, 1,
		func(ctx context.Context, args []string) error {
			items, err := callRetrying(ctx, a, api.ListInbox, api.None{})
			if err != nil {
				return err
			}
			if len(args) > 0 {
				items = slices.DeleteFunc(items, func(item api.InboxItem) bool {
					return item.ID != args[0] && !slices.ContainsFunc(item.Approvals, func(p api.Approval) bool { return p.ID == args[0] })
				})
			}
			switch {
			case len(args) > 0 && len(items) == 0:
				return api.Errorf(api.NotFound, "%q is not in the inbox; `construct inbox` lists what is", args[0])
			case dismiss:
				return a.dismiss(ctx, items)
			case len(args) > 0 && asJSON:
				return a.printJSON(items[0])
			case len(args) > 0:
				return a.printText(describeItem(items[0]))
			}
			return printList(a, asJSON, items, "nothing is waiting for you",
				[]string{"ID", "FOR", "PROJECT", "SESSION", "KIND", "WHAT"}, inboxRow)
		})
	cmd.Flags().BoolVar(&dismiss, "seen", false, "mark the answers and failures as seen, or only that of ID")
	return jsonFlag(cmd, &asJSON)
}

func inboxRow(item api.InboxItem) []string {
	what := item.Summary
	if n := len(item.Approvals); n > 0 {
		first := item.Approvals[0]
		what = when(n > 1, fmt.Sprintf("(%d times) ", n)) + when(len(first.Warnings) > 0, "(!) ") + summarize(first)
	}
	what = term.Truncate(strings.Join(strings.Fields(what), " "), 200)
	return []string{item.ID, age(item.Since), item.Project, term.Truncate(item.Name(), 30),
		string(item.Kind), what}
}

func (a *app) dismiss(ctx context.Context, items []api.InboxItem) error {
	for _, item := range items {
		if item.Kind == api.AnswerItem || item.Kind == api.FailedItem && item.Session != "" {
			if _, err := callRetrying(ctx, a, api.Dismiss, target(item.Session)); err != nil {
				return err
			}
		}
	}
	return nil
}

// describeItem words all that is known of an item, and the commands that answer it.
func describeItem(item api.InboxItem) string {
	parts := []string{fmt.Sprintf("%s of %s%s, %s ago",
		item.Kind, item.Name(), when(item.Project != "", " in "+item.Project), age(item.Since))}
	add := func(text string) {
		text = strings.TrimRight(text, "\n")
		if text != "" && !slices.Contains(parts, text) {
			parts = append(parts, text)
		}
	}
	add(item.LastWords)
	if len(item.Approvals) == 0 {
		add(item.Summary)
		add(nextCommands(item))
		return strings.Join(parts, "\n\n")
	}
	first := item.Approvals[0]
	if len(first.Questions) == 0 && first.Plan == "" {
		add(cmp.Or(first.Command, first.Summary))
		add(first.Detail)
	}
	add(first.Plan)
	add(listChoices("", first.Accepts))
	for _, q := range first.Questions {
		add(listChoices(q.Text+when(q.Multiple, " (one or more)")+"\n", q.Options))
	}
	for _, warning := range first.Warnings {
		add("Warning: " + warning)
	}
	var commands []string
	for _, p := range item.Approvals {
		switch {
		case p.InPane:
			commands = append(commands, "construct attach "+p.Session)
		case len(p.Questions) > 0:
			commands = append(commands, "construct answer "+p.ID+strings.Repeat(" ANSWER", len(p.Questions)))
		default:
			commands = append(commands, fmt.Sprintf("construct approve %s; construct deny %[1]s --reason TEXT", p.ID))
		}
	}
	for _, rule := range first.Proposed {
		commands = append(commands, "construct rules add allow "+shellquote.Join(rule)+" --project --session "+first.Session)
	}
	add(strings.Join(commands, "\n"))
	return strings.Join(parts, "\n\n")
}

// nextCommands returns what deals with an item that is no request.
func nextCommands(item api.InboxItem) string {
	var commands []string
	switch item.Kind {
	case api.CompareItem:
		return fmt.Sprintf("construct compare %s; construct task pick %[1]s SESSION", item.Task)
	case api.AnswerItem, api.FailedItem:
		commands = append(commands, when(item.Session != "", "construct result %[1]s; construct send %[1]s TEXT"),
			when(item.Task == "", "construct inbox --seen %[1]s"))
	default:
		commands = append(commands, "construct diff %[1]s; construct send %[1]s TEXT; construct land %[1]s")
	}
	commands = append(commands, when(item.Task != "", "construct task retry %[2]s; construct task cancel %[2]s"))
	return fmt.Sprintf(strings.Join(slices.DeleteFunc(commands, func(c string) bool { return c == "" }), "; "), item.Session, item.Task)
}

func listChoices(head string, options []harness.Option) string {
	for i, o := range options {
		head += fmt.Sprintf("  %d %s%s\n", i+1, o.Label, when(o.Description != "", ": "+o.Description))
	}
	return head
}
