package catalog

import (
	"strings"
	"testing"

	"construct/harness"
)

func TestFlagsInAnOverriddenCommandCannotLoosenAScope(t *testing.T) {
	for command, refused := range map[string]bool{
		"/bin/npx -y @openai/codex@latest": false, "/bin/codex -m x": false, "/bin/wrapper": false,
		"/bin/codex -s danger-full-access": true, "/bin/npx -y @openai/codex -c x=y": true, "/bin/wrapper -s x": true,
	} {
		err := Find("codex").Run.Check(harness.Spec{
			Command: strings.Fields(command), Scope: harness.Scope{ReadOnly: true},
		})
		if (err != nil) != refused {
			t.Errorf("%s: %v", command, err)
		}
	}
}
