package claude

import (
	"context"
	"encoding/json"

	"construct/harness"
	"construct/harness/stdio"
)

const keyVar = "ANTHROPIC_API_KEY"

type authStatus struct {
	LoggedIn                 *bool
	AuthMethod, APIKeySource string
}

func askAuthStatus(ctx context.Context, spec harness.Spec) (status authStatus, known bool) {
	out, _ := stdio.Output(ctx, stdio.For(spec, "auth", "status")) // it fails when signed out
	return status, json.Unmarshal(out, &status) == nil && status.LoggedIn != nil
}

func login(ctx context.Context, spec harness.Spec) (l harness.Login, known bool) {
	status, known := askAuthStatus(ctx, spec)
	if !known {
		return l, false
	}
	l = harness.Login{
		SignedIn: *status.LoggedIn, How: "signed in by " + status.AuthMethod,
		Remedy: "run `claude auth login`, or set " + keyVar,
	}
	if status.APIKeySource != keyVar {
		return l, true
	}
	// The TUI asks before it uses the key in place of a subscription. Headless, Claude Code just uses it.
	spec.Env = harness.Env(spec.Env).With(keyVar, "")
	if without, _ := askAuthStatus(ctx, spec); without.AuthMethod == "claude.ai" || without.AuthMethod == "oauth_token" {
		l.Warning = keyVar + " is set, so headless sessions are billed to that key and not to your subscription"
		l.Remedy = "unset it; if smith needs it, put it in the `env` of a profile for smith"
	}
	return l, true
}
