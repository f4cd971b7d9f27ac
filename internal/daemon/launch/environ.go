package launch

import (
	"maps"
	"os"
	"regexp"
	"slices"

	"construct/harness"
	"construct/harness/catalog"
	"construct/harness/cmdline"
	"construct/internal/api"
	"construct/internal/config"
)

// outerMarkers tell a program that it runs inside some other terminal or session.
var outerMarkers = []string{
	"TMUX", "TMUX_PANE", "STY", "ZELLIJ", "ZELLIJ_PANE_ID", "ZELLIJ_SESSION_NAME", "TERM_PROGRAM*", "TERM_SESSION_ID",
	"TERMINFO", "LC_TERMINAL*", "ITERM_SESSION_ID", "KITTY_WINDOW_ID", "KITTY_PID", "WEZTERM_PANE", "ALACRITTY_WINDOW_ID",
	"VTE_VERSION", "WT_SESSION", "XTERM_VERSION", "KONSOLE_VERSION", "COLUMNS", "LINES", "CONSTRUCT_RESUME",
	"CONSTRUCT_TOKEN", harness.SandboxVar,
}

// clean returns an environment without the marks of an outer terminal, session or agent.
func clean(env harness.Env) harness.Env {
	return cmdline.WithoutPreload(env).Without(slices.Concat(outerMarkers, catalog.Markers())...)
}

// location returns a Recipe's Location.
func location(a *harness.Adapter, inherited harness.Env) (entries []string) {
	for _, name := range append([]string{a.AccountVar}, a.LocationVars...) {
		if name != "" {
			entries = append(entries, name+"="+inherited.Get(name))
		}
	}
	return entries
}

// Environ returns the inherited environment, cleaned, under the profile's values and the session's own.
func (r Recipe) Environ(c *config.Config, a *harness.Adapter, inherited harness.Env) (harness.Env, error) {
	env := r.located(clean(inherited).Merge("TERM=xterm-256color", "COLORTERM=truecolor"))
	if a.Environ != nil {
		env = a.Environ(env, inherited)
	}
	if r.Profile == "" {
		return env.Merge(r.Env...), nil
	}
	profile, ok := c.Profiles[r.Profile]
	if !ok {
		return nil, api.Errorf(api.NotFound, "there is no profile %q; add [profiles.%[1]s] to config.toml", r.Profile)
	}
	for _, name := range slices.Sorted(maps.Keys(profile.Env)) {
		value := profile.Env[name]
		// "$NAME" takes a key from the caller, so that it need not be written in the config.
		if m := regexp.MustCompile(`^\$\{?([A-Za-z_]\w*)\}?$`).FindStringSubmatch(value); m != nil {
			value = inherited.Get(m[1])
			if value == "" {
				return nil, api.Errorf(api.NotFound,
					"the profile %q takes %s from $%s, which is not set here; export it first", r.Profile, name, m[1])
			}
		}
		env = env.With(name, value)
	}
	if profile.AccountDir != "" {
		if a.AccountVar == "" {
			return nil, api.Errorf(api.Failure,
				"%s has no account folder, so it cannot honour account_dir in the profile %q", a.ID, r.Profile)
		}
		dir := Absolute(profile.AccountDir, env, env.Get("HOME"))
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
		env = env.With(a.AccountVar, dir)
	}
	return env.Merge(r.Env...), nil
}
