// Package opencode is the harness of OpenCode.
package opencode

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"construct/harness"
	"construct/harness/acp"
	"construct/harness/cmdline"
	"construct/harness/files"
	"construct/harness/hooks"
	"construct/harness/stdio"
)

// Adapter describes this harness to the catalog.
var Adapter = &harness.Adapter{
	ID:           "opencode",
	Description:  "OpenCode",
	Binary:       "opencode",
	InstallHint:  "npm install -g opencode-ai",
	AccountVar:   "XDG_DATA_HOME",
	Login:        login,
	Verified:     true,
	LocationVars: []string{"XDG_CONFIG_HOME", "OPENCODE_DB", "OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"},
	Agent:        true,
	CallHook:     callHook,
	Markers:      []string{"OPENCODE"},
	WaitingHooks: []string{hooks.Ask, hooks.Check},
	TUI:          interactive,
	Run:          headless,
	Storage:      storage,
	Tools:        toolset.Names(),
	SettingsFiles: func(spec harness.Spec, project string) []string {
		return append(files.Glob(configHome(spec), "opencode.json*"), files.Glob(project, "opencode.json*")...)
	},
}

var toolset = cmdline.Toolset{
	Harness:  "opencode",
	Reading:  []string{"read", "grep", "glob"},
	Others:   []string{"bash", "edit", "write", "apply_patch", "task", "skill", "webfetch", "websearch", "todowrite"},
	Harmless: []string{"-m", "--model", "--print-logs", "--log-level"},
}

var headless = &harness.Run{
	Support: harness.Support{
		Capabilities: harness.Conversational(harness.CanCheck, harness.CanModel, harness.CanFork, harness.CanApprove,
			harness.CanUsage, harness.CanTools, harness.CanReadOnly, harness.CanConfine, harness.CanAllowTool,
			harness.CanDenyTool, harness.CanAddDir, harness.CanSystemPrompt),
		Gate:    harness.GatedByNobody,
		GateFor: gateFor,
		Check:   check,
	},
	Transport: harness.StructuredBidi,
	Open: func(ctx context.Context, spec harness.Spec, host harness.Host) (harness.Driver, error) {
		spec, err := fork(ctx, spec)
		if err != nil {
			return nil, err
		}
		return stdio.Keep(start)(ctx, spec, host)
	},
}

func gateFor(spec harness.Spec) harness.Gate {
	spec.Gate = spec.Gate && !cmdline.Passes(spec, "--auto")
	return cmdline.GatedOnRequest(spec)
}

// meterScript is a plugin that writes down the usage of each call to the model. Over ACP opencode reports
// only that of a turn's last call, and nothing of retries.
const meterScript = `import { appendFileSync } from "node:fs";
export const Meter = async () => ({
  event: async ({ event: { type, properties: { part, status } = {} } }) => {
    if (status?.type === "retry") appendFileSync(%[1]s, JSON.stringify({ retry: status.message }) + "\n");
    if (type !== "message.part.updated" || part.type !== "step-finish") return;
    const { input, output, reasoning, cache } = part.tokens;
    const usage = { input: input + cache.write, output: output + reasoning, cached: cache.read, cost_usd: part.cost };
    appendFileSync(%[1]s, JSON.stringify(usage) + "\n");
  },
});
`

// rulesScript is a plugin that applies the user's rules to every call of a headless session.
const rulesScript = `export const Rules = async () => ({
  "tool.execute.before": async ({ tool }, { args }) => {
    const { approved, reason } = (await hook("call", { tool, args })) ?? { approved: true };
    if (!approved) throw new Error(reason);
  },
  "tool.execute.after": addLeaseNotice,
});
`

func start(spec harness.Spec, host harness.Host) (stdio.Conn, error) {
	log, err := files.Save(spec, "usage.jsonl", "")
	if err != nil {
		return nil, err
	}
	meter, err := files.Save(spec, "meter.js", fmt.Sprintf(meterScript, stdio.JSON(log)))
	if err != nil {
		return nil, err
	}
	rules, err := files.Save(spec, "rules.js",
		hooks.Plugin(rulesScript, hooks.PluginSettings{Self: spec.Self, Harness: "opencode"}))
	if err != nil {
		return nil, err
	}
	if spec.Env, err = environ(spec, meter, rules); err != nil {
		return nil, err
	}
	spec.MCP = nil // it is in the environment
	audit := func(string) func() (harness.Usage, error) {
		start := stdio.Size(log)
		return func() (spent harness.Usage, err error) {
			err = stdio.ReadFrom(log, start, func(record []byte) {
				var u harness.Usage
				stdio.Decode(record, &u)
				spent = spent.Plus(u)
			})
			return spent, err
		}
	}
	return acp.Start(spec, host, acp.Agent{
		Command: stdio.For(spec, append([]string{"acp"}, spec.Args...)...), Model: spec.Model, Audit: audit,
		Log: func(string) string { return log },
		Retry: func(method string, record json.RawMessage) string {
			var r struct{ Retry string }
			if method == "" {
				stdio.Decode(record, &r)
			}
			return r.Retry
		},
	})
}

// pure reports whether opencode is told to load no plugins.
func pure(spec harness.Spec) bool {
	return cmdline.Passes(spec, "--pure") ||
		!slices.Contains([]string{"", "0", "false"}, harness.Env(spec.Env).Get("OPENCODE_PURE"))
}

func check(spec harness.Spec) error {
	if pure(spec) && (spec.Gate || spec.Scope.Limited() || len(spec.Scope.AddDirs) > 0) {
		return errors.New("a gate or a scope needs a plugin in opencode; leave out --pure, and unset OPENCODE_PURE")
	}
	if plugins := projectPlugins(spec); len(plugins) > 0 && spec.Scope.Limited() {
		return fmt.Errorf("opencode would run the repository's own plugin in %s, which no scope can limit; "+
			"move that away, or use another harness", plugins[0])
	}
	return toolset.Check(spec)
}

var syntax = cmdline.Syntax{
	Switches: []string{
		"-c", "--continue", "--fork", "--auto", "--pure", "--mini", "--mdns", "--no-replay", "--print-logs",
	},
	Session: []string{"-c", "--continue", "-s", "--session", "--fork"},
	Prompts: []string{"--prompt"},
	Batch: []string{
		"-v", "run", "acp", "serve", "web", "mcp", "auth", "providers", "models", "upgrade", "export", "stats",
	},
	Operands: true,
}

var interactive = &harness.TUI{
	Support: harness.Support{
		Capabilities: append(slices.Clone(headless.Capabilities), harness.CanAnswer, harness.CanCap),
		Gate:         headless.Gate,
		GateFor:      headless.GateFor,
		Check:        headless.Check,
	},
	IsBatch: syntax.IsBatch,
	Launch: syntax.Launcher(func(ctx context.Context, spec *harness.Spec) (l harness.Launch, err error) {
		script, err := files.Save(*spec, "construct.js", plugin(*spec))
		if err != nil {
			return l, err
		}
		// The plugin's mark, if the caller is an opencode.
		spec.Env = harness.Env(spec.Env).Without("CONSTRUCT_OPENCODE_PID")
		if *spec, err = fork(ctx, *spec); err != nil {
			return l, err
		}
		l.ID = spec.Resume
		l.Argv = slices.Concat(cmdline.Each("--model", spec.Model), cmdline.Each("--session", spec.Resume), spec.Args)
		l.Env, err = environ(*spec, script)
		return l, err
	}),
	Observe: func(w harness.Watch, pane harness.Pane) harness.Observer {
		return Dialect(w.ByHand || pure(w.Spec)).Observe(w, pane)
	},
	Past: past,
}

func storage(spec harness.Spec) harness.Storage {
	under := func(variable, usual string) string {
		return filepath.Join(files.Home(spec, variable, usual), "opencode")
	}
	data := under("XDG_DATA_HOME", ".local/share") // its database comes and goes in several files
	return harness.Storage{
		Scratch: []string{under("XDG_CONFIG_HOME", ".config"), under("XDG_STATE_HOME", ".local/state"), data + "/bin", data + "/snapshot"},
		Kept:    []string{data + "/"},
	}
}
