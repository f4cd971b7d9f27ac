package rules

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"construct/harness"
)

// Set is the rules that apply to one session. Their order does not matter, except for which one is named.
type Set []*Rule

// Result is what a Set says of a call.
type Result struct {
	// Effect is empty if no rule decides: the call then goes where it would without rules. Ask overrides every mode.
	Effect harness.Effect
	Rules  []*Rule // those that decided: one, or one for each part of a call that is allowed
	Why    string  // if the rules do not explain the result
}

// Names returns the deciding rules as one text.
func (r Result) Names() string {
	var names []string
	for _, rule := range r.Rules {
		names = append(names, rule.Text)
	}
	return strings.Join(names, ", ")
}

// call is a request, taken apart into what rules match.
type call struct {
	place Place
	tool  string // its name, for any call
	kind  string // Bash, Edit, Read or WebFetch, if it is one of those
	host  string
	line

	// The files that need an allow rule, and those that only meet deny and ask rules.
	needed   []*file
	touched  map[string][]*file // by Edit or Read
	unplaced map[string]bool    // it touches a file that its text does not name
	forms    []commandForm
}

// commandForm is a command as deny and ask rules see it.
type commandForm struct {
	text    string
	partial bool // text is only its start
}

func newCall(r harness.Request, p Place) *call {
	if r.Cwd != "" {
		p.Cwd = r.Cwd
	}
	c := &call{place: p, tool: r.Tool, touched: map[string][]*file{}, unplaced: map[string]bool{}}
	switch {
	case r.Kind == harness.CommandRequest:
		c.kind = Bash
		c.readCommand(r.Command)
		return c
	case r.Kind == harness.EditRequest:
		c.kind = Edit
	case r.Reads:
		c.kind = Read
	case r.URL != "":
		c.kind = WebFetch
		if u, err := url.Parse(r.URL); err == nil && !strings.Contains(r.URL, `\`) {
			c.host = strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
		}
	}
	for _, path := range r.Paths {
		c.needed = append(c.needed, p.file(path))
	}
	c.touched[c.kind], c.unplaced[c.kind] = c.needed, c.kind == Edit && len(r.Paths) == 0
	if c.kind == "" { // it may do either
		c.touched[Edit], c.touched[Read] = c.needed, c.needed
	}
	return c
}

func (c *call) readCommand(text string) {
	if strings.TrimSpace(text) == "" {
		c.anyCommand("its command is not known")
	}
	c.parse(text)
	touch := func(kind string, words []word, redirected bool) {
		for _, w := range words {
			elsewhere := c.changesFolder && !strings.HasPrefix(w.text, "/") && !strings.HasPrefix(w.text, "~/")
			otherHome := strings.HasPrefix(w.text, "~") && w.text != "~" && !strings.HasPrefix(w.text, "~/")
			if redirected && (w.unknown || w.glob || elsewhere || otherHome) {
				c.unplaced[kind] = true
			}
			if !w.unknown {
				c.touched[kind] = append(c.touched[kind], c.place.file(w.text))
			}
			if w.glob && !w.unknown && !redirected {
				matches, all := c.place.expand(w.text)
				c.touched[kind], c.unplaced[kind] = append(c.touched[kind], matches...), c.unplaced[kind] || elsewhere || !all
			}
		}
	}
	touch(Edit, c.writes, true)
	c.needed = slices.Clone(c.touched[Edit])
	if c.unplaced[Edit] {
		c.cannotKnow("it writes to a file whose folder is not known")
	}
	touch(Edit, c.launchedWrites, true)
	touch(Read, slices.Concat(c.reads, c.launchedReads), true)
	for _, cmd := range slices.Concat(c.commands, c.wrapped) {
		c.forms = append(c.forms, cmd.forms()...)
		files := slices.DeleteFunc(slices.Clone(cmd.words[1:]), func(w word) bool { return strings.HasPrefix(w.text, "-") })
		if name := cmd.name(); readers[name] {
			touch(Read, files, false)
		}
		if name := cmd.name(); writers[name] {
			touch(Edit, cmd.written(files), false)
		}
	}
}

// written returns those of a writer's file arguments that it changes.
func (c command) written(files []word) []word {
	switch inPlace := func(w word) bool {
		return strings.HasPrefix(w.text, "-i") ||
			strings.HasPrefix(w.text, "--in-place")
	}; {
	case c.name() == "sed" && !slices.ContainsFunc(c.words, inPlace):
		return nil
	case c.name() == "cp" || c.name() == "ln":
		return files[max(0, len(files)-1):]
	}
	return files
}

// forms returns the ways in which a deny or an ask rule may name a command.
func (c command) forms() (forms []commandForm) {
	texts, partial := c.texts(), false
	if i := slices.IndexFunc(c.words, func(w word) bool { return w.unknown }); i >= 0 {
		texts, partial = texts[:i+1], true
	}
	add := func(texts []string, partial bool) {
		text := join(texts)
		for _, text := range []string{text, strings.ReplaceAll(text, innerSpace, " ")} {
			if f := (commandForm{text, partial}); !slices.Contains(forms, f) {
				forms = append(forms, f)
			}
		}
	}
	add(texts, partial)
	if len(c.assignments) > 0 {
		add(slices.Concat(c.assignments, texts), partial)
	}
	if c.words[0].unknown {
		add(nil, true) // what follows may be a slash and any name
	} else {
		texts = slices.Concat([]string{c.name()}, texts[1:])
		add(texts, partial)
	}
	if i := slices.IndexFunc(c.words[:len(texts)], func(w word) bool { return w.glob }); i > 0 {
		add(append(slices.Clone(texts[:i]), texts[i][:max(0, strings.IndexAny(texts[i], "*?["))]), true)
	}
	return forms
}

// Decide applies the rules to a call. Deny beats ask, and ask beats allow. A call that a deny or an ask rule may
// match, for all that its text says, is asked about.
func (s Set) Decide(r harness.Request, p Place) Result {
	if r.ForUser() || len(s) == 0 {
		return Result{}
	}
	c := newCall(r, p)
	var ask, doubt *Rule
	for _, rule := range s {
		if rule.Effect == harness.Allow {
			continue
		}
		switch sure, possible := rule.restricts(c); {
		case sure && rule.Effect == harness.Deny:
			return Result{Effect: harness.Deny, Rules: []*Rule{rule}}
		case sure && ask == nil:
			ask = rule
		case possible && doubt == nil:
			doubt = rule
		}
	}
	switch {
	case ask != nil:
		return Result{Effect: harness.Ask, Rules: []*Rule{ask}}
	case doubt != nil:
		why := fmt.Sprintf("its text does not show whether the %s rule %s applies", doubt.Effect, doubt.Text)
		return Result{Effect: harness.Ask, Rules: []*Rule{doubt}, Why: why}
	}
	return s.allow(c)
}

// restricts says whether a deny or an ask rule matches a call, or might.
func (r *Rule) restricts(c *call) (sure, possible bool) {
	switch r.tool {
	case Bash:
		if r.spec == "" {
			return c.kind == Bash, false
		}
		for _, f := range c.forms {
			// A known start that ends inside a final wildcard matches whatever follows.
			if r.command.match(f.text) && (!f.partial || r.command.match(f.text+"\x01")) {
				return true, false
			}
			possible = possible || f.partial && r.command.mayMatch(f.text)
		}
		return false, possible
	case Edit, Read:
		sure = r.spec == "" && c.kind == r.tool || slices.ContainsFunc(c.touched[r.tool], func(f *file) bool {
			return r.matchPath(&f.real) || f.named.path != f.real.path && r.matchPath(&f.named)
		})
		return sure, c.unplaced[r.tool]
	case WebFetch:
		return c.kind == WebFetch && r.matchHost(c.host), c.kind == WebFetch && c.host == ""
	}
	return r.matchName(c.tool), false
}

func (r *Rule) matchHost(host string) bool {
	return r.spec == "" || host != "" && newWildcard(r.spec).match(host)
}

// matchName takes mcp__SERVER for all of that server's tools.
func (r *Rule) matchName(tool string) bool {
	server := strings.HasPrefix(r.tool, "mcp__") && strings.Count(r.tool, "__") == 1
	return newWildcard(r.tool).match(tool) || server && strings.HasPrefix(tool, r.tool+"__")
}

// allow allows a call if every part of it has a rule.
func (s Set) allow(c *call) (result Result) {
	need := func(what string, matches func(*Rule) bool) bool {
		i := slices.IndexFunc(s, func(r *Rule) bool { return r.Effect == harness.Allow && matches(r) })
		switch {
		case i < 0 && result.Why == "":
			result.Why = "no rule allows " + what
		case i >= 0 && !slices.Contains(result.Rules, s[i]):
			result.Rules = append(result.Rules, s[i])
		}
		return i >= 0
	}
	whole := func(r *Rule) bool {
		if c.kind == "" {
			return r.matchName(c.tool)
		}
		return r.tool == c.kind && r.kindAllows(c)
	}
	if need(c.tool, whole) {
		return Result{Effect: harness.Allow, Rules: result.Rules}
	}
	if c.kind == "" || c.kind == WebFetch || len(c.commands)+len(c.needed) == 0 && c.unknown == "" {
		return Result{Why: result.Why}
	}
	result = Result{Why: c.unknown}
	for _, cmd := range c.commands {
		need(fmt.Sprintf("%q", strings.Join(slices.Concat(cmd.assignments, cmd.texts()), " ")), cmd.allowedBy())
	}
	kind := c.kind
	if kind == Bash {
		kind = Edit
	}
	for _, f := range c.needed {
		need(kind+" of "+f.real.path, func(r *Rule) bool { return r.tool == kind && r.allowsPath(f) })
	}
	for _, f := range c.touched[Edit] {
		if f.inGit() {
			need("Edit of "+f.real.path, func(r *Rule) bool { return r.tool == Edit && r.allowsPath(f) })
		}
	}
	if result.Why != "" {
		return Result{Why: result.Why}
	}
	result.Effect = harness.Allow
	return result
}

// kindAllows reports whether a rule for the call's kind allows the whole of it, whatever its parts.
func (r *Rule) kindAllows(c *call) bool {
	switch c.kind {
	case WebFetch:
		return r.matchHost(c.host)
	case Edit:
		return r.spec == "" && len(c.needed) == 0
	}
	return r.spec == ""
}

// allowedBy returns a test of whether a rule allows a command. Variables that are set for it count as part of it.
func (c command) allowedBy() func(*Rule) bool {
	text, launches := join(slices.Concat(c.assignments, c.texts())), c.launches()
	// Otherwise the pattern's first star could cover variables, or the program "A=1" be taken for one.
	plain := len(c.assignments) == 0 && !strings.Contains(c.words[0].text, "=")
	return func(r *Rule) bool {
		if r.tool != Bash || r.spec == "" || !r.command.match(text) {
			return false
		}
		named := plain || len(c.assignments) > 0 && strings.HasPrefix(r.command.parts[0], join(c.assignments)+" "+c.words[0].text)
		return named && (r.command.exact() || !launches)
	}
}
