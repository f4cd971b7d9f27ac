package scripts

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"

	"construct/internal/api"
	"construct/internal/config"
)

// repositoryAgents returns a checkout's named agents and their digest, which is empty if it has none.
func (s *Service) repositoryAgents(c *config.Config, root string) (agents map[string]config.Agent, digest string) {
	agents = c.ReadAgents(filepath.Join(root, config.RepositoryAgents))
	if len(agents) == 0 {
		return nil, ""
	}
	settings := map[string]config.Agent{}
	for name, a := range agents {
		a.Problem = nil // it may be one of the user's config
		settings[name] = a
	}
	return agents, fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", settings)))
}

// WithAgents returns the settings with the named agents of the repository that a folder is in. Once trusted, they
// replace the user's of the same name. Until then they replace none, and cannot be started.
func (s *Service) WithAgents(c *config.Config, dir string) *config.Config {
	if !filepath.IsAbs(dir) {
		return c
	}
	root := s.Checkout(dir)
	if root == "" {
		return c
	}
	agents, digest := s.repositoryAgents(c, root)
	if digest == "" {
		return c
	}
	s.mu.Lock()
	trusted := s.stored.Agents[root] == digest
	s.mu.Unlock()
	if !trusted {
		for name, a := range agents {
			a.Problem = api.Errorf(api.NeedsPerson, "the agents in %s are new or have changed, and start only once you "+
				"agree; `construct trust` in that repository shows them and does that", filepath.Dir(a.File))
			agents[name] = a
		}
	}
	for name, a := range c.Agents {
		if _, replaced := agents[name]; !replaced || !trusted {
			agents[name] = a
		}
	}
	merged := *c
	merged.Agents = agents
	return &merged
}

// trustAgents replaces the digest of the agents that a repository may start.
func (s *Service) trustAgents(root, digest string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := map[string]string{}
	maps.Copy(all, s.stored.Agents)
	all[root] = digest
	maps.DeleteFunc(all, func(_, digest string) bool { return digest == "" })
	s.stored.Agents = all
	s.writer.Changed()
}
