package scripts

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/config"
	"construct/internal/daemon/problem"
	"construct/internal/sys/paths"
)

func TestOnlyWhatTheUserSawIsTrusted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dirs, repo := paths.Under(t.TempDir()), t.TempDir()
		write := func(check string) {
			path := filepath.Join(repo, config.RepositoryFile)
			_ = os.Mkdir(filepath.Dir(path), 0o700) // it may exist
			if err := os.WriteFile(path, []byte("[worktree]\ncheck = '"+check+"'\n"), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if err := dirs.Make(); err != nil {
			t.Fatal(err)
		}
		answers := make(chan harness.Verdict)
		s := Open(t.Context(), Options{
			Dirs: dirs, Config: config.NewLive(dirs), Problems: new(problem.List),
			Ask: func(ctx context.Context, _ harness.Request) (d harness.Decision, _ error) {
				select {
				case d.Verdict = <-answers:
				case <-ctx.Done():
				}
				return d, ctx.Err()
			},
		})
		runs := func() string {
			synctest.Wait()
			c, err := s.For(repo)
			if err != nil {
				t.Fatal(err)
			}
			return c.Check
		}
		write("shown")
		runs()
		shown, _ := s.Get(api.TrustRequest{Dir: repo})
		write("swapped")
		answers <- harness.Approved
		if got := runs(); got != "" {
			t.Errorf("%q runs, though the request was for another command", got)
		}
		if _, err := s.Set(api.TrustRequest{Dir: repo, Digest: shown.Digest}); err == nil || !strings.Contains(err.Error(), "have changed") {
			t.Errorf("trusting a command that was not shown gave %v", err)
		}
		answers <- harness.Denied
		runs()
		synctest.Wait()
		select {
		case answers <- harness.Approved:
			t.Error("it asked again after a refusal")
		default:
		}
		write("shown")
		if got := runs(); got != "shown" {
			t.Errorf("%q runs, not what was approved", got)
		}
		time.Sleep(time.Minute) // the bubble's clock, for the writer's timer
	})
}

func TestOutputKeepsItsEnd(t *testing.T) {
	var out Output
	for range 3 {
		_, _ = out.Write([]byte(strings.Repeat("x", MaxOutput)))
	}
	_, _ = out.Write([]byte("end"))
	if text := out.String(); !strings.HasPrefix(text, "[524291 earlier bytes left out]\nxx") || !strings.HasSuffix(text, "xend") {
		t.Errorf("it has %d bytes, from %.40q", len(text), text)
	}
}
