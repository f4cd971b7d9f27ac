package pi

import (
	"bytes"
	"context"
	"regexp"

	"construct/harness"
	"construct/harness/stdio"
)

// login goes by the list of models, which has only those that pi has credentials for.
func login(ctx context.Context, spec harness.Spec) (l harness.Login, known bool) {
	out, err := stdio.Output(ctx, stdio.For(spec, "--list-models"))
	l = harness.Login{
		SignedIn: regexp.MustCompile(`(?m)^provider +model`).Match(out), How: "it has credentials for a provider",
		Remedy: "run `pi` and type /login, or set a provider's API key",
	}
	return l, err == nil && (l.SignedIn || bytes.Contains(out, []byte("No models available")))
}
