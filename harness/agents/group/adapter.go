// Package group is the harness of a group, in which several agents answer each prompt side by side.
package group

import (
	"errors"
	"fmt"
	"strings"

	"construct/harness"
)

// Adapter describes this harness to the catalog.
var Adapter = &harness.Adapter{
	ID:          id,
	Kind:        harness.KindGroup,
	Description: "Several agents answer each prompt side by side; the arguments name them",
	Verified:    true,
	Agent:       true,
	Run:         headless,
}

const id = "group"

// maxGroup is how many agents a group can have.
const maxGroup = 8

// A group does nothing itself. Its members are sessions of their own, each with its own gate, and inherit its scope.
var headless = &harness.Run{
	Support: harness.Support{
		Capabilities: []harness.Capability{
			harness.CanPrompt, harness.CanResume, harness.CanTranscript, harness.CanUsage, harness.CanReadOnly,
			harness.CanConfine, harness.CanAddDir, harness.CanSystemPrompt, harness.CanCap,
		},
		Gate:  harness.GatedByCLI,
		Check: check,
	},
	Transport:  harness.StructuredBidi,
	Subcommand: "__group",
}

func check(spec harness.Spec) error {
	if len(spec.Args) < 2 || len(spec.Args) > maxGroup {
		return fmt.Errorf("a group needs 2 to %d agents, as in `construct new group claude codex`", maxGroup)
	}
	for _, arg := range spec.Args {
		switch name, _, _ := strings.Cut(arg, ":"); {
		case name == id:
			return errors.New("a group cannot hold a group; list its agents instead")
		case name == "" || name[0] == '-':
			return fmt.Errorf("%q is not an agent; "+
				"a group takes HARNESS or HARNESS:MODEL, and construct's options go before `group`", arg)
		}
	}
	return nil
}
