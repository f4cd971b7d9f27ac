// Package catalog is the table of harnesses. Each has a folder under harness/agents, and one row here.
package catalog

import (
	"slices"

	"construct/harness"
	"construct/harness/agents/acp"
	"construct/harness/agents/aider"
	"construct/harness/agents/amp"
	"construct/harness/agents/antigravity"
	"construct/harness/agents/claude"
	"construct/harness/agents/codex"
	"construct/harness/agents/exec"
	"construct/harness/agents/gemini"
	"construct/harness/agents/grok"
	"construct/harness/agents/group"
	"construct/harness/agents/hermes"
	"construct/harness/agents/kimi"
	"construct/harness/agents/muse"
	"construct/harness/agents/opencode"
	"construct/harness/agents/pi"
	primeagent "construct/harness/agents/prime-agent"
	"construct/harness/agents/remote"
	"construct/harness/agents/sandbox"
	"construct/harness/agents/shell"
	"construct/harness/agents/smith"
	"construct/harness/agents/zai"
)

// table is in the order that lists show.
var table = []*harness.Adapter{
	shell.Adapter,
	claude.Adapter,
	codex.Adapter,
	smith.Adapter,
	opencode.Adapter,
	gemini.Adapter,
	pi.Adapter,
	kimi.Adapter,
	grok.Adapter,
	amp.Adapter,
	antigravity.Adapter,
	hermes.Adapter,
	primeagent.Adapter,
	muse.Adapter,
	aider.Adapter,
	zai.Adapter,
	acp.Adapter,
	group.Adapter,
	sandbox.Adapter,
	remote.Adapter,
	exec.Adapter,
}

// All returns the built-in adapters, which callers must not change.
func All() []*harness.Adapter { return slices.Clone(table) }

// Find returns the adapter with this id, or nil.
func Find(id string) *harness.Adapter {
	return first(func(a *harness.Adapter) bool { return a.ID == id })
}

// OfKind returns the first adapter of a kind. Every kind has one.
func OfKind(kind harness.Kind) *harness.Adapter {
	return first(func(a *harness.Adapter) bool { return a.Kind == kind })
}

func first(match func(*harness.Adapter) bool) *harness.Adapter {
	if i := slices.IndexFunc(table, match); i >= 0 {
		return table[i]
	}
	return nil
}
