package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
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
			findings = append(findings, Finding{h.ID, Warning, h.Path + " gave no version, and may be broken", "run it with --version; to reinstall it: " + adapter.InstallHint})
		case filepath.Base(h.Path) == "bwrap":
			findings = append(findings, checkBubblewrap(ctx, h))
		default:
			findings = append(findings, Finding{h.ID, OK, strings.TrimSpace(cmp.Or(h.Path, "built in") + " " + h.Version), ""})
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
	if out, err := exec.CommandContext(ctx, h.Path, "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "/bin/sh", "-c", ":").CombinedOutput(); err != nil {
		return Finding{h.ID, Warning, "bubblewrap cannot run here: " + cmp.Or(strings.TrimSpace(string(out)), err.Error()),
			"allow it unprivileged user namespaces, or set `image` under [sandbox] to use docker or podman"}
	}
	return Finding{h.ID, OK, h.Path, ""}
}

// checkLogin asks a CLI whether it has credentials, and reports whether it could tell.
func checkLogin(ctx context.Context, o Options, h api.Harness) (f Finding, told bool) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	ask := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, h.Path, args...)
		cmd.Env, cmd.WaitDelay = o.Env, time.Second
		return cmd
	}
	// An override may name a wrapper, to which these words would mean something else.
	if filepath.Base(h.Path) != h.ID {
		return f, false
	}
	f = Finding{Check: h.ID + " login", Status: Warning, Message: "not signed in"}
	signedIn := func(how string) (Finding, bool) { return Finding{f.Check, OK, how, ""}, true }
	switch h.ID {
	case "claude":
		var status struct {
			LoggedIn   *bool
			AuthMethod string
		}
		out, _ := ask("auth", "status").Output() // it fails when signed out
		told = json.Unmarshal(out, &status) == nil && status.LoggedIn != nil
		if told && *status.LoggedIn {
			return signedIn("signed in by " + status.AuthMethod)
		}
		f.Remedy = "run `claude auth login`, or set ANTHROPIC_API_KEY"
	case "codex":
		if provider := catalog.CodexProvider(harness.Spec{Env: o.Env, Cwd: o.Cwd}); provider != "openai" {
			return signedIn(fmt.Sprintf("none needed for its provider %q", provider))
		}
		out, err := ask("login", "status").CombinedOutput()
		if err == nil {
			return signedIn("signed in")
		}
		told, f.Remedy = strings.Contains(string(out), "Not logged in"), "run `codex login`"
	}
	return f, told
}
