// Package zai is the harness of Claude Code on Z.AI's models.
package zai

import (
	"cmp"
	"context"
	"errors"

	"construct/harness"
	"construct/harness/agents/claude"
	"construct/harness/files"
	"construct/harness/stdio"
)

// Adapter describes this harness to the catalog.
var Adapter = &harness.Adapter{
	ID:           "zai",
	Description:  "Claude Code on Z.AI's models",
	Binary:       "claude",
	InstallHint:  "npm install -g @anthropic-ai/claude-code, and set ZAI_API_KEY",
	AccountVar:   "CLAUDE_CONFIG_DIR",
	LocationVars: claude.Adapter.LocationVars,
	Agent:        true,
	WaitingHooks: claude.Adapter.WaitingHooks,
	Tools:        claude.Adapter.Tools,
	TUI:          interactive,
	Run:          headless,
	Storage:      claude.Adapter.Storage,
}

var headless = &harness.Run{
	Support: harness.Support{
		Capabilities: claude.Adapter.Run.Capabilities, Gate: claude.Adapter.Run.Gate, GateFor: claude.Adapter.Run.GateFor,
		Check: check,
	},
	Transport: harness.StructuredBidi,
	Open: stdio.Keep(func(spec harness.Spec, host harness.Host) (stdio.Conn, error) {
		spec, err := redirect(spec)
		if err != nil {
			return nil, err
		}
		return claude.Start(spec, host)
	}),
}

func check(spec harness.Spec) error {
	if harness.Env(spec.Env).Get("ZAI_API_KEY") == "" {
		return errors.New("zai needs an API key; set ZAI_API_KEY")
	}
	return claude.Check(spec)
}

// anthropicVars hold the user's credentials for other companies, or send requests to those.
var anthropicVars = []string{
	"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "CLAUDE_CODE_OAUTH_TOKEN",
	"CLAUDE_CODE_OAUTH_REFRESH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN_FILE_DESCRIPTOR",
	"CLAUDE_CODE_API_KEY_FILE_DESCRIPTOR", "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX",
	"CLAUDE_CODE_USE_FOUNDRY",
}

// redirect points Claude Code at Z.AI, and keeps the user's Anthropic credentials from being sent there.
// Claude's settings can hold them too, and outrank its environment, so those are overridden as well.
func redirect(spec harness.Spec) (harness.Spec, error) {
	env := harness.Env(spec.Env).Without(anthropicVars...)
	address := cmp.Or(env.Get("ZAI_BASE_URL"), "https://api.z.ai/api/anthropic")
	spec.Env = env.Merge("ANTHROPIC_BASE_URL="+address, "ANTHROPIC_AUTH_TOKEN="+env.Get("ZAI_API_KEY"),
		"API_TIMEOUT_MS="+cmp.Or(env.Get("API_TIMEOUT_MS"), "3000000"))

	settings, _, err := claude.UserSettings(spec)
	if err != nil {
		return spec, err
	}
	vars := claude.Settings{}
	stdio.Decode(settings["env"], &vars)
	for _, name := range anthropicVars {
		vars[name] = stdio.JSON("")
	}
	vars["ANTHROPIC_BASE_URL"] = stdio.JSON(address)
	// The key stays off the disk.
	settings["env"], settings["apiKeyHelper"] = stdio.JSON(vars), stdio.JSON("printenv ZAI_API_KEY")
	path, err := files.Save(spec, "zai.json", string(stdio.JSON(settings)))
	spec.Args = append([]string{"--settings=" + path}, claude.WithoutSettings(spec.Args)...)
	return spec, err
}

var interactive = &harness.TUI{
	Support: harness.Support{
		Capabilities: claude.Adapter.TUI.Capabilities,
		Gate:         claude.Adapter.TUI.Gate,
		GateFor:      claude.Adapter.TUI.GateFor,
		Check:        check,
	},
	IsBatch: claude.Syntax.IsBatch,
	Launch: claude.Syntax.Launcher(func(_ context.Context, spec *harness.Spec) (_ harness.Launch, err error) {
		if *spec, err = redirect(*spec); err != nil {
			return harness.Launch{}, err
		}
		return claude.Launch(*spec, "zai")
	}),
	Observe: claude.Dialect("zai").Observe,
}
