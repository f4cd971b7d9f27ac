package opencode

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"construct/harness"
)

// past asks opencode for the project's conversations, which it keeps in a database.
func past(ctx context.Context, spec harness.Spec) (all []harness.PastConversation, err error) {
	args := slices.Concat(spec.Command[1:], []string{"session", "list", "--format=json", "--pure"})
	list := exec.CommandContext(ctx, spec.Command[0], args...)
	list.Dir, list.Env = spec.Cwd, spec.Env
	out, err := list.Output()
	var stored []struct {
		ID, Title, Directory string
		Updated              int64
	}
	if err == nil && len(bytes.TrimSpace(out)) > 0 {
		err = json.Unmarshal(out, &stored)
	}
	if err != nil {
		return nil, fmt.Errorf("`opencode session list` failed: %w", err)
	}
	for _, s := range stored {
		all = append(all, harness.PastConversation{
			ID: s.ID, Title: s.Title, Cwd: s.Directory, UpdatedAt: time.UnixMilli(s.Updated),
		})
	}
	return all, nil
}
