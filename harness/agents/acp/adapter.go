// Package acp is the harness of any Agent Client Protocol agent.
package acp

import (
	"construct/harness"
	"construct/harness/acp"
	"construct/harness/cmdline"
	"construct/harness/stdio"
)

// Adapter describes this harness to the catalog.
var Adapter = &harness.Adapter{
	ID:          "acp",
	Description: "Any Agent Client Protocol agent; give its command as the arguments",
	Verified:    true,
	Agent:       true,
	Run:         headless,
}

// What an ACP agent can do is known only once it runs; it is refused then.
var headless = &harness.Run{
	Support: harness.Support{
		Capabilities: harness.Conversational(
			harness.CanModel, harness.CanFork, harness.CanApprove, harness.CanUsage, harness.CanTools,
		),
		Gate:  harness.GatedByConstruct,
		Check: cmdline.NeedsCommand("acp", "gemini --acp"),
	},
	Transport: harness.StructuredBidi,
	Open: stdio.Keep(func(spec harness.Spec, host harness.Host) (stdio.Conn, error) {
		return acp.Start(spec, host, acp.Agent{Command: stdio.For(spec, spec.Args...), Model: spec.Model})
	}),
}
