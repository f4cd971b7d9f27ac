package session

import (
	"construct/harness"
	"construct/internal/config"
	"construct/internal/daemon/access"
	"construct/internal/daemon/launch"
)

// SettingsIn returns the config as it is now, with the named agents of the repository that a folder is in. The folder
// is taken as that of a CreateRequest would be.
func (f *Service) SettingsIn(by access.Caller, dir string, inherited harness.Env) (*config.Config, error) {
	cfg, err := f.Config.Reload()
	if f.peers.Repositories == nil {
		return cfg, err
	}
	env := f.inherited(inherited, by.Session)
	base := env.Get("HOME")
	if own, ok := f.Lookup(by.Session); ok {
		base = own.snapshot().Cwd
	}
	return f.peers.Repositories.WithAgents(cfg, launch.Absolute(dir, env, base)), err
}
