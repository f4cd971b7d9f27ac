package kimi

import (
	"context"
	"encoding/json"

	"construct/harness"
	"construct/harness/stdio"
)

// login goes by the list of providers, to which signing in adds one.
func login(ctx context.Context, spec harness.Spec) (l harness.Login, known bool) {
	var list struct{ Providers map[string]json.RawMessage }
	out, err := stdio.Output(ctx, stdio.For(spec, "provider", "list", "--json"))
	if err != nil || json.Unmarshal(out, &list) != nil || list.Providers == nil {
		return l, false
	}
	return harness.Login{SignedIn: len(list.Providers) > 0, How: "it has a provider", Remedy: "run `kimi login`"}, true
}
