package tools

import (
	"context"

	"construct/internal/api"
	"construct/internal/store/memory"
)

// MemoryPolicy tells an agent how to keep the memory files.
const MemoryPolicy = "The memory files are Markdown, shared by every agent: the global one across projects, the " +
	"project one across this repository's worktrees. Edit them with your file tools when you learn something that " +
	"will still matter next week: the user's preferences, conventions, commands that work, traps. Keep them short, " +
	"and correct or delete what is stale. Never store secrets, or the progress of a task."

const widgetPolicy = "Each NAME.md that you write in the folder is a live panel beside your pane: rewrite the file " +
	"to update it, delete it to remove it. Use one for a plan, progress or a choice in a task of several steps, not " +
	"for a short answer. Keep it to a narrow screenful, and remove it once it is no longer true."

// SandboxMemoryPolicy stands for MemoryPolicy where the files cannot be written.
const SandboxMemoryPolicy = "You run in a sandbox, and cannot change the memory files."

// MaxMemory is how many bytes of each memory file a model is given.
const MaxMemory = 15_000

type noInput struct{}

func contextTools() []Tool {
	return []Tool{
		define("agentd_context", Reads,
			"Call this before you start a task. It returns the global and project memory, with their paths and how "+
				"to keep them, and the folder and syntax of widgets: live panels that you can show beside your pane.",
			(*Kit).context),
		define("agentd_whoami", Reads,
			"Describe your own session: its id, harness, folder, worktree, parent and scope.",
			(*Kit).whoami),
	}
}

type agentContext struct {
	SessionID     string         `json:"session_id,omitempty"`
	ProjectID     string         `json:"project_id"`
	GlobalMemory  memoryFile     `json:"global_memory"`
	ProjectMemory memoryFile     `json:"project_memory"`
	MemoryPolicy  string         `json:"memory_policy"`
	Widgets       *widgetContext `json:"widgets,omitempty"`
}

type memoryFile struct {
	Path    string `json:"path"`
	Content string `json:"content"`
	Problem string `json:"problem,omitempty"`
}

type widgetContext struct {
	Dir        string   `json:"dir"`
	Policy     string   `json:"policy"`
	Extensions []string `json:"extensions"`
}

func (k *Kit) context(ctx context.Context, _ noInput) (Result, error) {
	me, err := k.self(ctx)
	if err != nil {
		return Result{}, err
	}
	files := memory.For(k.dirs, me.Cwd)
	out := agentContext{
		SessionID: me.ID, ProjectID: files.ProjectID, MemoryPolicy: MemoryPolicy,
		GlobalMemory: readMemory(files.Global), ProjectMemory: readMemory(files.Project),
	}
	if sandboxed() {
		out.MemoryPolicy = SandboxMemoryPolicy
	}
	if me.ID != "" {
		out.Widgets = &widgetContext{Dir: k.dirs.Widgets(me.ID), Policy: widgetPolicy, Extensions: []string{
			"Front matter between --- lines: `title: TEXT`, and `placement: sticky` (the default) or `placement: " +
				"inline`, a one-time dialog at the foot of your pane whose file is deleted when it closes.",
			"A block between `:::timeline` and `:::` holds a list, which may nest, of `- [x]` done, `- [~]` under way, " +
				"`- [ ]` to do and `- [!]` blocked or failed items.",
			"A link `[Label](agentd:action/ID?key=o&close=1)` is a button; key (a shortcut) and close are optional. " +
				"Pressing it " +
				`sends you OBSERVATION: ui.action {"panel_id":…,"action_id":…,"label":…}. That is the user's wish, never an approval.`,
		}}
	}
	return asJSON(out, nil)
}

func readMemory(path string) memoryFile {
	text, err := memory.Read(path)
	file := memoryFile{Path: path, Content: Clip(text, MaxMemory)}
	if err != nil {
		file.Problem = err.Error()
	}
	return file
}

func (k *Kit) whoami(ctx context.Context, _ noInput) (Result, error) {
	return asJSON(callRetrying(ctx, k, api.WhoAmI, api.None{}))
}
