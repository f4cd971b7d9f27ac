package doctor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/client"
	"construct/internal/sys/keeper"
	"construct/internal/sys/paths"
	"construct/term"
)

const (
	livePrompt  = "Reply with the single word: ready"
	liveTimeout = 2 * time.Minute
)

// trial runs real prompts on a daemon of its own, in temporary folders, so that the user's fleet is untouched.
type trial struct {
	Options
	scratch string
	client  *client.Client
}

func (t *trial) run(ctx context.Context, id string) Finding {
	t.Prompting(id)
	began := time.Now()
	result, err := t.prompt(ctx, id)
	f := Finding{
		id + " live", Failure, "",
		fmt.Sprintf("check its login and its model; `construct run %s hello` shows the whole error", id),
	}
	switch {
	case err != nil:
		f.Message = err.Error()
	case result.Status != harness.Completed || result.Text == "":
		f.Message = cmp.Or(result.Error, "it gave no answer")
	default:
		return Finding{
			f.Check, OK,
			fmt.Sprintf("answered %q in %.1fs", term.Truncate(term.Visible(result.Text), 40), time.Since(began).Seconds()),
			"",
		}
	}
	return f
}

func (t *trial) prompt(ctx context.Context, id string) (result api.Result, err error) {
	if t.scratch == "" {
		if t.scratch, err = os.MkdirTemp("", "construct-doctor"); err != nil {
			return result, err
		}
	}
	if t.client == nil {
		if t.client, err = client.Start(ctx, t.dirs()); err != nil {
			return result, err
		}
	}
	session, err := client.Call(ctx, t.client, api.CreateSession, api.CreateRequest{
		Harness: id, Prompt: livePrompt, Cwd: t.Cwd, Once: true, Timeout: api.Duration(liveTimeout), Inherit: t.Env,
	})
	if err != nil {
		return result, err
	}
	return client.CallRetrying(ctx, t.client, api.GetResult, api.ResultRequest{Target: api.Target{Session: session.ID}})
}

func (t *trial) dirs() paths.Dirs {
	d := paths.Under(t.scratch)
	d.Config = t.Dirs.Config
	return d
}

func (t *trial) close() {
	if t.client != nil {
		ctx, cancel := context.WithTimeout(context.Background(), daemonTimeout)
		defer cancel()
		_, _ = client.Call(ctx, t.client, api.StopDaemon, api.None{})
		_ = t.client.Close()
		for keeper.Running(t.dirs()) && ctx.Err() == nil {
			time.Sleep(20 * time.Millisecond)
		}
	}
	if t.scratch != "" {
		_ = os.RemoveAll(t.scratch)
	}
}
