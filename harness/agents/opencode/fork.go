package opencode

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"construct/harness"
	"construct/harness/stdio"
)

// fork copies the conversation if spec asks for a fork, and returns a spec that continues the copy.
// opencode's own fork stays in its parent's folder, and a conversation that it imports is in the current one.
func fork(ctx context.Context, spec harness.Spec) (harness.Spec, error) {
	if !spec.Fork {
		return spec, nil
	}
	// These commands need none of the repository's configuration, which a scope must not load. They may exit with a
	// lock held in their state folder, for which the next opencode would wait a minute.
	bare := spec
	bare.Env = harness.Env(spec.Env).Merge(
		"OPENCODE_DISABLE_PROJECT_CONFIG=1", "OPENCODE_PURE=1", "XDG_STATE_HOME="+filepath.Join(spec.Dir, "fork-state"))
	path := filepath.Join(spec.Dir, "fork.json")
	defer os.Remove(path)
	// It cuts a long export short if that goes to a pipe.
	export := stdio.For(bare, "export", spec.Resume)
	export.Argv = append([]string{"/bin/sh", "-c", `exec "$@" >"$0"`, path}, export.Argv...)
	if _, err := stdio.Output(ctx, export); err != nil {
		return spec, fmt.Errorf("exporting the conversation to fork: %w", err)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return spec, err
	}
	if at := bytes.Index(data, []byte("\n{\n")); at >= 0 { // a wrapper may print something first
		data = data[at+1:]
	}
	// An id is a kind, a time by which it sorts, and a random part, of which the copy gets another end.
	end := rand.Text()[:8]
	ids := regexp.MustCompile(`("\w*(?:id|ID)": *"(?:ses|msg|prt)_[0-9a-f]{12}\w{6})\w{8}"`)
	data = ids.ReplaceAll(data, []byte("${1}"+end+`"`))
	var copied struct{ Info struct{ ID string } }
	stdio.Decode(data, &copied)
	if !strings.HasSuffix(copied.Info.ID, end) {
		return spec, errors.New("opencode exported the conversation in a form that construct does not know")
	}
	if err := os.WriteFile(path, data, 0o600); err != nil {
		return spec, err
	}
	if _, err := stdio.Output(ctx, stdio.For(bare, "import", path)); err != nil {
		return spec, fmt.Errorf("importing the fork: %w", err)
	}
	spec.Resume, spec.Fork = copied.Info.ID, false
	return spec, nil
}
