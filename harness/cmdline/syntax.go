// Package cmdline builds and reads the command lines of agent CLIs.
package cmdline

import (
	"context"
	"slices"
	"strings"

	"construct/harness"
	"construct/harness/observe"
)

// Syntax is as much of a CLI's command line as it takes to start it again, and to know it in a shell.
// A flag that is not listed is taken to have a value, unless another flag follows it.
type Syntax struct {
	Switches []string // flags without a value
	Lists    []string // flags with any number of values
	Session  []string // flags that choose the conversation
	Prompts  []string // flags whose value is a first prompt
	Batch    []string // flags and subcommands with which it is no TUI
	Operands bool     // a word that is no flag's value is something other than a prompt
}

// Word is a flag and its values, or an operand.
type Word struct {
	Flag string
	All  []string
}

// Value returns a flag's last value, or the operand.
func (w Word) Value() string {
	if _, value, joined := strings.Cut(w.All[0], "="); joined && w.Flag != "" {
		return value
	}
	return w.All[len(w.All)-1]
}

// Parse splits arguments into words.
func (s Syntax) Parse(args []string) (words []Word) {
	for i := 0; i < len(args); {
		flag, _, joined := strings.Cut(args[i], "=")
		end := i + 1
		switch {
		case args[i] == "--":
			flag, end = "", len(args)
		case !strings.HasPrefix(flag, "-"):
			flag = ""
		case !joined && !slices.Contains(s.Switches, flag):
			for end < len(args) && !strings.HasPrefix(args[end], "-") && (end == i+1 || slices.Contains(s.Lists, flag)) {
				end++
			}
		}
		words, i = append(words, Word{flag, args[i:end]}), end
	}
	return words
}

// Without returns args without the words that drop accepts.
func (s Syntax) Without(args []string, drop func(Word) bool) (kept []string) {
	for _, w := range s.Parse(args) {
		if !drop(w) {
			kept = append(kept, w.All...)
		}
	}
	return kept
}

// Continuing returns the user's arguments less their choice of a conversation, once construct knows which it is.
func (s Syntax) Continuing(spec harness.Spec) []string {
	return s.Without(spec.Args, func(w Word) bool { return spec.Resume != "" && slices.Contains(s.Session, w.Flag) })
}

// WithoutFlags returns args without these flags and their values.
func (s Syntax) WithoutFlags(args []string, flags ...string) []string {
	return s.Without(args, func(w Word) bool { return slices.Contains(flags, w.Flag) })
}

// Value returns the last value that args give to any of the flags, or "".
func (s Syntax) Value(args []string, flags ...string) (value string) {
	for _, w := range s.Parse(args) {
		if slices.Contains(flags, w.Flag) {
			value = w.Value()
		}
	}
	return value
}

// Chooses reports whether args choose the conversation.
func (s Syntax) Chooses(args []string) bool {
	return slices.ContainsFunc(s.Parse(args), func(w Word) bool { return slices.Contains(s.Session, w.Flag) })
}

// IsBatch reports whether args run something other than the TUI.
func (s Syntax) IsBatch(args []string) bool {
	first := true
	for _, w := range s.Parse(args) {
		if slices.Contains(s.Batch, w.Flag) || slices.Contains([]string{"--help", "-h", "--version"}, w.Flag) ||
			w.Flag == "" && first && slices.Contains(s.Batch, w.All[0]) {
			return true
		}
		first = first && w.Flag != ""
	}
	return false
}

// Launcher returns a TUI.Launch. build gets a spec whose Args no longer hold what must not be given twice:
// a prompt and, once construct knows the conversation, the user's choice of one. It returns the arguments,
// and the environment if that changes. The first prompt is typed, unless build has taken it out of the spec.
func (s Syntax) Launcher(
	build func(ctx context.Context, spec *harness.Spec) (harness.Launch, error),
) func(context.Context, harness.Spec) (harness.Launch, error) {
	return func(ctx context.Context, spec harness.Spec) (harness.Launch, error) {
		again, err := observe.Launching(spec)
		if err != nil {
			return harness.Launch{}, err
		}
		batch := s.IsBatch(spec.Args)
		if !batch && (again || spec.Resume != "") {
			spec.Args = s.Without(s.Continuing(spec), func(w Word) bool {
				return w.Flag == "" && !s.Operands || slices.Contains(s.Prompts, w.Flag)
			})
		}
		l, err := build(ctx, &spec)
		if l.Env == nil {
			l.Env = spec.Env
		}
		l.Argv, l.SendPrompt, l.OneOff = slices.Concat(spec.Command, l.Argv), spec.Prompt != "", batch
		return l, err
	}
}

// Continued is the id that a conversation keeps when it is resumed; a fork's is not known yet.
func Continued(spec harness.Spec) string {
	if spec.Fork {
		return ""
	}
	return spec.Resume
}

// TakePrompt returns the first prompt as an argument, for a CLI whose screen is not known well enough to type it.
func TakePrompt(spec *harness.Spec) (prompt string) {
	if spec.Prompt != "" {
		prompt, spec.Prompt = Operand(spec.Prompt), ""
	}
	return prompt
}
