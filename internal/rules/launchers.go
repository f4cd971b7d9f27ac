package rules

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

func set(names string) map[string]bool {
	members := map[string]bool{}
	for name := range strings.FieldsSeq(names) {
		members[name] = true
	}
	return members
}

// wrappers change how a command runs and not what it does, so rules look through them. Each has the options that it
// may have for that, as a pattern for the words before the command.
var wrappers = map[string]string{
	"timeout": `((-[sk] \S+|--(signal|kill-after)=\S+|--preserve-status|--foreground|-v) )*[\d.]+[smhd]? `,
	"nice":    `(-n -?\d+ |-n?\d+ |--adjustment=-?\d+ )?`,
	"stdbuf":  `(-[ioe] ?\w+ )+`,
	"time":    `(-p )?`,
	"nohup":   ``,
	"command": ``,
	"builtin": ``,
}

var (
	shells = set("sh bash zsh dash ksh fish")
	// launchers run a command that their arguments give.
	launchers = set(`env sudo doas su runuser xargs parallel exec watch setsid flock ionice chrt taskset chroot unshare
		nsenter strace ltrace script busybox noglob nocorrect timeout nice stdbuf time nohup command builtin`)
	// evaluators are builtins that run their arguments as shell text, now or later, or change what a name runs.
	evaluators = set(`eval trap alias source . enable hash read readarray mapfile unset wait getopts compgen complete
		bind fc jobs set shopt setopt emulate autoload zmodload export declare typeset local readonly let`)
	findActions = set("-exec -execdir -ok -okdir -delete -fprint -fprint0 -fprintf -fls")

	// Deny and ask rules for files also hold for the arguments of these programs.
	readers = set("cat head tail less more bat nl tac od xxd strings base64 grep rg sed awk cp diff sort cut source .")
	writers = set("tee rm mv cp touch truncate ln chmod sed")
)

func (c command) name() string { return path.Base(c.words[0].text) }

func (c command) texts() []string {
	texts := make([]string, len(c.words))
	for i, w := range c.words {
		texts[i] = w.text
	}
	return texts
}

// unwrapped returns the command that a wrapper runs, if this is one in a form that is known.
func (c command) unwrapped() (inner command, ok bool) {
	options, ok := wrappers[c.words[0].text]
	if !ok {
		return c, false
	}
	own := regexp.MustCompile("^" + options).FindStringIndex(join(c.texts()[1:]) + " ")
	if own == nil {
		return c, false
	}
	n := 1 + strings.Count((join(c.texts()[1:]) + " ")[:own[1]], " ")
	unclear := func(w word) bool { return w.unknown || w.glob }
	if n >= len(c.words) || slices.ContainsFunc(c.words[:n], unclear) || strings.HasPrefix(c.words[n].text, "-") {
		return c, false
	}
	return command{c.assignments, c.words[n:]}, true
}

// launches reports whether a command runs others that its arguments name. A rule with a wildcard never allows it.
func (c command) launches() bool {
	name, args := c.name(), c.words[1:]
	has := func(matches func(w word) bool) bool { return slices.ContainsFunc(args, matches) }
	switch name {
	case "find":
		return has(func(w word) bool { return findActions[w.text] || w.glob })
	case "printf", "test", "[": // -v takes a variable's name, in which an index is evaluated
		return has(func(w word) bool { return strings.HasPrefix(w.text, "-v") || w.glob })
	case "command":
		return len(args) == 0 || args[0].text != "-v" && args[0].text != "-V"
	}
	return launchers[name] || evaluators[name] ||
		shells[name] && (len(args) == 0 || strings.ContainsAny(args[0].text[:min(1, len(args[0].text))], "-+"))
}

// add notes a command, and whatever it runs in its turn.
func (l *line) add(c command) {
	for inner, ok := c.unwrapped(); ok; inner, ok = c.unwrapped() {
		l.wrapped = append(l.wrapped, c)
		c = inner
	}
	l.commands = append(l.commands, c)
	name := c.name()
	l.changesFolder = l.changesFolder || name == "cd" || name == "pushd" || name == "popd"
	if c.words[0].glob {
		l.anyCommand("the shell works out its program's name")
	}
	if c.launches() {
		l.addLaunched(c)
	}
}

// maxLaunched bounds the words at which a launcher's command is looked for.
const maxLaunched = 64

// addLaunched notes, for deny and ask rules alone, what a launcher may run. It does not know each launcher's options,
// so any word may start the command, and any word with a space in it may be a line.
func (l *line) addLaunched(c command) {
	name, args := c.name(), c.words[1:]
	inner := line{depth: l.depth}
	switch {
	case slices.ContainsFunc(args, func(w word) bool { return w.unknown }) && (shells[name] || name == "eval"):
		inner.anyCommand("")
	case name == "eval":
		inner.parse(strings.Join(c.texts()[1:], " "))
	case shells[name] && !slices.ContainsFunc(args, func(w word) bool { return w.text != "" && w.text[0] != '-' }):
		inner.anyCommand("") // it reads its commands from its input
	case len(args) > maxLaunched:
		inner.anyCommand("")
	default:
		for i, w := range args {
			if strings.ContainsAny(w.text, " \t\n;") && w.text != ";" || shells[name] && !strings.HasPrefix(w.text, "-") {
				inner.parse(w.text)
			}
			rest := command{words: slices.Clone(args[i:])}
			if end := slices.IndexFunc(rest.words, func(w word) bool {
				return w.text == ";" ||
					w.text == "+"
			}); name == "find" && end > 0 {
				rest.words = rest.words[:end]
			}
			if name == "xargs" || name == "parallel" { // more arguments come from its input
				rest.words = append(rest.words, word{unknown: true})
			}
			inner.commands = append(inner.commands, rest)
			if shells[rest.name()] && rest.launches() && len(rest.words) == 1 {
				inner.anyCommand("")
			}
		}
	}
	l.wrapped = slices.Concat(l.wrapped, inner.wrapped, inner.commands)
	l.launchedReads = slices.Concat(l.launchedReads, inner.reads, inner.launchedReads)
	l.launchedWrites = slices.Concat(l.launchedWrites, inner.writes, inner.launchedWrites)
}
