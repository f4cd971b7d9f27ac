package cmdline

import (
	"fmt"
	"regexp"
	"strings"

	"construct/harness"
	"construct/harness/files"
	"construct/harness/stdio"
)

// Preload returns the environment in which a CLI that runs on Node first runs a CommonJS script. The script finds the
// settings in `settings`, and calls `leave()` in the CLI's own process, so that its children go without it.
func Preload(spec harness.Spec, script string, settings any) (harness.Env, error) {
	env := harness.Env(spec.Env)
	const name, head = "preload.cjs", `const settings = %s;
const leave = () => { process.env.NODE_OPTIONS = %s; };
%s`
	option := ` --require "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(spec.Dir+"/"+name) + `"`
	own := ownOptions(env)
	_, err := files.Save(spec, name, fmt.Sprintf(head, stdio.JSON(settings), stdio.JSON(own), script))
	return env.With("NODE_OPTIONS", own+option), err
}

// WithoutPreload takes the script out again, since a restart, a fork and a child inherit the environment of a start.
func WithoutPreload(env harness.Env) harness.Env {
	if own := ownOptions(env); own != env.Get("NODE_OPTIONS") {
		return env.With("NODE_OPTIONS", own)
	}
	return env
}

func ownOptions(env harness.Env) string {
	return regexp.MustCompile(` --require "(?:[^"\\]|\\.)*/harness/preload\.cjs"`).ReplaceAllString(env.Get("NODE_OPTIONS"), "")
}
