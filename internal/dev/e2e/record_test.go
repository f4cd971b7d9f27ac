package e2e

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/dev/e2e/agents"
	"construct/internal/dev/e2e/model"
)

var record = flag.Bool("record", false, "rewrite harness/agents/*/testdata/headless.txt from the real CLIs")

// TestRecordConversations holds the conversation that the tests of harness/catalog replay, with each real CLI.
func TestRecordConversations(t *testing.T) {
	for _, id := range agents.IDs {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			s := newSubject(t, id)
			s.Setenv("CONSTRUCT_INJECT_MCP", "0")
			s.pretend(`copy() { while IFS= read -r line; do printf '%s %s\n' "$1" "$line" >>"$HOME/log"; printf '%s\n' "$line"; done; }
				copy '>' | ` + id + ` "$@" | copy '<'`)
			failure := model.Fail(500, "Overloaded").Retry("1")
			if id == "codex" {
				s.args, failure = []string{"-s", "read-only"}, model.Reply{Calls: model.Shell("true").Calls}.Cut()
			}
			s.model.On("greetings", model.Think("They greet me.", "Good day."))
			s.model.On("an errand", model.ShellEscalated("echo ran-it | tee errand.txt"), model.Say("Done."))
			s.Write("a.txt", "two\nthree\n")
			s.model.On("overwrite it", model.Write("a.txt", "new\n"), model.Say("Written."))
			s.model.On("keep trying", failure, model.Say("At last."))
			s.model.On("spend it all", model.Fail(400, "Your credit balance is too low"))
			session := s.converse("--gate")
			s.Must("approval-mode", session, "always-approve")
			for _, prompt := range []string{"greetings", "an errand", "overwrite it", "keep trying"} {
				s.result(s.send(session, prompt), harness.Completed)
			}
			s.result(s.send(session, "spend it all"), harness.Failed)
			if !*record {
				return
			}
			host, _ := os.Hostname()
			text := strings.NewReplacer(
				s.Home[1:], "home/user", strings.ReplaceAll(s.Home, "/", "-"), "-home-user",
				filepath.Dir(agents.Bin(t)), "/tools",
				`"`+host+`"`, `"host"`,
			).Replace(s.read("log"))
			// Long strings are the CLI's own prompts and help, which no driver reads.
			text = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`).ReplaceAllStringFunc(text, func(quoted string) string {
				if len(quoted) > 250 {
					return `"…"`
				}
				return quoted
			})
			help := regexp.MustCompile(`"(description|hint|preamble|menuDescription|argumentHint)":"(?:(?:[^"\\ ]|\\.)* ){5}(?:[^"\\]|\\.)*"`)
			text = help.ReplaceAllString(text, `"$1":""`)
			dir, err := filepath.Abs("../../../harness/agents/" + id + "/testdata")
			if err != nil {
				t.Fatal(err)
			}
			s.Write(filepath.Join(dir, "headless.txt"), text)
		})
	}
}
