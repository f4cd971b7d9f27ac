package scripts

import (
	"context"
	"path/filepath"

	"construct/internal/config"
)

// Layout returns a project's usual tabs: the user's own for it, or else the repository's. If those are not trusted the
// user is asked, and it fails at once or, with wait, if the answer is no.
func (s *Service) Layout(ctx context.Context, project string, wait bool) (config.Layout, error) {
	if own, err := config.LoadLayout(s.Dirs, project); err != nil || own.File != "" {
		return own, err
	}
	// A mistake is reported before the user is asked to trust it, and nobody is asked about a repository without one.
	path := filepath.Join(project, config.RepositoryLayout)
	found, err := config.LoadRepository(project)
	if err != nil || found.Layout == "" {
		return config.Layout{}, err
	}
	if layout, err := config.ParseLayout(path, found.Layout); err != nil || len(layout.Tabs) == 0 {
		return layout, err
	}
	c, err := s.For(project)
	if err == nil && wait {
		if err = s.changed.Await(ctx, &s.mu, func() bool { return s.stored.Repositories[c.Root].Request == "" }); err == nil {
			c, err = s.For(project)
		}
	}
	switch {
	case err != nil:
		return config.Layout{}, err
	case c.Withheld.Layout != "":
		return config.Layout{}, c.ErrUntrusted()
	}
	return config.ParseLayout(path, c.Layout)
}

// panesOf says what a repository's layout file starts. One with a mistake starts nothing.
func panesOf(root string, own config.Scripts) []string {
	layout, _ := config.ParseLayout(root, own.Layout)
	return layout.Starts()
}

// filesOf returns the files that a repository's commands are in.
func filesOf(root string, own config.Scripts) (files []string) {
	if own.Layout == "" || own != (config.Scripts{Layout: own.Layout}) {
		files = append(files, filepath.Join(root, config.RepositoryFile))
	}
	if own.Layout != "" {
		files = append(files, filepath.Join(root, config.RepositoryLayout))
	}
	return files
}
