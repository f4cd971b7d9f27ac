package opencode

import (
	"bytes"
	"context"
	"encoding/json"
	"regexp"

	"construct/harness"
	"construct/harness/stdio"
)

// login counts the stored credentials and the keys in the environment, and then looks for a provider in the config.
func login(ctx context.Context, spec harness.Spec) (l harness.Login, known bool) {
	out, err := stdio.Output(ctx, stdio.For(spec, "auth", "list"))
	if err != nil || !bytes.Contains(out, []byte("Credentials")) {
		return l, false
	}
	if regexp.MustCompile(`\b[1-9]\d* (credential|environment variable)`).Match(out) {
		return harness.Login{SignedIn: true, How: "it has credentials for a provider"}, true
	}
	var config struct{ Provider map[string]json.RawMessage }
	out, err = stdio.Output(ctx, stdio.For(spec, "debug", "config"))
	if err != nil || json.Unmarshal(out, &config) != nil {
		return l, false
	}
	return harness.Login{
		SignedIn: len(config.Provider) > 0, How: "its config names a provider",
		Remedy: "run `opencode auth login`; until then it has only its free models",
	}, true
}
