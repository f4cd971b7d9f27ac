package tools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"construct/internal/agent/browser"
	"construct/internal/api"
	"construct/internal/client"
	"construct/internal/sys/paths"
)

// Kit is what one agent's tools work with. The connection and the browser are opened on first use.
// It is safe for concurrent use.
type Kit struct {
	dirs    paths.Dirs
	browser browser.Browser

	mu     sync.Mutex
	client *client.Client
}

// NewKit returns a kit for the fleet that is kept in dirs.
func NewKit(dirs paths.Dirs) *Kit { return &Kit{dirs: dirs} }

// Close ends the browser and the connection.
func (k *Kit) Close() {
	k.browser.Close()
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.client != nil {
		_ = k.client.Close() // nothing is in flight
	}
}

func (k *Kit) connect(ctx context.Context) (*client.Client, error) {
	return k.reach(ctx, client.Connect)
}

// reach returns the kit's connection, which dial makes if there is none yet.
func (k *Kit) reach(
	ctx context.Context,
	dial func(context.Context, paths.Dirs) (*client.Client, error),
) (c *client.Client, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.client == nil {
		k.client, err = dial(ctx, k.dirs)
	}
	return k.client, err
}

// call performs an operation once.
func call[In, Out any](ctx context.Context, k *Kit, op api.Op[In, Out], in In) (out Out, err error) {
	c, err := k.connect(ctx)
	if err != nil {
		return out, err
	}
	return client.Call(ctx, c, op, in)
}

// callRetrying performs an operation that is safe to repeat, through any restart of the daemon.
func callRetrying[In, Out any](ctx context.Context, k *Kit, op api.Op[In, Out], in In) (out Out, err error) {
	c, err := k.connect(ctx)
	if err != nil {
		return out, err
	}
	return client.CallRetrying(ctx, c, op, in)
}

// self returns the caller's session. Outside the fleet it has only a folder.
func (k *Kit) self(ctx context.Context) (api.Session, error) {
	identity, err := callRetrying(ctx, k, api.WhoAmI, api.None{})
	if err != nil {
		return api.Session{}, err
	}
	if identity.Session != nil {
		return *identity.Session, nil
	}
	cwd, err := os.Getwd()
	return api.Session{Cwd: cwd}, err
}

// named is the input that names a session.
type named struct {
	Session string `json:"session_id" jsonschema:"The session's id, a unique prefix of it, or its title."`
}

func (n named) target() api.Target { return api.Target{Session: n.Session} }

// namedOrOwn is the input that names a session, by default the caller's.
type namedOrOwn struct {
	Session string `json:"session_id,omitempty" jsonschema:"The session's id, a unique prefix of it, or its title. Default: your own."`
}

func (k *Kit) orOwn(ctx context.Context, n namedOrOwn) (api.Target, error) {
	if n.Session != "" {
		return api.Target{Session: n.Session}, nil
	}
	me, err := k.self(ctx)
	if err == nil && me.ID == "" {
		err = errors.New("you do not run in a construct session, so give session_id")
	}
	return api.Target{Session: me.ID}, err
}

// another looks a session up, and refuses the caller's own with the given advice.
func (k *Kit) another(ctx context.Context, n named, advice string) (api.Session, error) {
	me, err := k.self(ctx)
	if err != nil {
		return me, err
	}
	s, err := callRetrying(ctx, k, api.GetSession, n.target())
	if err == nil && s.ID == me.ID {
		err = fmt.Errorf("%s is your own session; %s", s.ID, advice)
	}
	return s, err
}

const personAdvice = "Only a person can answer it. Tell the user, or call agentd_wait with " +
	"for=[\"idle\",\"done\",\"errored\"]"

// withRemedy adds to an error of the daemon, which is written for a person at a shell, what a model can do about it.
func withRemedy(err error) error {
	switch {
	case errors.Is(err, client.ErrLost):
		return fmt.Errorf("%w. The call may or may not have taken effect: look before you repeat it", err)
	case api.CodeOf(err) == api.NotFound:
		return fmt.Errorf("%w. agentd_list_sessions, agentd_list_harnesses and agentd_loop_list show what exists", err)
	case api.CodeOf(err) == api.NeedsPerson:
		return fmt.Errorf("%w. %s", err, personAdvice)
	case api.CodeOf(err) == api.Forbidden:
		return fmt.Errorf("%w. Do not look for another way; ask the user", err)
	}
	return err
}
