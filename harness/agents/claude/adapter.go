// Package claude is the harness of Claude Code.
package claude

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/kballard/go-shellquote"

	"construct/harness"
	"construct/harness/cmdline"
	"construct/harness/files"
	"construct/harness/hooks"
	"construct/harness/stdio"
)

// Adapter describes this harness to the catalog.
var Adapter = &harness.Adapter{
	ID:           "claude",
	Description:  "Claude Code",
	Binary:       "claude",
	InstallPath:  "/claude/versions/",
	InstallHint:  "npm install -g @anthropic-ai/claude-code",
	AccountVar:   "CLAUDE_CONFIG_DIR",
	Verified:     true,
	LocationVars: []string{"CLAUDE_CODE_PROJECT_DIR_NAME", "CLAUDE_SECURESTORAGE_CONFIG_DIR"},
	Agent:        true,
	Markers: []string{
		"CLAUDECODE", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_MESSAGING_*",
		"CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT", "CLAUDE_PROJECT_DIR",
	},
	WaitingHooks:    []string{hooks.PermissionRequest, hooks.PreToolUse},
	Login:           login,
	PermissionRules: permissionRules,
	Rooms:           rooms,
	SettingsFiles:   settingsFiles,
	TUI:             interactive,
	Run:             headless,
	Storage:         storage,
	Tools:           toolset.Names(),
	TimerTools:      []string{"CronCreate", "ScheduleWakeup"},
}

var toolset = cmdline.Toolset{
	Harness: "claude",
	Reading: []string{"Read", "Grep", "Glob"},
	Others: []string{
		"Bash", "PowerShell", "Write", "Edit", "NotebookEdit", "Agent", "Task", "Skill", "WebFetch", "WebSearch",
		"TodoWrite",
	},
	Harmless: []string{
		"--model", "--fallback-model", "--effort", "--name", "-n", "--verbose", "--max-budget-usd", "--max-turns",
		"--json-schema", "--system-prompt", "--append-system-prompt", "--bare", "--safe-mode", "--autocompact",
		// These decide who is asked about a tool, and bring back none that is gone.
		"--permission-mode", "--dangerously-skip-permissions", "--allowedTools", "--allowed-tools",
	},
}

var support = harness.Support{
	Capabilities: harness.Conversational(harness.CanAnswer, harness.CanCheck, harness.CanModel, harness.CanFork,
		harness.CanApprove, harness.CanUsage, harness.CanCap, harness.CanTools, harness.CanReadOnly, harness.CanConfine,
		harness.CanAllowTool, harness.CanDenyTool, harness.CanAddDir, harness.CanSystemPrompt),
	Gate:    harness.GatedByConstruct,
	GateFor: gateFrom("default"),
	Check:   Check,
}

var headless = &harness.Run{Support: support, Transport: harness.StructuredBidi, Open: stdio.Keep(Start)}

// Start starts a headless conversation.
func Start(spec harness.Spec, host harness.Host) (stdio.Conn, error) {
	flags, err := baseFlags(spec)
	if err != nil {
		return nil, err
	}
	if spec.MCP != nil { // rooms reach an agent through its hooks
		settings, err := hookFlag(&spec, "claude")
		if err != nil {
			return nil, err
		}
		flags = append(flags, settings)
	}
	for _, text := range append(notices(spec), billingNotices(spec)...) {
		host.Emit(harness.Noticed(text))
	}
	if spec.Resume != "" {
		spec.Args = Syntax.WithoutFlags(Syntax.Continuing(spec), worktreeFlags...)
	}
	return connect(spec, host, flags)
}

// hookFlag returns the flag that injects our hooks. Of two --settings only the last counts,
// so the user's becomes part of ours, and leaves spec.
func hookFlag(spec *harness.Spec, id string, more ...string) (string, error) {
	settings, err := injectedSettings(*spec, id, more)
	if err != nil {
		return "", err
	}
	spec.Args = WithoutSettings(spec.Args)
	path, err := files.Save(*spec, "settings.json", string(stdio.JSON(settings)))
	return "--settings=" + path, err
}

// WithoutSettings returns the arguments less any --settings.
func WithoutSettings(args []string) []string {
	return Syntax.WithoutFlags(args, "--settings")
}

// Check refuses a scope that Claude would not enforce.
func Check(spec harness.Spec) error {
	if slices.ContainsFunc(spec.Scope.AllowTools, func(tool string) bool { return strings.HasPrefix(tool, "mcp__") }) {
		return errors.New("claude can be limited only to built-in tools, and then has none of your MCP servers; " +
			"use --deny-tool instead")
	}
	// A denial may be one of its rules, such as Bash(git push *).
	spec.Scope.DenyTools = slices.Clone(spec.Scope.DenyTools)
	for i, rule := range spec.Scope.DenyTools {
		if tool, _, ok := strings.Cut(rule, "("); ok && strings.HasSuffix(rule, ")") {
			spec.Scope.DenyTools[i] = tool
		}
	}
	return toolset.Check(spec)
}

// baseFlags returns the flags for the model, the gate, the scope and the injected tools.
// Only --tools takes tools away: --allowedTools adds to what the user's settings allow.
func baseFlags(spec harness.Spec) ([]string, error) {
	scope, managed := spec.Scope, managesServers()
	instructions, err := files.SaveSystemPrompt(spec)
	flags := slices.Concat(
		cmdline.Each("--model", spec.Model), cmdline.Each("--append-system-prompt-file", instructions),
		cmdline.Each("--add-dir", scope.AddDirs...), cmdline.Each("--disallowedTools", scope.DenyTools...))
	if tools, listed := toolset.Only(scope); listed {
		flags = append(flags, "--tools="+strings.Join(tools, ","))
		if managed {
			flags = append(flags, "--disallowedTools=mcp__*")
		} else {
			flags = append(flags, "--strict-mcp-config")
		}
	}
	if scope.Limited() {
		flags = append(flags, "--setting-sources=user") // a repository's settings can run any command, as a hook
		flags = append(flags, cmdline.Each("--disallowedTools", projectDenials(spec)...)...)
	}
	if spec.Gate {
		flags = append(flags, "--permission-mode=default")
	}
	for _, path := range spec.ApprovePaths {
		flags = append(flags, "--allowedTools=Edit(/"+path+"/**)")
	}
	if mcp := spec.MCP; mcp != nil && !managed {
		servers := map[string]map[string]cmdline.MCPCommand{
			"mcpServers": {mcp.Name: {Command: mcp.Command, Args: mcp.Args}},
		}
		flags = append(flags, "--mcp-config="+string(stdio.JSON(servers)))
		if free := cmdline.Prefixed("mcp__"+mcp.Name+"__", mcp.ReadOnlyTools); len(free) > 0 {
			flags = append(flags, "--allowedTools="+strings.Join(free, ","))
		}
	}
	return flags, err
}

// worktreeFlags make a new worktree. A conversation that is resumed returns to its own.
var worktreeFlags = []string{"-w", "--worktree", "--tmux"}

// Syntax is Claude's command line.
var Syntax = cmdline.Syntax{
	Switches: []string{
		"-c", "--continue", "--fork-session", "-p", "--print", "--dangerously-skip-permissions",
		"--allow-dangerously-skip-permissions", "--ax-screen-reader", "--bare", "--brief", "--chrome", "--no-chrome",
		"--disable-slash-commands", "--ide", "--restricted", "--exclude-dynamic-system-prompt-sections", "--safe-mode",
		"--strict-mcp-config", "--tmux", "--verbose",
	},
	Lists: []string{
		"--add-dir", "--allowedTools", "--allowed-tools", "--disallowedTools", "--disallowed-tools", "--tools",
		"--mcp-config", "--betas", "--file",
	},
	Session: []string{"-c", "--continue", "-r", "--resume", "--fork-session", "--session-id", "--from-pr", "--teleport"},
	Batch: []string{
		"-p", "--print", "-v", "--bg", "--background", "auth", "doctor", "install", "mcp", "plugin", "setup-token",
		"update",
	},
}

var interactive = &harness.TUI{
	StatusName: "claude-code",
	Support: harness.Support{
		Capabilities: append(slices.Clone(support.Capabilities), harness.CanSubagents),
		Gate:         harness.GatedByCLI,
		GateFor:      gateFrom("auto"), // in which it judges most calls itself, and asks about the rest
		Check:        Check,
	},
	IsBatch: Syntax.IsBatch,
	Launch: Syntax.Launcher(func(_ context.Context, spec *harness.Spec) (harness.Launch, error) {
		return Launch(*spec, "claude")
	}),
	Observe: Dialect("claude").Observe,
	Past: func(_ context.Context, spec harness.Spec) ([]harness.PastConversation, error) {
		return Dialect("claude").Describe(spec, transcriptsUnder(spec)), nil
	},
}

// Launch returns the arguments of the TUI, whose hooks name the harness as id.
func Launch(spec harness.Spec, id string) (harness.Launch, error) {
	flags, flagsErr := baseFlags(spec)
	settings, err := hookFlag(&spec, id, hooks.PreToolUse)
	l := harness.Launch{Argv: append(flags, settings)}
	stored, lost := Dialect(id).Stored(spec)
	if stored != "" {
		spec.Args = Syntax.WithoutFlags(spec.Args, worktreeFlags...)
	}
	switch {
	case stored != "" && !spec.Fork:
		l.ID, l.Argv = stored, append(l.Argv, "--resume="+stored)
	case stored != "":
		l.ID = uuid.NewString()
		l.Argv = append(l.Argv, "--resume="+stored, "--fork-session", "--session-id="+l.ID)
	case !Syntax.Chooses(spec.Args):
		l.ID = cmp.Or(cmdline.Continued(spec), uuid.NewString())
		l.Argv = append(l.Argv, "--session-id="+l.ID)
	}
	l.Argv = append(l.Argv, spec.Args...)
	return l, cmp.Or(lost, flagsErr, err)
}

func storage(spec harness.Spec) harness.Storage {
	dir := Home(spec)
	s := harness.Storage{Scratch: []string{dir}, Kept: []string{dir + "/projects/", dir + "/.credentials.json"}}
	if state := stateFile(spec); filepath.Dir(state) != dir { // it must be able to write a copy, and the home is read-only
		s.Prepare = shellquote.Join("cp", state, dir) + " 2>/dev/null; export CLAUDE_CONFIG_DIR=" + shellquote.Join(dir)
	}
	return s
}
