package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/agents"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

func TestAnAgentWithoutInjectedToolsStillShowsAWidget(t *testing.T) {
	t.Parallel()
	for _, name := range agents.IDs {
		t.Run(name, func(t *testing.T) {
			r, m := rig.New(t), model.Start(t)
			agents.Use(t, r, m.URL, name)
			r.Setenv("CONSTRUCT_INJECT_MCP", "0")
			id := r.NewSession("--mode", "headless", name)
			widget := filepath.Join(r.Dirs.Widgets(id), "plan.md")
			m.On("show your plan", model.Write(widget, "# Plan\n"), model.Say("shown"))
			r.Must("send", id, "show your plan")
			s := r.AwaitSession(id, "the turn to end or ask", func(s api.Session) bool {
				return s.State == harness.Blocked || s.Turn == 1 && s.State == harness.Idle
			})
			// These are given no list of paths that need no approval.
			if s.State == harness.Blocked && slices.Contains([]string{"gemini", "kimi", "grok"}, name) {
				r.Must("approve", r.AwaitApproval("plan.md").ID)
				r.Must("result", id)
			}
			if text, err := os.ReadFile(widget); string(text) != "# Plan\n" {
				t.Errorf("the widget holds %q (%v), and these wait: %+v", text, err, r.Approvals())
			}
			if slices.ContainsFunc(m.Requests(), func(q model.Request) bool { return bytes.Contains(q.Body, []byte("agentd_")) }) {
				t.Error("the model was told of the tools")
			}
		})
	}
}
