// Package gemini is the harness of Gemini CLI.
package gemini

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/tidwall/jsonc"

	"construct/harness"
	"construct/harness/acp"
	"construct/harness/cmdline"
	"construct/harness/files"
	"construct/harness/stdio"
)

// Adapter describes this harness to the catalog.
var Adapter = &harness.Adapter{
	ID:          "gemini",
	Description: "Gemini CLI",
	Binary:      "gemini",
	InstallPath: "/gemini-cli/",
	InstallHint: "npm install -g @google/gemini-cli",
	AccountVar:  "GEMINI_CLI_HOME",
	Login:       login,
	Verified:    true,
	Agent:       true,
	Markers:     []string{"GEMINI_CLI"},
	TUI:         interactive,
	Run:         headless,
	Storage:     storage,
	Tools:       toolset.Names(),
	SettingsFiles: func(spec harness.Spec, project string) []string {
		return []string{home(spec) + "/settings.json", project + "/.gemini/settings.json"}
	},
	ObjectOnlyClient: "gemini-cli-mcp-client",
}

var toolset = cmdline.Toolset{
	Harness: "gemini",
	Reading: []string{"read_file", "read_many_files", "list_directory", "glob", "grep_search"},
	Others:  []string{"run_shell_command", "write_file", "replace", "web_fetch", "google_web_search"},
	// The policy outranks every approval mode.
	Harmless: []string{
		"-m", "--model", "-d", "--debug", "--skip-trust", "--screen-reader", "-y", "--yolo", "--approval-mode",
	},
}

var headless = &harness.Run{
	Support: harness.Support{
		Capabilities: harness.Conversational(harness.CanModel, harness.CanApprove, harness.CanUsage, harness.CanTools,
			harness.CanReadOnly, harness.CanConfine, harness.CanAllowTool, harness.CanDenyTool, harness.CanAddDir),
		Gate:    harness.GatedByConstruct,
		GateFor: modes.Gate,
		Check:   check,
	},
	Transport: harness.StructuredBidi,
	Open: stdio.Keep(func(spec harness.Spec, host harness.Host) (stdio.Conn, error) {
		flags, err := baseFlags(spec)
		if err != nil {
			return nil, err
		}
		command := stdio.For(spec, slices.Concat([]string{"--acp"}, flags, spec.Args)...)
		return acp.Start(spec, host, acp.Agent{
			Command: command, NameInID: true, TitleIsCommand: true, PassesCommands: true, Retry: retryReason,
		})
	}),
}

// retryReason reads the thought with which Gemini says that it will call the model again.
func retryReason(_ string, params json.RawMessage) string {
	var n struct {
		Update struct {
			SessionUpdate string
			Content       stdio.Content
		}
	}
	if !bytes.Contains(params, []byte(`"[Retry `)) || !stdio.Decode(params, &n) {
		return ""
	}
	m := regexp.MustCompile(`(?s)\A\[Retry (\d+)/(\d+)\] (.*)\. Retrying in`).FindStringSubmatch(n.Update.Content.Text)
	if m == nil || n.Update.SessionUpdate != "agent_thought_chunk" {
		return ""
	}
	return fmt.Sprintf("%s, attempt %s of %s", stdio.Cause(m[3]), m[1], m[2])
}

var modes = cmdline.PermissionModes{
	Flag:     "--approval-mode",
	Switches: map[string]string{"-y": "yolo", "--yolo": "yolo"},
	Gates:    map[string]harness.Gate{"auto_edit": harness.GatedByCLI, "yolo": harness.GatedByNobody},
	Configured: func(spec harness.Spec) (mode string) {
		for _, settings := range readSettings(spec) {
			mode = cmp.Or(settings.General.DefaultApprovalMode, mode)
		}
		return mode
	},
}

// userSettings is what matters here of a settings.json.
type userSettings struct {
	General     struct{ DefaultApprovalMode string }
	PolicyPaths []string
	Tools       struct{ Exclude []string }
}

// readSettings returns the user's settings and the project's, either of which may have comments.
func readSettings(spec harness.Spec) (all [2]userSettings) {
	for i, dir := range []string{home(spec), filepath.Join(spec.Cwd, ".gemini")} {
		data, _ := files.ReadText(filepath.Join(dir, "settings.json")) // a broken file is for gemini to complain of
		stdio.Decode(bytes.TrimSpace(jsonc.ToJSON(data)), &all[i])
	}
	return all
}

func check(spec harness.Spec) error {
	if !spec.Scope.Limited() {
		return nil
	}
	for _, dir := range []string{"/etc/gemini-cli/policies", "/Library/Application Support/GeminiCli/policies"} {
		if found, _ := filepath.Glob(dir + "/*.toml"); found != nil { // the pattern is sound
			return fmt.Errorf("gemini ignores the policy that enforces a scope while %s has policies of its own", dir)
		}
	}
	return toolset.Check(spec)
}

// baseFlags returns the flags for the model and the scope. An admin policy outranks the user's own.
func baseFlags(spec harness.Spec) ([]string, error) {
	flags := append(cmdline.Each("--model", spec.Model),
		cmdline.Each("--include-directories", slices.Concat(spec.Scope.AddDirs, spec.ApprovePaths)...)...)
	policy := adminPolicy(spec)
	if policy == "" {
		return flags, nil
	}
	path, err := files.Save(spec, "policy.toml", policy)
	if err == nil && strings.Contains(path, ",") {
		err = fmt.Errorf("gemini cannot load a policy from %s, whose path has a comma; "+
			"set CONSTRUCT_DATA_DIR to another folder", path)
	}
	return append(flags, "--admin-policy="+path), err
}

var syntax = cmdline.Syntax{
	Switches: []string{
		"-d", "--debug", "--skip-trust", "-s", "--sandbox", "-y", "--yolo", "--screen-reader", "--raw-output",
		"--accept-raw-output-risk",
	},
	Session: []string{"-r", "--resume", "--session-id", "--session-file"},
	Prompts: []string{"-i", "--prompt-interactive"},
	Batch: []string{
		"-v", "-p", "--prompt", "--acp", "--experimental-acp", "--list-sessions", "mcp", "extensions", "skills", "hooks",
	},
}

var interactive = &harness.TUI{
	Support: harness.Support{
		Capabilities: harness.Conversational(harness.CanAnswer, harness.CanModel, harness.CanApprove, harness.CanUsage,
			harness.CanCap, harness.CanTools, harness.CanReadOnly, harness.CanConfine, harness.CanAllowTool,
			harness.CanDenyTool, harness.CanAddDir),
		Gate:    harness.GatedByConstruct,
		GateFor: headless.GateFor,
		Check:   check,
	},
	IsBatch: syntax.IsBatch,
	Launch: syntax.Launcher(func(_ context.Context, spec *harness.Spec) (l harness.Launch, err error) {
		spec.ApprovePaths = nil // its TUI would ask at every start whether to trust them
		if l.Env, err = withExtension(*spec); err != nil {
			return l, err
		}
		l.Argv, err = baseFlags(*spec)
		stored, lost := Dialect().Stored(*spec)
		err = cmp.Or(lost, err)
		if stored != "" {
			l.ID, l.Argv = spec.Resume, append(l.Argv, "--resume="+spec.Resume)
		} else if !syntax.Chooses(spec.Args) {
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
	return harness.Storage{Scratch: []string{dir, dir + "/tmp/bin"}, Kept: []string{dir + "/tmp/"}}
}
