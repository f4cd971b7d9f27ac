// Package catalog is the table of harnesses, with a file for each.
package catalog

import (
	"slices"

	"construct/harness"
)

// All returns the built-in adapters, in the order that lists show them.
func All() []*harness.Adapter {
	return []*harness.Adapter{
		{ID: "shell", Kind: harness.KindShell, Description: "Your login shell", Verified: true, TUI: shellTUI},
		{ID: "claude", Description: "Claude Code", Binary: "claude", InstallHint: "npm install -g @anthropic-ai/claude-code", AccountVar: "CLAUDE_CONFIG_DIR", Verified: true, Agent: true, TUI: claudeTUI, Run: claudeRun},
		{ID: "codex", Description: "OpenAI Codex", Binary: "codex", InstallHint: "npm install -g @openai/codex", AccountVar: "CODEX_HOME", Verified: true, Agent: true, TUI: codexTUI, Run: codexRun},
		{ID: "smith", Description: "construct's own agent and fleet coordinator", Verified: true, Agent: true, Run: smithRun, AutoApproveVar: "CONSTRUCT_SMITH_AUTOMODE", ReviewModelVar: "CONSTRUCT_SMITH_MODEL"},
		{ID: "opencode", Description: "OpenCode", Binary: "opencode", InstallHint: "npm install -g opencode-ai", AccountVar: "XDG_DATA_HOME", Verified: true, Agent: true, TUI: opencodeTUI, Run: opencodeRun},
		{ID: "gemini", Description: "Gemini CLI", Binary: "gemini", InstallHint: "npm install -g @google/gemini-cli", AccountVar: "GEMINI_CLI_HOME", Verified: true, Agent: true, TUI: geminiTUI, Run: geminiRun},
		{ID: "pi", Description: "pi coding agent", Binary: "pi", InstallHint: "npm install -g @earendil-works/pi-coding-agent", AccountVar: "PI_CODING_AGENT_DIR", Verified: true, Agent: true, TUI: piTUI, Run: piRun},
		{ID: "kimi", Description: "Kimi Code", Binary: "kimi", InstallHint: "npm install -g @moonshot-ai/kimi-code", AccountVar: "KIMI_CODE_HOME", Verified: true, Agent: true, TUI: kimiTUI, Run: kimiRun},
		{ID: "grok", Description: "Grok Build", Binary: "grok", InstallHint: "npm install -g @xai-official/grok", AccountVar: "GROK_HOME", Verified: true, Agent: true, TUI: grokTUI, Run: grokRun},
		{ID: "amp", Description: "Amp", Binary: "amp", InstallHint: "npm install -g @ampcode/cli", Agent: true, TUI: ampTUI, Run: ampRun},
		{ID: "antigravity", Description: "Google Antigravity", Binary: "agy", InstallHint: "install the Antigravity CLI (agy) from Google", Agent: true, TUI: antigravityTUI, Run: antigravityRun},
		{ID: "hermes", Description: "Hermes Agent", Binary: "hermes", InstallHint: "run the Hermes Agent installer, which puts hermes in ~/.local/bin", AccountVar: "HERMES_HOME", Agent: true, TUI: hermesTUI, Run: hermesRun},
		{ID: "prime-agent", Description: "Prime Agent", Binary: "prime-agent", InstallHint: "install prime-agent from its makers, and put it on PATH", Agent: true, TUI: primeAgentTUI, Run: primeAgentRun},
		{ID: "muse", Description: "Muse Code", Binary: "muse", InstallHint: "install Muse Code from Meta, then run muse login", Agent: true, TUI: museTUI, Run: museRun},
		{ID: "aider", Description: "Aider", Binary: "aider", InstallHint: "pipx install aider-chat", Agent: true, TUI: aiderTUI, Run: aiderRun},
		{ID: "zai", Description: "Claude Code on Z.AI's models", Binary: "claude", InstallHint: "npm install -g @anthropic-ai/claude-code, and set ZAI_API_KEY", AccountVar: "CLAUDE_CONFIG_DIR", Agent: true, TUI: zaiTUI, Run: zaiRun},
		{ID: "acp", Description: "Any Agent Client Protocol agent; ARGS are its command", Verified: true, Agent: true, Run: acpRun},
		{ID: harness.Group, Kind: harness.KindGroup, Description: "Several agents answer each prompt side by side; ARGS name them", Verified: true, Agent: true, Run: groupRun},
		{ID: "sandbox", Kind: harness.KindSandbox, Description: "A shell, or the program in ARGS, that can write only to its folder", InstallHint: "install bubblewrap, or docker or podman and set [sandbox] image", Verified: true, TUI: sandboxTUI},
		{ID: "remote", Kind: harness.KindRelay, Description: "A session of another construct; ARGS are its URL and SESSION", Verified: true, Agent: true, Run: remoteRun},
		{ID: "exec", Kind: harness.KindProgram, Description: "Any program; ARGS are its command", Verified: true, TUI: execTUI, Run: execRun},
	}
}

// Find returns the adapter with this id, or nil.
func Find(id string) *harness.Adapter {
	all := All()
	if i := slices.IndexFunc(all, func(a *harness.Adapter) bool { return a.ID == id }); i >= 0 {
		return all[i]
	}
	return nil
}
