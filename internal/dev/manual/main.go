// Command manual writes the man pages and shell completions that a release carries, into the folder that it is given.
// Its test keeps docs/commands.md and docs/openapi.json true to the code.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra/doc"

	"construct/internal/front/cli"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: manual FOLDER")
		os.Exit(2)
	}
	if err := write(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "manual:", err)
		os.Exit(1)
	}
}

func write(dir string) error {
	man, completions := filepath.Join(dir, "man"), filepath.Join(dir, "completions")
	if err := errors.Join(os.MkdirAll(man, 0o755), os.MkdirAll(completions, 0o755)); err != nil {
		return err
	}
	root := cli.Commands()
	return errors.Join(doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "construct", Manual: "construct"},
		man), root.GenBashCompletionFileV2(filepath.Join(completions,
		"construct.bash"), true), root.GenZshCompletionFile(filepath.Join(completions, "construct.zsh")), root.GenFishCompletionFile(filepath.Join(completions, "construct.fish"), true))
}
