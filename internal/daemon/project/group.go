package project

import (
	"context"
	"fmt"
	"strings"

	"construct/internal/api"
	"construct/internal/sys/git"
)

func hasWorktree(s api.Session) bool { return s.Worktree != nil }

// groupDiff returns what a group's members have changed in their worktrees, one member after another.
func (s *Service) groupDiff(ctx context.Context, members []api.Session, o git.DiffOptions) (api.Diff, error) {
	all := api.Diff{Files: []api.FileDiff{}}
	for _, m := range members {
		if !hasWorktree(m) {
			continue
		}
		diff, err := git.Diff(s.withLimits(ctx, ""), m.Cwd, m.Worktree, o)
		if err != nil {
			return all, fmt.Errorf("its member %s: %w", m.ID, err)
		}
		all.Base = diff.Base
		for _, f := range diff.Files {
			f.Member = fmt.Sprintf("%s (%s)", m.Title, m.ID)
			all.Files = append(all.Files, f)
		}
	}
	return all, nil
}

func errMergeGroup(group api.Session, members []api.Session) error {
	var choices []string
	for _, m := range members {
		if hasWorktree(m) {
			choices = append(choices, fmt.Sprintf("`construct merge %s` for %s", m.ID, m.Title))
		}
	}
	return api.Errorf(api.Failure, "session %s is a group, whose members each have their own work; use %s",
		group.ID, strings.Join(choices, ", or "))
}
