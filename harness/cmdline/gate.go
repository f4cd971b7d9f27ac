package cmdline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"construct/harness"
)

// PermissionModes is how a CLI that asks for permission can be told to do so less.
type PermissionModes struct {
	Flag       string                    // takes a mode's name
	Switches   map[string]string         // flags that stand for a mode, and outrank that one
	Configured func(harness.Spec) string // the mode that it starts in without a flag
	Gates      map[string]harness.Gate   // of the modes in which construct does not gate
}

// Gate is a Support.GateFor.
func (m PermissionModes) Gate(spec harness.Spec) harness.Gate {
	var switched, named string
	words := slices.Concat(spec.Command, spec.Args)
	for i, word := range words {
		switched = cmp.Or(m.Switches[word], switched)
		if flag, value, joined := strings.Cut(word, "="); flag == m.Flag && joined {
			named = value
		} else if i > 0 && words[i-1] == m.Flag {
			named = word
		}
	}
	return cmp.Or(m.Gates[cmp.Or(switched, named, m.Configured(spec))], harness.GatedByConstruct).Within(spec.Scope)
}

// UngatedBy returns the Support.GateFor of a CLI that decides by itself, unless a flag turns its approvals off.
func UngatedBy(flag string) func(harness.Spec) harness.Gate {
	return func(spec harness.Spec) harness.Gate {
		if Passes(spec, flag) {
			return harness.GatedByNobody
		}
		return harness.GatedByCLI
	}
}

// GatedOnRequest is the Support.GateFor of a CLI that asks for no approval by itself.
func GatedOnRequest(spec harness.Spec) harness.Gate {
	if spec.Gate {
		return harness.GatedByConstruct
	}
	return harness.GatedByNobody.Within(spec.Scope)
}

// NeedsConsent returns the Support.Check of a headless mode that works only with every tool approved.
func NeedsConsent(id string) func(harness.Spec) error {
	return func(spec harness.Spec) error {
		if !spec.AllowAll {
			return fmt.Errorf("%s runs headless only with every tool approved in advance; "+
				"pass --allow-all to accept that", id)
		}
		return nil
	}
}

// NeedsCommand returns the Support.Check of a harness whose arguments are its command.
func NeedsCommand(id, example string) func(harness.Spec) error {
	return func(spec harness.Spec) error {
		if len(spec.Command)+len(spec.Args) == 0 {
			return fmt.Errorf("%s needs a command to run, as in `construct run %s PROMPT -- %s`", id, id, example)
		}
		return nil
	}
}
