package session

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"construct/harness"
	"construct/internal/daemon/launch"
	"construct/internal/store/memory"
	"construct/internal/sys/keeper"
)

// These mark every process of a session. The second is unique among all homes.
const (
	sessionVar = "CONSTRUCT_SESSION_ID"
	widgetsVar = "CONSTRUCT_SESSION_WIDGETS_DIR"
)

// inherited picks the environment to start from: the caller's, else the one that a session had, else the daemon's.
func (f *Service) inherited(callers []string, session string) harness.Env {
	if len(callers) > 0 {
		return callers
	}
	return f.Env(session)
}

// Env returns the environment that a session was last started with or, if that is no longer known, the daemon's.
func (f *Service) Env(session string) harness.Env {
	if session != "" {
		if env, err := f.Keeper.Env(session); err == nil && len(env) > 0 {
			return env
		}
	}
	return os.Environ()
}

// environ builds the whole environment of a session's child.
func (s *Session) environ(inherited harness.Env, cwd string, resumed bool) (harness.Env, error) {
	f := s.service
	env, err := s.Recipe.Environ(f.Config.Get(), s.adapter, inherited)
	if err != nil {
		return nil, err
	}
	own := filepath.Dir(keeper.Self(f.Dirs))
	path := slices.DeleteFunc(filepath.SplitList(env.Get("PATH")), func(dir string) bool { return dir == own })
	notes, widgets := memory.For(f.Dirs, cwd), f.Dirs.Widgets(s.ID)
	f.Problems.Track("making the memory files", notes.Make())
	env = env.Merge(f.Dirs.Env()...).Merge(sessionVar+"="+s.ID, "PWD="+cwd,
		"PATH="+strings.Join(append([]string{own}, path...),
			":"), widgetsVar+"="+widgets, "CONSTRUCT_AUTO_APPROVE_PATHS="+widgets, "CONSTRUCT_PROJECT_ID="+notes.ProjectID, "CONSTRUCT_GLOBAL_MEMORY_FILE="+notes.Global, "CONSTRUCT_PROJECT_MEMORY_FILE="+notes.Project)
	if w := s.snapshot().Worktree; w != nil && w.Port != 0 {
		env = env.With("CONSTRUCT_PORT", strconv.Itoa(w.Port))
	}
	if launch.Sandboxed(s.adapter, s.Recipe, s.Scope) {
		env = env.With(harness.SandboxVar, "1")
	}
	if s.Recipe.Inside != "" {
		env = launch.AtHome(s.adapter, env, s.harnessDir())
	}
	if resumed {
		env = env.With("CONSTRUCT_RESUME", "1")
	}
	if harness.Env(s.Recipe.Env).Get("SSH_AUTH_SOCK") == "" {
		f.PointAuthSock(env.Get("SSH_AUTH_SOCK"), false)
		env = env.With("SSH_AUTH_SOCK", f.AuthSock())
	}
	return env, nil
}

// AuthSock is a link to the ssh agent of the client that attached last, so that old panes reach a new agent.
func (f *Service) AuthSock() string { return strings.TrimSuffix(f.Dirs.Socket(), ".sock") + ".ssh" }

// PointAuthSock moves the link. Unless forced, it leaves one that still leads somewhere.
func (f *Service) PointAuthSock(target string, force bool) {
	link := f.AuthSock()
	if _, err := os.Stat(link); target == "" || target == link || err == nil && !force {
		return
	}
	next := link + newID(4)
	err := os.Symlink(target, next)
	if err == nil {
		err = os.Rename(next, link)
	}
	if err != nil {
		f.Problems.Add("panes may not reach your ssh agent: " + err.Error())
	}
}

// spec describes the session to its adapter.
func (s *Session) spec(env harness.Env) harness.Spec {
	f, r := s.service, s.Recipe
	spec := harness.Spec{
		SessionID: s.ID, Command: slices.Clone(r.Command), Args: r.Args, Env: env, Model: r.Model, Gate: r.Gate,
		AllowAll: r.AllowAll,
		Self:     keeper.Self(f.Dirs), Dir: s.harnessDir(), ConfigDir: f.Dirs.Config,
		ApprovePaths: []string{f.Dirs.Widgets(s.ID)},
	}
	s.locked(func() {
		spec.Cwd, spec.Scope = s.Cwd, s.Scope
		switch {
		case s.ForkOf != "":
			spec.Resume, spec.Fork = s.ForkOf, true
		case launch.Can(s.adapter, s.Mode, harness.CanResume):
			spec.Resume = s.ProviderSessionID
		}
	})
	if s.adapter.Agent && env.Get("CONSTRUCT_INJECT_MCP") != "0" {
		spec.MCP = &harness.MCPServer{Name: "construct", Command: spec.Self, Args: []string{"__mcp"},
			ReadOnlyTools: f.ReadOnlyTools}
		for _, entry := range env {
			if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "CONSTRUCT_") {
				spec.MCP.EnvNames = append(spec.MCP.EnvNames, name)
			}
		}
	}
	return launch.Confine(s.adapter, r, spec)
}

func (s *Session) harnessDir() string { return filepath.Join(s.service.Dirs.Session(s.ID), "harness") }
