package widget

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"construct/internal/api"
	"construct/internal/daemon/access"
	"construct/internal/sys/paths"
)

type fakeSessions struct {
	sent    []api.SendRequest
	refusal error
}

func (*fakeSessions) Get(id string) (api.Session, error)                       { return api.Session{ID: id}, nil }
func (f *fakeSessions) Permit(_ access.Caller, id string) (api.Session, error) { return f.Get(id) }
func (f *fakeSessions) Send(_ context.Context, _ access.Caller, r api.SendRequest) (api.Sent, error) {
	f.sent = append(f.sent, r)
	return api.Sent{}, f.refusal
}

func TestAClosingButtonActsOnceAndStaysIfTheAgentDidNotHear(t *testing.T) {
	dirs, sessions := paths.Under(t.TempDir()), &fakeSessions{refusal: errors.New("blocked")}
	path := filepath.Join(dirs.Widgets("s"), "w.md")
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("[Ship](agentd:action/ship?close=1)"), 0o600)); err != nil {
		t.Fatal(err)
	}
	press := func() error {
		request := api.WidgetRequest{Target: api.Target{Session: "s"}, Widget: "w", Action: "ship"}
		_, err := New(t.Context(), dirs, sessions).Press(t.Context(), access.Caller{}, request)
		return err
	}
	refused := press()
	sessions.refusal = nil
	if first, second := press(), press(); refused == nil || first != nil || api.CodeOf(second) != api.NotFound {
		t.Errorf("got %v, %v, %v", refused, first, second)
	}
	if len(sessions.sent) != 2 || !sessions.sent[1].AgentOnly || !strings.Contains(sessions.sent[1].Text, "ship") {
		t.Errorf("the agent was sent %+v", sessions.sent)
	}
}
