package launch

import (
	"strings"

	"construct/harness"
	"construct/internal/config"
)

// Account names the login whose quota a session uses: its harness, then "/" and its profile or its account's folder,
// then ":" and the provider if its model names one. It is empty for what is not an agent of its own.
func (r Recipe) Account(c *config.Config, a *harness.Adapter) string {
	if a.Kind != harness.KindAgent {
		return ""
	}
	name := a.ID
	switch profile, dir := c.Profiles[r.Profile], harness.Env(r.Location).Merge(r.Env...).Get(a.AccountVar); {
	case profile.AccountDir != "" || len(profile.Env) > 0:
		name += "/" + r.Profile
	case dir != "":
		name += "/" + strings.TrimPrefix(dir, "/")
	}
	if provider, _, named := strings.Cut(r.Model, "/"); named {
		name += ":" + provider
	}
	return name
}

// WithoutProfile takes a session's environment back to what it was before its profile was applied. base has the values
// that the profile replaced, as far as they are still known.
func (r Recipe) WithoutProfile(c *config.Config, env, base harness.Env) harness.Env {
	for name := range c.Profiles[r.Profile].Env {
		if env = env.Without(name); base.Get(name) != "" {
			env = env.With(name, base.Get(name))
		}
	}
	return r.located(env)
}

// located returns an environment with the Recipe's Location.
func (r Recipe) located(env harness.Env) harness.Env {
	for _, entry := range r.Location {
		name, value, _ := strings.Cut(entry, "=")
		env = env.Without(name)
		if value != "" {
			env = append(env, entry)
		}
	}
	return env
}
