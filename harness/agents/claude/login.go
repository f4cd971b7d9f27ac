package claude

import (
	"context"
	"encoding/json"

	"construct/harness"
	"construct/harness/stdio"
)

func login(ctx context.Context, spec harness.Spec) (l harness.Login, known bool) {
	var status struct {
		LoggedIn   *bool
		AuthMethod string
	}
	out, _ := stdio.Output(ctx, stdio.For(spec, "auth", "status")) // it fails when signed out
	if json.Unmarshal(out, &status) != nil || status.LoggedIn == nil {
		return l, false
	}
	return harness.Login{
		SignedIn: *status.LoggedIn, How: "signed in by " + status.AuthMethod,
		Remedy: "run `claude auth login`, or set ANTHROPIC_API_KEY",
	}, true
}
