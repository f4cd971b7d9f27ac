// Package pi is the harness of the pi coding agent.
package pi

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"construct/harness"
	"construct/harness/cmdline"
	"construct/harness/files"
	"construct/harness/hooks"
	"construct/harness/stdio"
)

// Adapter describes this harness to the catalog.
var Adapter = &harness.Adapter{
	ID:           "pi",
	Description:  "pi coding agent",
	Binary:       "pi",
	InstallPath:  "/pi-coding-agent/",
	InstallHint:  "npm install -g @earendil-works/pi-coding-agent",
	AccountVar:   "PI_CODING_AGENT_DIR",
	Login:        login,
	Verified:     true,
	LocationVars: []string{"PI_CODING_AGENT_SESSION_DIR"},
	Agent:        true,
	WaitingHooks: []string{hooks.Ask, hooks.Check},
	TUI:          interactive,
	Run:          headless,
	Storage:      storage,
	Tools:        toolset.Names(),
	SettingsFiles: func(spec harness.Spec, project string) []string {
		return []string{home(spec) + "/mcp.json", project + "/.pi/mcp.json"}
	},
}

var toolset = cmdline.Toolset{
	Harness: "pi",
	Reading: []string{"read", "grep", "find", "ls"},
	Others:  []string{"bash", "powershell", "edit", "write"},
	Harmless: []string{
		"--provider", "--model", "--models", "--thinking", "--name", "-n", "--system-prompt", "--append-system-prompt",
		"--offline", "--no-extensions", "-ne", "--no-skills", "-ns", "--no-context-files", "-nc", "--no-mcp",
		"--tui-mode",
	},
}

var headless = &harness.Run{
	Support: harness.Support{
		Capabilities: harness.Conversational(harness.CanCheck, harness.CanModel, harness.CanFork, harness.CanApprove,
			harness.CanUsage, harness.CanTools, harness.CanReadOnly, harness.CanConfine, harness.CanAllowTool,
			harness.CanDenyTool, harness.CanSystemPrompt, harness.CanCap),
		Gate:    harness.GatedByNobody,
		GateFor: cmdline.GatedOnRequest,
		Check:   check,
	},
	Transport: harness.StructuredBidi,
	Open:      stdio.Keep(start),
}

func start(spec harness.Spec, host harness.Host) (stdio.Conn, error) {
	flags, err := baseFlags(spec)
	if err != nil {
		return nil, err
	}
	gate, err := files.Save(spec, "rpc-gate.ts",
		hooks.Plugin(gateExtension(spec.Gate, ungated(spec)), hooks.PluginSettings{Self: spec.Self, Harness: "pi"}))
	if err != nil {
		return nil, err
	}
	flags = append(flags, "-e", gate)
	spec.Args = syntax.Continuing(spec)
	return connect(spec, host, flags)
}

// ungated lists the tools that need no approval.
func ungated(spec harness.Spec) []string {
	if spec.MCP == nil {
		return toolset.Reading
	}
	return slices.Concat(toolset.Reading, cmdline.Prefixed("mcp__"+spec.MCP.Name+"__", spec.MCP.ReadOnlyTools))
}

func check(spec harness.Spec) error { return toolset.Check(spec) }

// baseFlags returns the flags for the model, the scope and the injected tools.
func baseFlags(spec harness.Spec) ([]string, error) {
	scope := spec.Scope
	flags := slices.Concat(cmdline.Option("--model", spec.Model),
		cmdline.Option("--exclude-tools", strings.Join(scope.DenyTools, ",")))
	if tools, listed := toolset.Only(scope); listed {
		own := "none" // MCP tools stay unless the list names some
		if spec.MCP != nil {
			own = spec.MCP.Name
		}
		flags = append(flags, "--tools", strings.Join(append(tools, "mcp__"+own+"__*"), ","))
	}
	if scope.Limited() {
		flags = append(flags, "--no-approve") // a repository's extensions can run any command
	}
	instructions, err := files.SaveSystemPrompt(spec)
	if err != nil {
		return nil, err
	}
	flags = append(flags, cmdline.Option("--append-system-prompt", instructions)...)
	if mcp := spec.MCP; mcp != nil {
		path, err := files.Save(spec, "tools.ts", fmt.Sprintf(
			"export default (pi) => { pi.registerMcpServer(%s, { ...%s, exposure: \"direct\", timeout: 86400 }); };\n",
			stdio.JSON(mcp.Name), stdio.JSON(cmdline.MCPCommand{Command: mcp.Command, Args: mcp.Args})))
		if err != nil {
			return nil, err
		}
		flags = append(flags, "-e", path)
	}
	return flags, nil
}

var syntax = cmdline.Syntax{
	Switches: []string{
		"-p", "--print", "-c", "--continue", "-r", "--resume", "--no-session", "--no-tools", "-nt",
		"--no-builtin-tools", "-nbt", "--no-extensions", "-ne", "--no-mcp", "--no-skills", "-ns",
		"--no-prompt-templates", "-np", "--no-themes", "--no-context-files", "-nc", "--verbose", "--approve", "-a",
		"--no-approve", "-na", "--offline",
	},
	Session: []string{"-c", "--continue", "-r", "--resume", "--session", "--session-id", "--fork", "--no-session"},
	Batch: []string{
		"-v", "-p", "--print", "--mode", "--export", "--list-models", "install", "remove", "update", "list", "config",
		"auth", "mcp",
	},
}

var interactive = &harness.TUI{
	StatusName: "pi",
	Support:    headless.Support,
	IsBatch:    syntax.IsBatch,
	Launch: syntax.Launcher(func(_ context.Context, spec *harness.Spec) (l harness.Launch, err error) {
		flags, err := baseFlags(*spec)
		_, lost := Dialect().Stored(*spec)
		if err = cmp.Or(lost, err); err != nil {
			return l, err
		}
		script, err := files.Save(*spec, "construct.js", extension(*spec, ungated(*spec)))
		if spec.Fork {
			flags = append(flags, cmdline.Option("--fork", Dialect().Locate(*spec, spec.Resume))...)
		}
		if !syntax.Chooses(spec.Args) { // it creates the conversation if there is none
			l.ID = cmp.Or(cmdline.Continued(*spec), uuid.NewString())
		}
		l.Argv = slices.Concat(flags, []string{"-e", script}, cmdline.Option("--session-id", l.ID), spec.Args)
		return l, err
	}),
	Observe: Dialect().Observe,
	Past:    Dialect().Past,
}

func storage(spec harness.Spec) harness.Storage {
	dir := home(spec)
	return harness.Storage{Scratch: []string{dir}, Kept: []string{dir + "/sessions/", dir + "/auth.json"}}
}
