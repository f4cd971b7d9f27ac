package codex

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"construct/harness"
	"construct/harness/stdio"
)

func login(ctx context.Context, spec harness.Spec) (l harness.Login, known bool) {
	if provider := cmp.Or(readConfig(spec).Provider, "openai"); provider != "openai" {
		return harness.Login{SignedIn: true, How: fmt.Sprintf("none needed for its provider %q", provider)}, true
	}
	out, err := stdio.Output(ctx, stdio.For(spec, "login", "status"))
	l = harness.Login{SignedIn: err == nil, How: "signed in", Remedy: "run `codex login`"}
	return l, err == nil || strings.Contains(string(out)+err.Error(), "Not logged in")
}
