package doctor

import (
	"cmp"
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/api"
	"construct/internal/config"
	"construct/internal/daemon/launch"
)

const probeTimeout = 20 * time.Second

func checkHarnesses(ctx context.Context, o Options, settings *config.Config) ([]Finding, error) {
	all := launch.Harnesses(ctx, settings, o.Env, true)
	for _, id := range o.Harnesses {
		if !slices.ContainsFunc(all, func(h api.Harness) bool { return h.ID == id }) {
			return nil, api.Errorf(api.NotFound, "unknown harness %q; `construct harnesses` lists them", id)
		}
	}
	live := trial{Options: o}
	defer live.close()
	var findings, absent []Finding
	for _, h := range all {
		named, adapter := slices.Contains(o.Harnesses, h.ID), launch.Adapter(h.ID)
		switch {
		case !named && (len(o.Harnesses) > 0 || h.Installed && h.Path == ""):
			continue
		case !h.Installed:
			f := Finding{h.ID, Absent, "not installed", cmp.Or(h.InstallHint, "set SHELL to a shell that exists")}
			if named || h.ID == settings.DefaultHarness {
				f.Status = Failure
			}
			absent = append(absent, f)
			continue
		case adapter.Binary != "" && !launch.Plain(adapter) && h.Version == "":
			findings = append(
				findings,
				Finding{
					h.ID, Warning, h.Path + " gave no version, and may be broken",
					"run it with --version; to reinstall it: " + adapter.InstallHint,
				},
			)
		case filepath.Base(h.Path) == "bwrap":
			findings = append(findings, checkBubblewrap(ctx, h))
		default:
			findings = append(findings,
				Finding{h.ID, OK, strings.TrimSpace(cmp.Or(h.Path, "built in") + " " + h.Version), ""})
		}
		if f, told := checkLogin(ctx, o, h); told {
			findings = append(findings, f)
		}
		// That its program is there does not show that a custom harness, or one that borrows another's, is set up.
		implied := !launch.Plain(adapter) && (adapter.Binary == h.ID || catalog.Find(adapter.Binary) == nil)
		if o.Live && adapter.Agent && adapter.Run != nil && (named || implied) {
			findings = append(findings, live.run(ctx, h.ID))
		}
	}
	return append(findings, absent...), nil
}

// checkBubblewrap tries it, since some systems let it be installed and not be used.
func checkBubblewrap(ctx context.Context, h api.Harness) Finding {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if out, err := exec.CommandContext(ctx, h.Path, "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc",
		"/bin/sh", "-c", ":").CombinedOutput(); err != nil {
		return Finding{h.ID, Warning, "bubblewrap cannot run here: " + cmp.Or(strings.TrimSpace(string(out)), err.Error()),
			"allow it unprivileged user namespaces, or set `image` under [sandbox] to use docker or podman"}
	}
	return Finding{h.ID, OK, h.Path, ""}
}

// checkLogin asks a CLI whether it has credentials, and reports whether it could tell.
func checkLogin(ctx context.Context, o Options, h api.Harness) (f Finding, told bool) {
	a := launch.Adapter(h.ID)
	// An override may name a wrapper, to which the CLI's subcommands would mean something else.
	if a.Login == nil || filepath.Base(h.Path) != a.Binary {
		return f, false
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	login, told := a.Login(ctx, harness.Spec{Command: []string{h.Path}, Env: o.Env, Cwd: o.Cwd})
	if login.Warning != "" {
		return Finding{h.ID + " login", Warning, login.Warning, login.Remedy}, told
	}
	if login.SignedIn {
		return Finding{h.ID + " login", OK, login.How, ""}, told
	}
	return Finding{h.ID + " login", Warning, "not signed in", login.Remedy}, told
}
