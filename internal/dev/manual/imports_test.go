package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// TestImportsRunAsTheArchitectureSays holds the code to the rules in docs/architecture.md.
func TestImportsRunAsTheArchitectureSays(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "construct/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	under := func(path string, roots ...string) bool {
		return slices.ContainsFunc(roots, func(root string) bool { return strings.HasPrefix(path+"/", "construct/"+root+"/") })
	}
	packages := strings.Split(strings.TrimSpace(string(out)), "\n")
	if len(packages) < 10 {
		t.Fatalf("only these packages were found: %q", packages)
	}
	for _, line := range packages {
		from, imports, _ := strings.Cut(line, " ")
		for to := range strings.FieldsSeq(imports) {
			switch {
			case under(from, "internal") && under(to, "ui"),
				under(from, "term", "harness", "widgets", "keymap") && under(to, "internal", "ui") && to != "construct/internal/sys/proc",
				under(from, "ui") && under(to, "internal") && !under(to, "internal/client", "internal/api", "internal/config", "internal/sys/paths", "internal/sys/quickio"),
				to == "github.com/hinshun/vt10x" && from != "construct/term",
				to == "github.com/creack/pty" && !under(from, "internal/sys/keeper", "internal/dev/e2e", "internal/dev/bench"):
				t.Errorf("%s must not import %s", from, to)
			}
		}
	}
}
