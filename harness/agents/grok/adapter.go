// Package grok is the harness of Grok Build.
package grok

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"construct/harness"
	"construct/harness/acp"
	"construct/harness/agents/claude"
	"construct/harness/cmdline"
	"construct/harness/files"
	"construct/harness/stdio"
)

// Adapter describes this harness to the catalog.
var Adapter = &harness.Adapter{
	ID:          "grok",
	Description: "Grok Build",
	Binary:      "grok",
	InstallPath: "/grok-native",
	InstallHint: "npm install -g @xai-official/grok",
	AccountVar:  "GROK_HOME",
	Login:       login,
	Verified:    true,
	Agent:       true,
	TUI:         interactive,
	Run:         headless,
	Storage:     storage,
	Tools:       toolset.Names(),
	SettingsFiles: func(spec harness.Spec, project string) []string {
		return append(files.Glob(home(spec), "hooks/*.json"), home(spec)+"/config.toml", project+"/.grok/config.toml")
	},
}

var toolset = cmdline.Toolset{
	Harness: "grok",
	Reading: []string{"read_file", "grep", "list_dir"},
	Others:  []string{"run_terminal_command", "search_replace", "write", "web_search", "web_fetch"},
	Harmless: []string{
		"-m", "--model", "--reasoning-effort", "--effort", "--debug", "--always-approve", "--no-alt-screen", "--minimal",
	},
}

var headless = &harness.Run{
	Support: harness.Support{
		Capabilities: harness.Conversational(harness.CanAnswer, harness.CanModel, harness.CanApprove, harness.CanUsage,
			harness.CanTools, harness.CanReadOnly, harness.CanConfine, harness.CanAllowTool, harness.CanDenyTool),
		Gate:    harness.GatedByConstruct,
		GateFor: modes.Gate,
		Check:   check,
	},
	Transport: harness.StructuredBidi,
	Open: stdio.Keep(func(spec harness.Spec, host harness.Host) (stdio.Conn, error) {
		flags, err := profile(spec, "--agent-profile")
		if err != nil {
			return nil, err
		}
		// A shared leader would run the tools with another session's environment.
		args := slices.Concat([]string{"agent", "--no-leader"}, flags, spec.Args, []string{"stdio"})
		return acp.Start(spec, host, acp.Agent{
			Command: stdio.For(spec, args...), Ready: "_x.ai/mcp_initialized", PassesCommands: true, Retry: retryReason,
			// With its flag alone, it takes the default in place of a model that it does not know.
			Extension: extension,
			Model:     chosenModel(spec),
		})
	}),
}

// Grok has Claude's modes, and takes one from Claude's settings too.
var modes = cmdline.PermissionModes{
	Flag:     "--permission-mode",
	Switches: map[string]string{"--always-approve": "bypassPermissions", "--yolo": "bypassPermissions"},
	Gates:    claude.Gates,
	Configured: func(spec harness.Spec) string {
		var config struct {
			UI struct {
				Mode string `toml:"permission_mode"`
				Yolo bool
			}
		}
		files.ReadTOML(filepath.Join(home(spec), "config.toml"), &config)
		if config.UI.Mode == "always-approve" || config.UI.Mode == "" && config.UI.Yolo {
			return "bypassPermissions"
		}
		return cmp.Or(config.UI.Mode, claude.ConfiguredMode(harness.Spec{Cwd: spec.Cwd, Env: spec.Env}))
	},
}

func check(spec harness.Spec) error {
	for _, tool := range slices.Concat(spec.Scope.AllowTools, spec.Scope.DenyTools) {
		if !slices.Contains(toolset.Names(), tool) {
			return fmt.Errorf("grok can be limited only to some of %s; %q is not one",
				strings.Join(toolset.Names(), ", "), tool)
		}
	}
	return toolset.Check(spec)
}

// chosenModel returns the model that the options or the arguments name, or "".
func chosenModel(spec harness.Spec) string {
	return cmp.Or(syntax.Value(spec.Args, "-m", "--model"), spec.Model)
}

// checkModel refuses a model that Grok does not list, in whose place its TUI would take the default.
func checkModel(ctx context.Context, spec harness.Spec) error {
	model := chosenModel(spec)
	if model == "" {
		return nil
	}
	out, _ := stdio.Output(ctx, stdio.For(spec, "models")) // without a list, its TUI says what is wrong
	_, list, found := strings.Cut(string(out), "Available models:")
	if found && !slices.Contains(strings.Fields(strings.ToLower(list)), strings.ToLower(model)) {
		return fmt.Errorf("grok has no model %q; `grok models` lists those that it has", model)
	}
	return nil
}

// profile returns the flags for the model and the scope. Its two modes name the scope's flag differently.
func profile(spec harness.Spec, flag string) ([]string, error) {
	flags := cmdline.Each("--model", spec.Model)
	if !spec.Scope.Limited() {
		return flags, nil
	}
	var kept []string
	for _, tool := range toolset.Names() {
		if toolset.Permits(spec.Scope, tool) {
			kept = append(kept, strings.Replace(tool, "_command", "_cmd", 1)) // its name in a profile
		}
	}
	// Always a list of what stays, and never an empty one, which would keep everything. The two that go lead to MCP
	// servers.
	front := "tools: " + cmdline.TOMLList(append(kept, "todo_write")) + "\ndisallowedTools: [search_tool, use_tool]\n"
	path, err := files.Save(spec, "agent.md", cmdline.AgentFile(front, ""))
	return append(flags, flag+"="+path), err
}

var syntax = cmdline.Syntax{
	Switches: []string{
		"-c", "--continue", "--fork-session", "--always-approve", "--yolo", "--debug", "--disable-web-search",
		"--fullscreen", "--minimal", "--no-alt-screen", "--no-plan", "--no-subagents", "--oauth", "--restore-code",
		"--verbatim",
	},
	Session: []string{"-c", "--continue", "-r", "--resume", "-s", "--session-id", "--fork-session", "--restore-code"},
	Batch: []string{
		"-v", "-p", "--single", "--prompt-file", "--prompt-json", "agent", "login", "logout", "mcp", "models",
		"sessions", "update",
	},
}

var interactive = &harness.TUI{
	Support: harness.Support{
		Capabilities: harness.Conversational(harness.CanAnswer, harness.CanModel, harness.CanFork, harness.CanApprove,
			harness.CanUsage, harness.CanSubagents, harness.CanTools, harness.CanReadOnly, harness.CanConfine,
			harness.CanAllowTool, harness.CanDenyTool),
		Gate:    harness.GatedByConstruct,
		GateFor: headless.GateFor,
		Check:   check,
	},
	IsBatch: syntax.IsBatch,
	Launch: syntax.Launcher(func(ctx context.Context, spec *harness.Spec) (l harness.Launch, err error) {
		stored, lost := Dialect().Stored(*spec)
		if err := cmp.Or(lost, checkModel(ctx, *spec)); err != nil {
			return l, err
		}
		if stored != "" { // a conversation returns to the worktree that it has
			spec.Args = syntax.WithoutFlags(spec.Args, "-w", "--worktree", "--worktree-ref", "--ref")
		}
		if spec.Fork {
			if stored, err = fork(ctx, *spec); err != nil {
				return l, err
			}
		}
		tools, err := toolFlags(*spec)
		if err != nil {
			return l, err
		}
		l.Argv, err = profile(*spec, "--agent")
		l.Argv = slices.Concat(l.Argv, tools, cmdline.Each("--resume", stored))
		l.ID = stored
		if stored == "" && !syntax.Chooses(spec.Args) {
			l.ID = uuid.NewString()
			l.Argv = append(l.Argv, "--session-id="+l.ID)
		}
		l.Argv = append(l.Argv, spec.Args...)
		return l, err
	}),
	Observe: Dialect().Observe,
	Past:    past,
}

func storage(spec harness.Spec) harness.Storage {
	dir := home(spec)
	return harness.Storage{Scratch: []string{dir}, Kept: []string{dir + "/sessions/", dir + "/auth.json"}}
}
