package launch

import (
	"os"
	"path/filepath"
	"testing"

	"construct/harness"
	"construct/internal/config"
)

func TestTheListedGateFollowsTheUsersSettings(t *testing.T) {
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, "settings.json"), []byte(`{"permissions": {"defaultMode": "default"}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	c := &config.Config{Harness: map[string]config.Harness{"pi": {Gate: true}, "gemini": {Args: []string{"--yolo"}}}}
	want := map[string]harness.Gate{"claude": harness.GatedByConstruct, "pi": harness.GatedByConstruct, "gemini": harness.GatedByNobody, "opencode": harness.GatedByNobody}
	for _, h := range Harnesses(t.Context(), c, harness.Env{"HOME=" + home, "CLAUDE_CONFIG_DIR=" + home}, false) {
		if gate, ok := want[h.ID]; ok && h.GatedBy[harness.Interactive] != gate {
			t.Errorf("%s is gated by %v, want %s", h.ID, h.GatedBy, gate)
		}
	}
}
