package e2e

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/client"
	"construct/internal/dev/e2e/agents"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
	"construct/widgets"
)

func dialRig(r *rig.Rig) *client.Client {
	r.T.Helper()
	c, err := client.Dial(r.T.Context(), r.Dirs)
	if err != nil {
		r.T.Fatal(err)
	}
	r.T.Cleanup(func() { c.Close() })
	return c
}

// followWidgets returns a function that waits until a session's widgets are these, each as "ID=SOURCE" or "ID!PROBLEM".
func followWidgets(r *rig.Rig, id string) func(want ...string) {
	var shown atomic.Value
	shown.Store("nothing yet")
	c, ctx := dialRig(r), r.T.Context()
	go func() {
		_ = client.Retry(ctx, func() error {
			return client.Follow(ctx, c, api.WatchWidgets, api.Target{Session: id}, func(all []api.Widget) error {
				var words []string
				for _, w := range all {
					if w.Problem != "" {
						words = append(words, w.ID+"!"+strings.Split(w.Problem, ";")[0])
					} else {
						words = append(words, w.ID+"="+w.Source)
					}
				}
				shown.Store(strings.Join(words, " | "))
				return nil
			})
		})
	}()
	return func(want ...string) {
		r.T.Helper()
		rig.Await(r.T, "the widgets "+strings.Join(want, " | "), func() (bool, string) {
			got := shown.Load().(string)
			return got == strings.Join(want, " | "), got
		})
	}
}

func TestWidgetsFollowTheirFiles(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	id := r.Shell()
	dir, await := r.Dirs.Widgets(id), followWidgets(r, id)
	await()
	r.Must("send", id, `W=$CONSTRUCT_SESSION_WIDGETS_DIR; printf one >$W/plan.md; touch $W/.hidden.md $W/notes.txt`)
	await("plan=one")
	r.Write(filepath.Join(dir, "plan.md"), "caf\xe9")
	await("plan=caf\uFFFD\n\n(line 1 of plan.md is not UTF-8 text; save the file as UTF-8)")
	r.Must("send", id, `rm -r $W; mkdir -p $W; printf '\357\273\277a\r\nb' >$W/é.md`)
	await("é=a\nb")
	r.CrashDaemon()
	r.Write(filepath.Join(dir, "huge.md"), strings.Repeat("x", widgets.MaxSize+1))
	if err := syscall.Mkfifo(filepath.Join(dir, "pipe.md"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(r.Write("secret", "key"), filepath.Join(dir, "link.md")); err != nil {
		t.Fatal(err)
	}
	await("huge!huge.md is larger than 256 KiB", "link!link.md is a symbolic link", "pipe!pipe.md is not a regular file", "é=a\nb")
	for _, name := range []string{"huge", "link", "pipe", "pipe"} {
		rig.Call(r, api.CloseWidget, api.WidgetRequest{Target: api.Target{Session: id}, Widget: name})
	}
	await("é=a\nb")
}

func pressWidget(r *rig.Rig, id, widget, action string) error {
	ctx, cancel := context.WithTimeout(r.T.Context(), rig.Patience)
	defer cancel()
	_, err := client.Call(ctx, dialRig(r), api.PressWidget, api.WidgetRequest{Target: api.Target{Session: id}, Widget: widget, Action: action})
	return err
}

func TestAButtonIsNeverTypedIntoAShell(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	id := r.Shell()
	file := r.Write(filepath.Join(r.Dirs.Widgets(id), "w.md"), "[$(touch owned)](agentd:action/go?close=1)")
	for _, c := range []struct{ widget, action, says string }{{"w", "go", "never typed into a shell"}, {"w", "other", "no button"}, {"../w", "go", "not a widget"}} {
		if err := pressWidget(r, id, c.widget, c.action); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
	if _, err := os.Stat(file); err != nil || strings.Contains(r.Output(id), "OBSERVATION") {
		t.Errorf("the widget: %v; the shell shows\n%s", err, r.Output(id))
	}
}

func TestAButtonReachesClaudeOnceAndApprovesNothing(t *testing.T) {
	t.Parallel()
	r, m := rig.New(t), model.Start(t)
	agents.Use(t, r, m.URL, "claude")
	m.On("risky", model.Shell("touch ran"), model.Say("left it"))
	m.On(`OBSERVATION: ui.action {"panel_id":"ask","action_id":"yes","label":"Go on"}`, model.Say("heard the button"))
	id := r.NewSession("--mode", "interactive", "--prompt", "something risky", "claude")
	file := r.Write(filepath.Join(r.Dirs.Widgets(id), "ask.md"), "---\nplacement: inline\n---\n[Go on](agentd:action/yes?close=1)")
	approval := r.AwaitApproval("touch ran")
	if err := pressWidget(r, id, "ask", "yes"); api.CodeOf(err) != api.NeedsPerson {
		t.Fatalf("pressing beside a dialog gave %v", err)
	}
	r.Must("deny", approval.ID)
	r.AwaitOutput(id, "left it")
	r.AwaitState(id, harness.Idle)
	if first, second := pressWidget(r, id, "ask", "yes"), pressWidget(r, id, "ask", "yes"); first != nil || api.CodeOf(second) != api.NotFound {
		t.Fatalf("pressing twice gave %v, then %v", first, second)
	}
	r.AwaitOutput(id, "heard the button")
	for _, path := range []string{file, filepath.Join(r.Work, "ran")} {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s exists", path)
		}
	}
}
