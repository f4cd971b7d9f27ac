package gemini

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"construct/harness"
	"construct/harness/stdio"
)

// login runs a command that checks the credentials and asks no model. For a Google account it only looks at the
// files, since that command would begin to sign in.
func login(ctx context.Context, spec harness.Spec) (l harness.Login, known bool) {
	env := harness.Env(spec.Env)
	home := filepath.Join(cmp.Or(env.Get("GEMINI_CLI_HOME"), env.Get("HOME")), ".gemini")
	settings, _ := os.ReadFile(filepath.Join(home, "settings.json")) // there may be none
	if bytes.Contains(settings, []byte(`"oauth-personal"`)) || env.Get("GOOGLE_GENAI_USE_GCA") == "true" {
		_, err := os.Stat(filepath.Join(home, "oauth_creds.json"))
		return harness.Login{SignedIn: true, How: "signed in with Google"}, err == nil // or they are in the keychain
	}
	spec.Env = env.With("NO_BROWSER", "true")
	_, err := stdio.Output(ctx, stdio.For(spec, "--list-sessions"))
	l = harness.Login{
		SignedIn: err == nil, How: "it has credentials", Remedy: "run `gemini` and sign in, or set GEMINI_API_KEY",
	}
	return l, err == nil || strings.Contains(err.Error(), "GEMINI_API_KEY")
}
