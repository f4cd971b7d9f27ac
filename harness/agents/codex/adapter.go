// Package codex is the harness of OpenAI Codex.
package codex

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"construct/harness"
	"construct/harness/cmdline"
	"construct/harness/hooks"
	"construct/harness/stdio"
)

// Adapter describes this harness to the catalog.
var Adapter = &harness.Adapter{
	ID:            "codex",
	Description:   "OpenAI Codex",
	Binary:        "codex",
	InstallPath:   "/@openai/codex/",
	InstallHint:   "npm install -g @openai/codex",
	AccountVar:    "CODEX_HOME",
	Verified:      true,
	LocationVars:  []string{"CODEX_SQLITE_HOME"},
	Agent:         true,
	Markers:       []string{"CODEX_THREAD_ID", "CODEX_SANDBOX*"},
	CallHook:      callHook,
	Login:         login,
	Rooms:         rooms,
	SettingsFiles: settingsFiles,
	TUI:           interactive,
	Run:           headless,
}

var headless = &harness.Run{
	Support: harness.Support{
		Capabilities: harness.Conversational(harness.CanAnswer, harness.CanCheck, harness.CanModel, harness.CanFork,
			harness.CanApprove, harness.CanUsage, harness.CanCap, harness.CanTools, harness.CanReadOnly, harness.CanConfine,
			harness.CanAddDir, harness.CanSystemPrompt),
		Gate:    harness.GatedByConstruct,
		GateFor: gateFor,
		Check:   check,
	},
	Transport: harness.StructuredBidi,
	Open: stdio.Keep(func(spec harness.Spec, host harness.Host) (stdio.Conn, error) {
		return connect(spec, host, slices.Concat(baseFlags(spec), hookFlags(spec), serverArgs(spec.Args)))
	}),
}

// impliedFlags ask for what the app-server does anyway.
var impliedFlags = []string{"--no-alt-screen", "--no-daemon", "--skip-git-repo-check"}

func check(spec harness.Spec) error {
	spec.Scope.ReadOnly = profileOf(spec.Scope) != "" // the same flags could loosen either profile
	return cmdline.Toolset{Harness: "codex", Harmless: append([]string{"-m", "--model"}, impliedFlags...)}.Check(spec)
}

// baseFlags returns the overrides for the model, the scope and the injected tools.
// An approved escalation would leave the sandbox, so under a profile none may be asked for.
func baseFlags(spec harness.Spec) []string {
	var flags []string
	set := func(key, value string) { flags = append(flags, "-c", key+"="+value) }
	if spec.Model != "" {
		set("model", cmdline.TOMLString(spec.Model))
	}
	if profile := profileOf(spec.Scope); profile != "" {
		set("default_permissions", cmdline.TOMLString(profile))
		set("permissions."+profile+".filesystem", filesystem(spec))
		if spec.Scope.WorkspaceWrite {
			set("shell_environment_policy.set.TMPDIR", cmdline.TOMLString(spec.TempDir))
		}
		set("approval_policy", `"never"`)
		flags = append(flags, noAddOns...)
	}
	if mcp := spec.MCP; mcp != nil {
		server := "mcp_servers." + mcp.Name
		set(server+".command", cmdline.TOMLString(mcp.Command))
		set(server+".args", cmdline.TOMLList(mcp.Args))
		set(server+".env_vars", cmdline.TOMLList(mcp.EnvNames))
		set(server+".tool_timeout_sec", "86400") // some tools wait for other sessions
		set(server+".default_tools_approval_mode", `"prompt"`)
		for _, tool := range mcp.ReadOnlyTools {
			set(server+".tools."+tool+".approval_mode", `"approve"`)
		}
	}
	return flags
}

// serverArgs rewrites the everyday flags of Codex, which its app-server takes only as overrides.
func serverArgs(args []string) []string {
	keys := map[string]string{
		"-m": "model", "--model": "model", "-s": "sandbox_mode", "--sandbox": "sandbox_mode",
		"-a": "approval_policy", "--ask-for-approval": "approval_policy",
	}
	var out []string
	for i := 0; i < len(args); i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		switch {
		case keys[flag] != "" && (joined || i+1 < len(args)):
			if !joined {
				i++
				value = args[i]
			}
			out = append(out, "-c", keys[flag]+"="+cmdline.TOMLString(value))
		case flag == "--dangerously-bypass-approvals-and-sandbox" || flag == "--yolo":
			out = append(out, "-c", `sandbox_mode="danger-full-access"`, "-c", `approval_policy="never"`)
		case !slices.Contains(impliedFlags, flag):
			out = append(out, args[i])
		}
	}
	return out
}

var syntax = cmdline.Syntax{
	Switches: []string{
		"--last", "--all", "--oss", "--search", "--no-alt-screen", "--no-daemon", "--strict-config", "--cloud",
		"--worktree", "--approve-for-me", "--yolo", "--dangerously-bypass-approvals-and-sandbox",
		"--dangerously-bypass-hook-trust",
	},
	Lists:   []string{"-i", "--image"},
	Prompts: []string{"-i", "--image", "--last", "--all"},
	Batch: []string{
		"-V", "exec", "e", "review", "login", "logout", "mcp", "plugin", "app-server", "completion", "update",
		"doctor", "sandbox", "debug",
	},
}

var interactive = &harness.TUI{
	StatusName: "codex",
	Support: harness.Support{
		Capabilities: append(slices.Clone(headless.Capabilities), harness.CanSubagents),
		Gate:         harness.GatedByConstruct,
		GateFor:      gateFor,
		Check:        check,
	},
	IsBatch: syntax.IsBatch,
	Launch:  syntax.Launcher(launch),
	Observe: Dialect().Observe,
	Past:    Dialect().Past,
}

func launch(ctx context.Context, spec *harness.Spec) (l harness.Launch, _ error) {
	// The subcommand goes first, since overrides on both sides of it do not add up.
	args := slices.Clone(spec.Args)
	stored, err := Dialect().Stored(*spec)
	if err != nil {
		return l, err
	}
	if stored != "" && cmdline.Passes(*spec, "--worktree") { // it has one already
		args = append(syntax.WithoutFlags(args, "--worktree", "-C", "--cd"), cmdline.Each("--cd", threadFolder(*spec))...)
	}
	if spec.Fork && syntax.Value(args, "-C", "--cd") == "" { // or it would offer its parent's folder
		args = append(args, "--cd="+spec.Cwd)
	}
	switch {
	case stored != "" && spec.Fork:
		l.Argv = []string{"fork", stored}
	case stored != "":
		l.ID, l.Argv = stored, []string{"resume", stored}
	case len(args) > 0 && (args[0] == "resume" || args[0] == "fork"):
		l.Argv, args = []string{args[0]}, args[1:]
	}
	if profileOf(spec.Scope) != "" {
		off, err := withoutServers(ctx, *spec)
		if err != nil {
			return l, err
		}
		l.Argv = append(l.Argv, off...) // before our own server, which the table would replace
	}
	config := readConfig(*spec) // an override replaces the user's value
	l.Argv = slices.Concat(l.Argv, baseFlags(*spec), hookFlags(*spec))
	if !spec.Scope.WorkspaceWrite { // whose profile names them
		l.Argv = append(l.Argv, cmdline.Each("--add-dir", spec.Scope.AddDirs...)...)
	}
	if text := spec.Scope.SystemPrompt; text != "" {
		l.Argv = append(l.Argv, "-c",
			"developer_instructions="+cmdline.TOMLString(strings.TrimSpace(config.Instructions+"\n\n"+text)))
	}
	if len(spec.ApprovePaths) > 0 && profileOf(spec.Scope) == "" {
		// --add-dir would be refused under a read-only sandbox.
		roots := slices.Concat(config.Workspace.WritableRoots, spec.ApprovePaths)
		l.Argv = append(l.Argv, "-c", "sandbox_workspace_write.writable_roots="+cmdline.TOMLList(roots))
	}
	// The shared server would run commands with the environment of whichever pane started it.
	if !cmdline.Passes(*spec, "--no-daemon", "--remote") && !syntax.IsBatch(args) {
		l.Argv = append(l.Argv, "--no-daemon")
	}
	l.Argv = append(l.Argv, args...)
	return l, nil
}

// hookFlags returns the overrides that add our hooks, and trust those alone, for this invocation.
// Codex knows a hook by the hash of its definition as compact JSON with sorted keys.
func hookFlags(spec harness.Spec) (flags []string) {
	var trust []string
	for _, hook := range []struct {
		event, key string
		seconds    int
	}{
		{"SessionStart", "session_start", 60},
		{"SessionEnd", "session_end", 1},
		{"UserPromptSubmit", "user_prompt_submit", 60},
		{hooks.PermissionRequest, "permission_request", 60},
		{hooks.PreToolUse, "pre_tool_use", hooks.DecisionTime},
		{"PostToolUse", "post_tool_use", 60},
		{"Stop", "stop", 60},
	} {
		command := hooks.Command(spec, "codex", hook.event)
		flags = append(flags, "-c", fmt.Sprintf(`hooks.%s=[{hooks=[{type="command",command=%s,timeout=%d}]}]`,
			hook.event, cmdline.TOMLString(command), hook.seconds))
		definition := fmt.Appendf(nil,
			`{"event_name":%q,"hooks":[{"async":false,"command":%s,"timeout":%d,"type":"command"}]}`,
			hook.key, stdio.JSON(command), hook.seconds)
		trust = append(trust, fmt.Sprintf(`"/<session-flags>/config.toml:%s:0:0"={trusted_hash="sha256:%x"}`, hook.key,
			sha256.Sum256(definition)))
	}
	return append(flags, "-c", "hooks.state={"+strings.Join(trust, ",")+"}")
}
