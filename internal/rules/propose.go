package rules

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"construct/harness"
)

var (
	// lookers are programs that only look, whatever their arguments.
	lookers = set("ls cat head tail wc grep pwd echo which stat du df diff cut tr cd true pytest tsc eslint jest vitest")
	// dispatchers take a second word, such as `run`, that says little without a third.
	dispatchers = set("run exec compose mod pr issue stash worktree remote tool -m")
	// neverWidened are programs whose first argument is not a subcommand.
	neverWidened = set("rm mv cp curl wget ssh scp kill chmod chown dd touch mkdir node python python3 ruby perl sh bash")
)

func isSubcommand(word string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	return word != "" && strings.IndexByte(letters, word[0]) >= 0 && strings.Trim(word, letters+"0123456789_:-") == ""
}

// Propose returns narrow allow rules that, with the set's own, would allow a call. It returns none if no rule could.
func (s Set) Propose(r harness.Request, p Place) (texts []string) {
	if r.ForUser() {
		return nil
	}
	c, with := newCall(r, p), slices.Clone(s)
	add := func(tool, spec string, covers func(*Rule) bool) {
		if slices.ContainsFunc(with, func(r *Rule) bool { return r.Effect == harness.Allow && covers(r) }) {
			return
		}
		if spec != "" {
			tool += "(" + spec + ")"
		}
		if rule, err := Parse(harness.Allow, tool); err == nil {
			texts, with = append(texts, tool), append(with, &rule)
		}
	}
	never := func(*Rule) bool { return false }
	switch c.kind {
	case "":
		add(c.tool, "", never)
	case WebFetch:
		add(WebFetch, "domain:"+c.host, never)
	default:
		kind := c.kind
		if kind == Bash {
			kind = Edit
		}
		for _, cmd := range c.commands {
			if pattern := cmd.pattern(); pattern != "" {
				add(Bash, pattern, cmd.allowedBy())
			}
		}
		for _, f := range c.needed {
			add(kind, p.pattern(f.real.path), func(r *Rule) bool { return r.tool == kind && r.allowsPath(f) })
		}
	}
	if with.Decide(r, p).Effect != harness.Allow {
		return nil
	}
	return texts
}

// pattern returns the command up to its subcommand and a wildcard, or else the command itself.
func (c command) pattern() string {
	texts, keep := c.texts(), 0
	switch {
	case c.launches():
	case lookers[texts[0]]:
		keep = 1
	case len(texts) > 2 && dispatchers[texts[1]] && isSubcommand(texts[2]):
		keep = 3
	case len(texts) > 1 && !neverWidened[c.name()] && !dispatchers[texts[1]] && isSubcommand(texts[1]):
		keep = 2
	}
	suffix := ""
	if keep > 0 {
		texts, suffix = texts[:keep], " *"
	}
	texts = slices.Concat(c.assignments, texts)
	if strings.Contains(strings.Join(texts, ""), "*") { // in a rule it would be a wildcard
		return ""
	}
	return shellquote.Join(texts...) + suffix
}

// pattern returns a file's folder if that is inside the checkout, and otherwise the file alone.
func (p Place) pattern(path string) string {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`).Replace
	name, inside := p.Inside(path)
	switch {
	case !inside:
		return "/" + escape(path)
	case filepath.Dir(name) == ".":
		return "/" + escape(name)
	case strings.HasPrefix(name, "~"):
		name = "./" + name
	}
	return escape(name[:strings.LastIndexByte(name, '/')]) + "/**"
}

// Written returns the files that a call is known to write, as the system will follow their paths.
func Written(r harness.Request, p Place) (files []string) {
	if r.Kind == harness.CommandRequest || r.Kind == harness.EditRequest {
		for _, f := range newCall(r, p).touched[Edit] {
			files = append(files, f.real.path)
		}
	}
	return files
}

// Example returns a call for a text that is a shell line, or that is written like a rule: Edit(src/a.go),
// WebFetch(https://go.dev) or mcp__github__get_issue. A wildcard stays in it as text.
func Example(text string, p Place) harness.Request {
	tool, spec, _ := strings.Cut(strings.TrimSuffix(text, ")"), "(")
	path := spec
	if rest, absolute := strings.CutPrefix(spec, "//"); absolute {
		path = "/" + rest
	} else if filepath.Dir(spec) == "/" { // as in a rule, /name is at the top of the checkout
		path = p.Root + spec
	}
	switch like := strings.HasSuffix(text, ")"); {
	case like && tool == Bash:
		text = strings.TrimSuffix(spec, " *")
	case like && cmp.Or(aliases[tool], tool) == Edit:
		return harness.Request{Kind: harness.EditRequest, Tool: tool, Paths: []string{path}}
	case like && tool == Read:
		return harness.Request{Kind: harness.ToolRequest, Tool: tool, Reads: true, Paths: []string{path}}
	case like && tool == WebFetch:
		return harness.Request{Kind: harness.ToolRequest, Tool: tool, URL: strings.Replace(spec, "domain:", "https://", 1)}
	case strings.Contains(text, "__") && !strings.ContainsAny(text, " /") || strings.HasPrefix(text, "agentd_"):
		return harness.Request{Kind: harness.ToolRequest, Tool: text}
	}
	return harness.Request{Kind: harness.CommandRequest, Tool: Bash, Command: text}
}
