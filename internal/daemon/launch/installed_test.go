package launch

import (
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/config"
)

func TestTheListedGateFollowsTheUsersSettings(t *testing.T) {
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, "settings.json"), []byte(`{"permissions": {"defaultMode": "default"}}`),
		0o600); err != nil {
		t.Fatal(err)
	}
	c := &config.Config{Harness: map[string]config.Harness{"pi": {Gate: true}, "gemini": {Args: []string{"--yolo"}}}}
	want := map[string]harness.Gate{
		"claude": harness.GatedByConstruct, "pi": harness.GatedByConstruct, "gemini": harness.GatedByNobody,
		"opencode": harness.GatedByNobody,
	}
	for _, h := range Harnesses(t.Context(), c, harness.Env{"HOME=" + home, "CLAUDE_CONFIG_DIR=" + home}, false) {
		if gate, ok := want[h.ID]; ok && h.GatedBy[harness.Interactive] != gate {
			t.Errorf("%s is gated by %v, want %s", h.ID, h.GatedBy, gate)
		}
	}
}

func TestWithoutSHELLAShellIsTheAccounts(t *testing.T) {
	account, err := user.Current()
	passwd, _ := os.ReadFile("/etc/passwd")
	if err != nil || !strings.Contains(string(passwd), account.Username+":") {
		t.Skip("this account is not in /etc/passwd")
	}
	plan, err := Decide(config.Default(), api.CreateRequest{Harness: "shell", Cwd: "/"}, nil)
	if err != nil || !strings.Contains(string(passwd), ":"+account.HomeDir+":"+plan.Command[0]+"\n") {
		t.Errorf("the command is %q: %v", plan.Command, err)
	}
}
