// Package acp serves the Agent Client Protocol, so that an editor can drive any harness. Each of the editor's
// conversations is a session of the fleet, which goes on when the editor has gone.
package acp

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/client"
	"construct/internal/daemon/session"
	"construct/internal/sys/paths"
)

// leaveTime bounds the tidying up once the editor has gone.
const leaveTime = 5 * time.Second

// server is the agent's side of the protocol.
type server struct {
	ctx     context.Context // ends when the editor has gone
	daemon  *client.Client
	editor  *sdk.AgentSideConnection
	ready   chan struct{} // closed once editor is set
	request api.CreateRequest

	mu            sync.Mutex
	conversations map[sdk.SessionId]*conversation
	created       []string
}

// Serve talks to an editor until its input or ctx ends. New sessions are made from request, in the editor's folder.
func Serve(ctx context.Context, daemon *client.Client, request api.CreateRequest, in io.Reader, out io.Writer) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	request.Mode = harness.Headless
	s := &server{
		ctx: ctx, daemon: daemon, request: request, ready: make(chan struct{}), conversations: map[sdk.SessionId]*conversation{},
	}
	s.editor = sdk.NewAgentSideConnection(s, out, input{in, s.ready, end})
	s.editor.SetLogger(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
	close(s.ready)
	select {
	case <-ctx.Done():
	case <-s.editor.Done():
		end(errUnreadable)
	}
	s.deleteUnused()
	if err := context.Cause(ctx); errors.Is(err, errUnreadable) {
		return err
	}
	return nil
}

var errUnreadable = errors.New("the editor's input could not be read; a message may be at most 10 MiB")

// input ends the server before the SDK learns that the editor has gone. The SDK then cancels each prompt as the
// editor would, and that must not interrupt a turn.
type input struct {
	io.Reader
	ready <-chan struct{}
	end   context.CancelCauseFunc
}

func (in input) Read(p []byte) (int, error) {
	<-in.ready
	n, err := in.Reader.Read(p)
	if err != nil {
		in.end(err)
	}
	return n, err
}

// deleteUnused removes the sessions that never had a prompt, since an editor makes one whenever it opens its panel.
func (s *server) deleteUnused() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), leaveTime)
	defer cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range s.created {
		target := api.Target{Session: id}
		if now, err := client.Call(ctx, s.daemon, api.GetSession, target); err == nil && now.Turn+now.Queued == 0 {
			_, _ = client.Call(ctx, s.daemon, api.DeleteSession, api.DeleteRequest{Target: target}) // or it stays listed
		}
	}
}

// refusal words an error for the editor, which shows its message and hides its data.
func refusal(err error) error {
	if err == nil {
		return nil
	}
	code := sdk.NewInternalError(nil).Code
	if kind := api.CodeOf(err); kind == api.Invalid || kind == api.NotFound || kind == api.TooLarge {
		code = sdk.NewInvalidParams(nil).Code
	}
	return sdk.NewRequestError(code, err.Error(), nil)
}

func (s *server) Initialize(context.Context, sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "construct", Version: api.Version()},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			PromptCapabilities: sdk.PromptCapabilities{EmbeddedContext: true},
			SessionCapabilities: sdk.SessionCapabilities{
				List: &sdk.SessionListCapabilities{}, Resume: &sdk.SessionResumeCapabilities{}, Close: &sdk.SessionCloseCapabilities{},
			},
		},
	}, nil
}

func (s *server) NewSession(ctx context.Context, in sdk.NewSessionRequest) (out sdk.NewSessionResponse, _ error) {
	if !filepath.IsAbs(in.Cwd) {
		return out, refusal(api.Errorf(api.Invalid, "the folder %q is not an absolute path", in.Cwd))
	}
	req := s.request
	req.Cwd, req.Scope.AddDirs = in.Cwd, slices.Concat(req.Scope.AddDirs, in.AdditionalDirectories)
	made, err := client.Call(ctx, s.daemon, api.CreateSession, req)
	if err != nil {
		return out, refusal(err)
	}
	s.mu.Lock()
	s.created = append(s.created, made.ID)
	s.mu.Unlock()
	out.SessionId = sdk.SessionId(made.ID)
	out.Modes, err = s.open(ctx, out.SessionId, len(in.McpServers), false)
	return out, err
}

func (s *server) LoadSession(ctx context.Context, in sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	modes, err := s.open(ctx, in.SessionId, len(in.McpServers), true)
	return sdk.LoadSessionResponse{Modes: modes}, err
}

func (s *server) ResumeSession(ctx context.Context, in sdk.ResumeSessionRequest) (sdk.ResumeSessionResponse, error) {
	modes, err := s.open(ctx, in.SessionId, len(in.McpServers), false)
	return sdk.ResumeSessionResponse{Modes: modes}, err
}

// open starts to show a session in the editor, with what it has said so far if replay is set.
func (s *server) open(ctx context.Context, id sdk.SessionId, servers int, replay bool) (*sdk.SessionModeState, error) {
	now, err := client.CallRetrying(ctx, s.daemon, api.GetSession, api.Target{Session: string(id)})
	if err != nil {
		return nil, refusal(err)
	}
	if !session.RunsAgent(now) {
		return nil, refusal(api.Errorf(api.Invalid, "%s is not an agent, so an editor cannot talk to it", now.Harness))
	}
	if servers > 0 {
		slog.Warn("the editor's MCP servers are not passed on; add them to the settings of the agent's own CLI")
	}
	s.close(id)
	c := newConversation(s, id, now)
	if err := c.start(ctx, replay); err != nil {
		c.stop()
		return nil, refusal(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.conversations[id] = c
	return modesOf(now), nil
}

// modesOf offers the approval modes as the protocol's modes, if construct gates the session.
func modesOf(now api.Session) *sdk.SessionModeState {
	if now.ApprovalMode == "" {
		return nil
	}
	modes := &sdk.SessionModeState{CurrentModeId: sdk.SessionModeId(now.ApprovalMode)}
	for _, mode := range api.ApprovalModes {
		modes.AvailableModes = append(modes.AvailableModes, sdk.SessionMode{Id: sdk.SessionModeId(mode), Name: string(mode)})
	}
	return modes
}

func (s *server) close(id sdk.SessionId) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.conversations[id]; c != nil {
		c.stop()
		delete(s.conversations, id)
	}
}

func (s *server) find(id sdk.SessionId) (*conversation, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.conversations[id]; c != nil {
		return c, nil
	}
	return nil, refusal(api.Errorf(api.NotFound, "the session %q is not open; load it first", id))
}

// CloseSession stops showing a session, which goes on in the fleet.
func (s *server) CloseSession(_ context.Context, in sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	s.close(in.SessionId)
	return sdk.CloseSessionResponse{}, nil
}

// ListSessions lists the agents' sessions on this machine, whoever started them.
func (s *server) ListSessions(ctx context.Context, in sdk.ListSessionsRequest) (out sdk.ListSessionsResponse, _ error) {
	all, err := client.CallRetrying(ctx, s.daemon, api.ListSessions, api.ListRequest{})
	slices.SortFunc(all, func(a, b api.Session) int { return b.StateSince.Compare(a.StateSince) })
	out.Sessions = []sdk.SessionInfo{}
	for _, one := range all {
		is := func(dir string) bool { return paths.Follow(dir) == paths.Follow(*in.Cwd) }
		here := in.Cwd == nil || is(one.Cwd) || one.Worktree != nil && is(one.Worktree.Repo)
		if here && session.RunsAgent(one) && !one.Native && one.Host == "" {
			out.Sessions = append(out.Sessions, sdk.SessionInfo{
				SessionId: sdk.SessionId(one.ID), Cwd: one.Cwd, Title: &one.Title, UpdatedAt: new(one.StateSince.Format(time.RFC3339)),
			})
		}
	}
	return out, refusal(err)
}

func (s *server) Prompt(ctx context.Context, in sdk.PromptRequest) (out sdk.PromptResponse, _ error) {
	c, err := s.find(in.SessionId)
	if err != nil {
		return out, err
	}
	text, err := promptText(in.Prompt)
	if err == nil {
		out.StopReason, err = c.prompt(ctx, text)
	}
	return out, refusal(err)
}

// Cancel interrupts a turn that the editor did not start. One that it did sees its own context end.
func (s *server) Cancel(ctx context.Context, in sdk.CancelNotification) error {
	c, err := s.find(in.SessionId)
	if err == nil {
		c.interruptOthers(ctx)
	}
	return err
}

func (s *server) SetSessionMode(ctx context.Context, in sdk.SetSessionModeRequest) (out sdk.SetSessionModeResponse, _ error) {
	c, err := s.find(in.SessionId)
	if err != nil {
		return out, err
	}
	req := api.ApprovalModeRequest{Target: c.target, Mode: api.ApprovalMode(in.ModeId)}
	_, err = client.CallRetrying(ctx, s.daemon, api.SetApprovalMode, req)
	return out, refusal(err)
}

// The SDK demands these methods too. Initialize does not offer them.

func (*server) Authenticate(context.Context, sdk.AuthenticateRequest) (sdk.AuthenticateResponse, error) {
	return sdk.AuthenticateResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodAuthenticate)
}

func (*server) Logout(context.Context, sdk.LogoutRequest) (sdk.LogoutResponse, error) {
	return sdk.LogoutResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodLogout)
}

func (*server) DeleteSession(context.Context, sdk.DeleteSessionRequest) (sdk.DeleteSessionResponse, error) {
	return sdk.DeleteSessionResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionDelete)
}

func (*server) SetSessionConfigOption(
	context.Context, sdk.SetSessionConfigOptionRequest,
) (sdk.SetSessionConfigOptionResponse, error) {
	return sdk.SetSessionConfigOptionResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionSetConfigOption)
}
