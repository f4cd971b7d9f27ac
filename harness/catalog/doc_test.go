package catalog

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"construct/harness"
)

var update = flag.Bool("update", false, "rewrite the table in docs/harnesses.md")

func capabilityTable() string {
	columns := []harness.Capability{
		harness.CanModel, harness.CanResume, harness.CanFork, harness.CanApprove, harness.CanAnswer, harness.CanCheck,
		harness.CanTranscript,
		harness.CanUsage, harness.CanCap, harness.CanTools,
		harness.CanSubagents, harness.CanReadOnly, harness.CanConfine, harness.CanAllowTool, harness.CanDenyTool,
		harness.CanAddDir, harness.CanSystemPrompt,
	}
	var about, can strings.Builder
	about.WriteString("| Harness | What it is | Verified | Headless transport | Who approves: interactive, " +
		"headless |\n|---|---|---|---|---|\n")
	can.WriteString("| Harness |")
	for _, c := range columns {
		fmt.Fprintf(&can, " %s |", c)
	}
	can.WriteString("\n|---|" + strings.Repeat(":-:|", len(columns)) + "\n")
	for _, a := range All() {
		interactive, headless, transport := harness.Support{Gate: "–"}, harness.Support{Gate: "–"}, harness.Transport("–")
		if a.Run != nil { // without a TUI, its chat serves both modes
			interactive, headless, transport = a.Run.Support, a.Run.Support, a.Run.Transport
		}
		if a.TUI != nil {
			interactive = a.TUI.Support
		}
		verified := map[bool]string{true: "yes", false: "**no**"}[a.Verified]
		fmt.Fprintf(&about, "| `%s` | %s | %s | %s | %s, %s |\n", a.ID, a.Description, verified, transport,
			interactive.Gate, headless.Gate)
		if !a.Agent {
			continue
		}
		fmt.Fprintf(&can, "| `%s` |", a.ID)
		for _, c := range columns {
			in := [2]bool{slices.Contains(interactive.Capabilities, c), slices.Contains(headless.Capabilities, c)}
			fmt.Fprintf(&can, " %s |", map[[2]bool]string{{true, true}: "✓", {true, false}: "I", {false, true}: "H"}[in])
		}
		can.WriteString("\n")
	}
	return about.String() + "\n✓ is in both modes, I interactive only, H headless only.\n\n" + can.String()
}

func TestTheDocsListTheAdapters(t *testing.T) {
	const path, begin, end = "../../docs/harnesses.md",
		"<!-- go test ./harness/catalog -update writes these tables -->\n", "<!-- end -->"
	doc, err := os.ReadFile(path)
	before, rest, _ := strings.Cut(string(doc), begin)
	table, after, found := strings.Cut(rest, end)
	switch {
	case err != nil || !found:
		t.Fatalf("%s has no place for the tables: %v", path, err)
	case *update:
		if err := os.WriteFile(path, []byte(before+begin+capabilityTable()+end+after), 0o600); err != nil {
			t.Fatal(err)
		}
	case table != capabilityTable():
		t.Errorf("%s is out of date; run go test ./harness/catalog -update", path)
	}
}
