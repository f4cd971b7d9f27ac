// Package kimi is the harness of Kimi Code.
package kimi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"construct/harness"
	"construct/harness/acp"
	"construct/harness/cmdline"
	"construct/harness/files"
	"construct/harness/oneshot"
	"construct/harness/stdio"
)

// Adapter describes this harness to the catalog.
var Adapter = &harness.Adapter{
	ID:          "kimi",
	Description: "Kimi Code",
	Binary:      "kimi",
	InstallPath: "/kimi-code/",
	InstallHint: "npm install -g @moonshot-ai/kimi-code",
	AccountVar:  "KIMI_CODE_HOME",
	Login:       login,
	Verified:    true,
	Agent:       true,
	TUI:         interactive,
	Run:         headless,
	Storage:     storage,
	Tools:       toolset.Names(),
	SettingsFiles: func(spec harness.Spec, project string) []string {
		return []string{
			home(spec) + "/config.toml", home(spec) + "/mcp.json", project + "/.kimi-code/mcp.json", project + "/.mcp.json",
		}
	},
}

var toolset = cmdline.Toolset{
	Harness: "kimi", Reading: []string{"Read", "Grep", "Glob"}, Harmless: []string{"-m", "--model"},
}

var headless = &harness.Run{
	Support: harness.Support{
		Capabilities: harness.Conversational(harness.CanAnswer, harness.CanModel, harness.CanFork, harness.CanApprove,
			harness.CanUsage, harness.CanTools, harness.CanReadOnly, harness.CanConfine, harness.CanAddDir),
		Gate: harness.GatedByConstruct,
		GateFor: func(spec harness.Spec) harness.Gate {
			if spec.Scope.ReadOnly {
				return harness.GatedByCLI
			}
			return modes.Gate(spec)
		},
		Check: func(spec harness.Spec) error {
			if spec.Scope.ReadOnly && spec.Fork {
				return errors.New("kimi cannot fork a read-only headless session")
			}
			return cmp.Or(checkFork(spec), toolset.Check(spec))
		},
	},
	Transport: harness.StructuredBidi,
	Open: func(ctx context.Context, spec harness.Spec, host harness.Host) (harness.Driver, error) {
		if spec.Scope.ReadOnly { // its ACP server takes no agent file
			return oneshot.Open(turn)(ctx, spec, host)
		}
		return stdio.Keep(start)(ctx, spec, host)
	},
}

var modes = cmdline.PermissionModes{
	Switches: map[string]string{"-y": "yolo", "--yolo": "yolo", "--auto": "auto"},
	// With yolo it still asks about what it deems risky.
	Gates: map[string]harness.Gate{"yolo": harness.GatedByCLI, "auto": harness.GatedByNobody},
	Configured: func(spec harness.Spec) string {
		var config struct {
			Mode string `toml:"default_permission_mode"`
		}
		files.ReadTOML(filepath.Join(home(spec), "config.toml"), &config)
		return config.Mode
	},
}

func start(spec harness.Spec, host harness.Host) (stdio.Conn, error) {
	if spec.MCP != nil { // some of its tools wait for other sessions, and Kimi would give up after a minute
		// The user's own comes later, and wins.
		spec.Env = append([]string{"KIMI_MCP_TOOL_TIMEOUT_MS=86400000"}, spec.Env...)
	}
	command := stdio.For(spec, append([]string{"acp"}, spec.Args...)...)
	return acp.Start(spec, host, acp.Agent{
		Command: command, Model: spec.Model, Dirs: spec.Scope.AddDirs,
		Log:   func(id string) string { return Wire(home(spec), id) },
		Retry: func(_ string, record json.RawMessage) string { return retryReason(record) },
		Audit: func(id string) func() (harness.Usage, error) { return Audit(home(spec), id) },
	})
}

func turn(spec harness.Spec, host harness.Host, prompt string) (oneshot.Turn, error) {
	flags, err := baseFlags(spec)
	args := slices.Concat([]string{"--prompt=" + prompt, "--output-format=stream-json"}, flags,
		cmdline.Each("--session", spec.Resume), syntax.Continuing(spec))
	return oneshot.Turn{Command: stdio.For(spec, args...), Stream: &Stream{Host: host}}, err
}

// checkFork refuses a fork in another folder, which would go on working in its parent's.
func checkFork(spec harness.Spec) error {
	if !spec.Fork {
		return nil
	}
	var state struct{ Cwd string }
	files.Load(filepath.Join(Wire(home(spec), spec.Resume), "../../../state.json"), &state)
	if state.Cwd != "" && state.Cwd != spec.Cwd && state.Cwd != files.RealCwd(spec) {
		return errors.New("kimi cannot fork a conversation into another folder, such as a worktree of its own")
	}
	return nil
}

// baseFlags returns the flags for the model and the scope. A session keeps the agent that it began with.
func baseFlags(spec harness.Spec) ([]string, error) {
	flags := append(cmdline.Each("--model", spec.Model), cmdline.Each("--add-dir", spec.Scope.AddDirs...)...)
	if !spec.Scope.ReadOnly || spec.Resume != "" {
		return flags, nil
	}
	path, err := files.Save(spec, "agent.md",
		cmdline.AgentFile("tools: "+string(stdio.JSON(toolset.Reading))+"\n", "${base_prompt}"))
	return append(flags, "--agent-file="+path), err
}

var syntax = cmdline.Syntax{
	Switches: []string{"-c", "--continue", "-y", "--yolo", "--auto", "--plan"},
	Session:  []string{"-S", "--session", "-c", "--continue", "--agent", "--agent-file"}, // a session keeps its agent
	Batch: []string{
		"-V", "-p", "--prompt", "acp", "web", "login", "fork", "export", "provider", "session", "doctor", "upgrade",
	},
}

// Its TUI ignores the agent file that makes a headless session read-only, so that is not offered.
var interactive = &harness.TUI{
	Support: harness.Support{
		Capabilities: harness.Conversational(harness.CanAddDir, harness.CanAnswer, harness.CanModel, harness.CanFork,
			harness.CanApprove, harness.CanUsage, harness.CanTools, harness.CanCap, harness.CanConfine),
		Gate:    harness.GatedByConstruct,
		GateFor: modes.Gate,
		Check:   checkFork,
	},
	IsBatch: syntax.IsBatch,
	Launch: syntax.Launcher(func(ctx context.Context, spec *harness.Spec) (l harness.Launch, err error) {
		if spec.Resume, err = Dialect().Stored(*spec); err != nil {
			return l, err
		}
		if spec.Fork && spec.Resume != "" {
			if spec.Resume, err = fork(ctx, *spec); err != nil {
				return l, err
			}
		}
		env, err := withTools(*spec)
		if err != nil {
			return l, err
		}
		flags, err := baseFlags(*spec)
		return harness.Launch{
			ID: spec.Resume, Env: env, Argv: slices.Concat(flags, cmdline.Each("--session", spec.Resume), spec.Args),
		}, err
	}),
	Observe: Dialect().Observe,
	Past:    Dialect().Past,
}

// fork copies a conversation, and returns the copy's id.
func fork(ctx context.Context, spec harness.Spec) (string, error) {
	out, err := stdio.Output(ctx, stdio.For(spec, "fork", spec.Resume))
	found := regexp.MustCompile(`Forked to (session_[\w-]+)`).FindSubmatch(out)
	if found == nil {
		return "", errors.Join(fmt.Errorf("kimi did not fork its conversation: %s", strings.TrimSpace(string(out))), err)
	}
	return string(found[1]), nil
}

func storage(spec harness.Spec) harness.Storage {
	dir := home(spec)
	return harness.Storage{Scratch: []string{dir}, Kept: []string{dir + "/sessions/", dir + "/session_index.jsonl", dir + "/credentials/"}}
}
