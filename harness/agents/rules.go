// Package agents has a folder for each harness, named by its id, with all that is particular to it.
package agents

import "embed"

// Rules holds the screen rules of each harness that has any, as ID/rules.toml.
//
//go:embed */rules.toml
var Rules embed.FS
