package grok

import (
	"context"
	"strings"

	"construct/harness"
	"construct/harness/stdio"
)

// login reads the first line of the list of models, which says what they are reached with.
func login(ctx context.Context, spec harness.Spec) (l harness.Login, known bool) {
	out, err := stdio.Output(ctx, stdio.For(spec, "models"))
	line, _, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	l = harness.Login{
		SignedIn: !strings.Contains(line, "not authenticated"), How: strings.TrimSuffix(line, "."),
		Remedy: "run `grok login`, or set XAI_API_KEY",
	}
	return l, err == nil && (strings.HasPrefix(line, "You are ") || strings.Contains(line, "API key"))
}
