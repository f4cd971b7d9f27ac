package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/api"
	"construct/internal/rules"
	"construct/internal/sys/git"
)

// ruleFlags say which rules a command is about.
type ruleFlags struct {
	api.RuleScope
	project, asJSON bool
}

func (o *ruleFlags) add(cmd *cobra.Command, project, session string) *cobra.Command {
	if project != "" {
		cmd.Flags().BoolVar(&o.project, "project", false, project)
	}
	if session != "" {
		cmd.Flags().StringVar(&o.Session, "session", "", session)
	}
	cmd.Flags().StringVar(&o.Host, "host", "", "use the rules of this `host`")
	return jsonFlag(cmd, &o.asJSON)
}

// here returns the scope that the flags name, or else the current folder.
func (o *ruleFlags) here() api.RuleScope {
	scope := o.RuleScope
	if scope.Host == "" && scope.Session == "" {
		scope.Cwd, _ = os.Getwd() // without it, only global rules are meant
	}
	return scope
}

// named returns the scope that the flags name, which is everything if they name none.
func (o *ruleFlags) named() api.RuleScope {
	if o.project {
		return o.here()
	}
	return o.RuleScope
}

func (o *ruleFlags) reach() api.Reach {
	switch {
	case o.project:
		return api.ForProject
	case o.Session != "":
		return api.ForSession
	}
	return ""
}

func (a *app) rulesCommand() *cobra.Command {
	o := new(ruleFlags)
	command := func(use, short string, least, most int, run func(context.Context, *ruleFlags, []string) error) *cobra.Command {
		return a.command(use, short, least, most, func(ctx context.Context, args []string) error { return run(ctx, o, args) })
	}
	const thisProject = "this folder's project, or that of --session"
	const listSummary = "List the rules, with how often each has decided"
	cmd := o.add(command("rules", listSummary, 0, 0, a.listRules),
		"only those that apply in this folder", "only those that apply to this `session`")
	cmd.AddCommand(
		o.add(command("list", listSummary, 0, 0, a.listRules),
			"only those that apply in this folder", "only those that apply to this `session`"),
		o.add(command("add allow|ask|deny RULE…", "Add rules, for all sessions unless a flag says otherwise", 2, -1, a.addRules),
			"for "+thisProject, "for this `session` alone"),
		o.add(command("remove [allow|ask|deny] RULE|ID", "Remove a rule", 1, 2, a.removeRule),
			"the one for "+thisProject, "the one for this `session`"),
		o.add(command("test COMMAND", "Print allow, ask or deny, and the rule that decides", 1, 1, a.testRule),
			"", "as for this `session`, and not for this folder"),
		o.add(command("import HARNESS", "Add the rules from a CLI's own settings", 1, 1, a.importRules), "", ""),
		o.add(command("suggest", "Propose rules for what you have approved again and again", 0, 0, a.suggestRules),
			"only for this folder's project", ""),
	)
	return cmd
}

func (a *app) listRules(ctx context.Context, o *ruleFlags, _ []string) error {
	list, err := callRetrying(ctx, a, api.ListRules, o.named())
	switch {
	case err != nil:
		return err
	case o.asJSON:
		return a.printJSON(list)
	}
	const none = "there are no rules; `construct rules add` adds one"
	err = printList(a, false, list.Rules, none, []string{"ID", "EFFECT", "DECIDED", "FOR", "RULE"}, func(r api.Rule) []string {
		return []string{r.ID, string(r.Effect), fmt.Sprint(r.Decided), reachOf(r), r.Rule}
	})
	interactive, headless := list.Enforced[harness.Interactive], list.Enforced[harness.Headless]
	var names []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(interactive, headless)))) {
		names = append(names, name+when(!slices.Contains(headless, name), " (interactive)")+
			when(!slices.Contains(interactive, name), " (headless)"))
	}
	if len(list.NotEnforced) > 0 {
		notef("an older release started %s; until `construct restart`, rules decide only the calls that they ask about",
			strings.Join(list.NotEnforced, ", "))
	}
	return cmp.Or(err, a.printText("\nDeny and ask rules also hold for calls that these would not ask about: "+
		strings.Join(names, ", ")+".\nFor other harnesses, rules decide only what the CLI asks."))
}

func reachOf(r api.Rule) string {
	switch {
	case r.Session != "":
		return "session " + r.Session
	case r.Project != "":
		return r.Project
	}
	return "all" + when(r.Config, " (config)")
}

func (a *app) addRules(ctx context.Context, o *ruleFlags, args []string) error {
	req := api.AddRulesRequest{RuleScope: o.here(), Reach: o.reach()}
	list := map[harness.Effect]*[]string{harness.Allow: &req.Allow, harness.Ask: &req.Ask,
		harness.Deny: &req.Deny}[harness.Effect(args[0])]
	if list == nil {
		return api.Errorf(api.Invalid, "a rule's effect is allow, ask or deny, not %q", args[0])
	}
	*list = args[1:]
	for _, text := range args[1:] {
		if _, err := exec.LookPath(text); err == nil && len(args) == 2 && text == strings.ToLower(text) {
			notef("%q is taken as the name of a tool; for the program, write 'Bash(%[1]s *)'", text)
		}
		if !strings.Contains(text, "(") && len(args) > 2 && text == strings.ToLower(text) && !strings.Contains(text, "_") {
			return api.Errorf(api.Invalid, "%q looks like part of a command; quote the rule, as in 'Bash(npm test *)'", text)
		}
	}
	added, err := callRetrying(ctx, a, api.AddRules, req)
	switch {
	case err != nil:
		return err
	case o.asJSON:
		return a.printJSON(added)
	case len(added.Rules) == 0:
		notef("that rule is there already")
	}
	return a.printAdded(added)
}

func (a *app) printAdded(added api.AddedRules) error {
	var lines []string
	for _, r := range added.Rules {
		lines = append(lines, fmt.Sprintf("%s %s, for %s", r.Effect, r.Rule, reachOf(r)))
	}
	if added.Settled > 0 {
		lines = append(lines, fmt.Sprintf("waiting requests that this decided: %d", added.Settled))
	}
	return a.printText(strings.Join(lines, "\n"))
}

func (a *app) removeRule(ctx context.Context, o *ruleFlags, args []string) error {
	req := api.RemoveRuleRequest{RuleScope: o.here(), Rule: args[len(args)-1], Reach: o.reach()}
	if len(args) == 2 {
		req.Effect = harness.Effect(args[0])
	}
	removed, err := call(ctx, a, api.RemoveRule, req)
	if err == nil && o.asJSON {
		return a.printJSON(removed)
	}
	return err
}

func (a *app) testRule(ctx context.Context, o *ruleFlags, args []string) error {
	command, err := textArg(args[0])
	if err != nil {
		return err
	}
	result, err := callRetrying(ctx, a, api.TestRule, api.TestRuleRequest{RuleScope: o.here(), Command: command})
	switch {
	case err != nil:
		return err
	case o.asJSON:
		return a.printJSON(result)
	}
	return a.printText(string(result.Decision) + ": " + cmp.Or(result.Reason, result.Rule))
}

func (a *app) importRules(ctx context.Context, o *ruleFlags, args []string) error {
	adapter := catalog.Find(args[0])
	if adapter == nil || adapter.PermissionRules == nil {
		var known []string
		for _, other := range catalog.All() {
			if other.PermissionRules != nil {
				known = append(known, other.ID)
			}
		}
		return api.Errorf(api.Invalid, "rules can be imported from %s", strings.Join(known, ", "))
	}
	cwd, _ := os.Getwd() // without it, there is no project to read
	files, err := adapter.PermissionRules(harness.Spec{Cwd: git.Locate(cwd).Root, Env: os.Environ()})
	if err != nil {
		return err
	}
	all := api.AddedRules{Rules: []api.Rule{}}
	for _, f := range files {
		readable := func(texts []string) []string {
			return slices.DeleteFunc(texts, func(text string) bool {
				_, err := rules.Parse(harness.Allow, text)
				if err != nil {
					notef("left out of %s: %v", f.File, err)
				}
				return err != nil
			})
		}
		req := api.AddRulesRequest{RuleScope: o.here(), Allow: readable(f.Allow), Ask: readable(f.Ask), Deny: readable(f.Deny)}
		if f.Project {
			req.Reach = api.ForProject
		}
		added, err := callRetrying(ctx, a, api.AddRules, req)
		if err != nil {
			return err
		}
		all.Rules, all.Settled = append(all.Rules, added.Rules...), all.Settled+added.Settled
	}
	if o.asJSON {
		return a.printJSON(all)
	}
	if len(all.Rules) == 0 {
		notef("the settings of %s have no rule that is not here already", adapter.ID)
	}
	return a.printAdded(all)
}

func (a *app) suggestRules(ctx context.Context, o *ruleFlags, _ []string) error {
	suggestions, err := callRetrying(ctx, a, api.SuggestRules, o.named())
	if err != nil {
		return err
	}
	const none = "nothing has been approved three times, and never denied, that a rule does not cover"
	return printList(a, o.asJSON, suggestions, none, []string{"APPROVED", "IN", "TO ADD IT, RUN THERE"},
		func(s api.Suggestion) []string {
			return []string{fmt.Sprint(s.Approved), s.Project, "construct rules add allow " + shellquote.Join(s.Rule) + " --project"}
		})
}
