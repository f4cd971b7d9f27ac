package tools

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"construct/harness"
	"construct/internal/api"
)

var update = flag.Bool("update", false, "rewrite the list of tools in docs/tools.md")

func TestTheManualListsEveryTool(t *testing.T) {
	const path, heading = "../../../docs/tools.md", "## Every tool\n"
	var list strings.Builder
	list.WriteString("\nAn argument with `?` is optional. `go test ./internal/agent/tools -update` writes this table from the declarations.\n\n")
	list.WriteString("| Tool | Effect | Arguments | What the model is told |\n|---|---|---|---|\n")
	for _, tool := range All() {
		effect := map[Effect]string{Reads: "reads", Changes: "changes", Destroys: "destroys"}[tool.Effect]
		fmt.Fprintf(&list, "| `%s` | %s | %s | %s |\n", tool.Name, effect, signature(tool.Schema()), strings.ReplaceAll(tool.Description, "|", `\|`))
	}
	manual, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	prose, listed, _ := strings.Cut(string(manual), heading)
	if *update {
		if err := os.WriteFile(path, []byte(prose+heading+list.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if listed != list.String() {
		t.Error("docs/tools.md has drifted from the tools; run go test ./internal/agent/tools -update")
	}
}

func TestEveryProviderCanTakeEveryTool(t *testing.T) {
	seen := map[string]bool{}
	for _, tool := range All() {
		if seen[tool.Name] || !regexp.MustCompile(`^[a-z_]{1,40}$`).MatchString(tool.Name) || len(tool.Description) > 1024 {
			t.Errorf("%s: its name is taken or unfit, or its description too long", tool.Name)
		}
		seen[tool.Name] = true
		for name, field := range tool.Schema().Properties {
			if field.Type == "" || field.Description == "" {
				t.Errorf("%s: %s needs one type and a description", tool.Name, name)
			}
		}
	}
}

func TestNothingThatActsIsPreAllowed(t *testing.T) {
	acts := regexp.MustCompile(`create|send|interrupt|stop|kill|delete|pin|rename|set_|move|update|run|open|eval`)
	names := ReadOnlyNames()
	if i := slices.IndexFunc(names, acts.MatchString); i >= 0 || !slices.Contains(names, "agentd_context") {
		t.Errorf("pre-allowed: %v", names)
	}
}

func TestWrongArgumentsAreExplained(t *testing.T) {
	type input struct {
		named
		For []harness.State `json:"for,omitempty"`
		timeoutInput
	}
	for arguments, says := range map[string]string{
		``:                                       "session_id",
		`[1]`:                                    "not one JSON object",
		`{"session_id":null}`:                    "session_id",
		`{"session_id":"a","Timeout":"1s"}`:      "takes: session_id, for?, timeout?",
		`{"session_id":"a","for":["asleep"]}`:    "blocked",
		`{"session_id":"a","timeout":"a while"}`: "like 90s",
	} {
		if _, err := Decode[input]([]byte(arguments)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v; want %q", arguments, err, says)
		}
	}
}

func TestClipKeepsBothEndsWithinTheLimit(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		text := "<" + rapid.StringN(0, 400, -1).Draw(t, "text") + strings.Repeat("é", rapid.IntRange(0, 200).Draw(t, "padding")) + ">"
		limit := rapid.IntRange(100, 400).Draw(t, "limit")
		got := Clip(text, limit)
		if len(got) > limit || !utf8.ValidString(got) || got[0] != '<' || got[len(got)-1] != '>' || (len(text) <= limit) != (got == text) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestAHugePatchDoesNotCrowdOutTheOthers(t *testing.T) {
	got := diffText(api.Diff{Base: "main", Files: []api.FileDiff{
		{Path: "lock", Added: 9000, Patch: strings.Repeat("+x\n", MaxOutput)},
		{Path: "a.go", Added: 1, Patch: "+small\n"},
	}})
	if want := "Base: main\nlock +9000 -0 (left out: ask with path)\na.go +1 -0\n\n+small\n"; got != want {
		t.Errorf("got %.200q", got)
	}
}
