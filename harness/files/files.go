// Package files finds and reads the files of an agent CLI, and writes those that construct gives it.
package files

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"construct/harness"
	"construct/harness/stdio"
)

// Home returns the folder in which a CLI keeps its things: that in a variable, else the usual one.
func Home(spec harness.Spec, variable, usual string) string {
	dir := cmp.Or(harness.Env(spec.Env).Get(variable), filepath.Join(harness.Env(spec.Env).Get("HOME"), usual))
	if !filepath.IsAbs(dir) {
		return filepath.Join(spec.Cwd, dir)
	}
	return dir
}

// RealCwd is the session's folder as the CLI sees it.
func RealCwd(spec harness.Spec) string {
	dir, err := filepath.EvalSymlinks(spec.Cwd)
	if err != nil {
		return spec.Cwd
	}
	return dir
}

// Glob returns the paths under root, which may hold any characters, that match a pattern.
func Glob(root, pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(root), pattern) // an id that spoils the pattern matches nothing
	for i, path := range paths {
		paths[i] = filepath.Join(root, path)
	}
	return paths
}

// FindAll returns the paths under root that match a pattern with id in place of its %s.
func FindAll(root, pattern, id string) []string {
	if id == "" || strings.ContainsAny(id, `*?[\/`) {
		return nil
	}
	return Glob(root, strings.Replace(pattern, "%s", id, 1))
}

// Find returns the last of them.
func Find(root, pattern, id string) string {
	paths := FindAll(root, pattern, id)
	if len(paths) == 0 {
		return ""
	}
	return slices.Max(paths)
}

// Load reads a JSON object from a file, and reports whether there is one.
func Load(path string, v any) bool {
	data, err := os.ReadFile(path)
	return err == nil && stdio.Decode(data, v)
}

// EachRecord calls fn with each record of a small file of them.
func EachRecord[T any](path string, fn func(T)) {
	_ = stdio.ReadFrom(path, 0, func(line []byte) { // no file, no records
		var record T
		if stdio.Decode(line, &record) {
			fn(record)
		}
	})
}

// Head returns the start of a file, where its headers are.
func Head(path string) []byte {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, 256<<10)) // as much as could be read
	return data
}

// Save writes a file into the session's private folder and returns its path.
func Save(spec harness.Spec, name, text string) (string, error) {
	path := filepath.Join(spec.Dir, name)
	// A sandboxed agent can write to this folder, and a link that it leaves there must not lead out of it.
	dir, err := os.OpenRoot(spec.Dir)
	if err == nil {
		err = errors.Join(dir.MkdirAll(filepath.Dir(name), 0o700), dir.WriteFile(name, []byte(text), 0o600), dir.Close())
	}
	if err != nil {
		return "", fmt.Errorf("preparing the session: %w", err)
	}
	return path, nil
}

// SaveSystemPrompt returns the path of a file that holds the scope's system prompt, or "" if it has none.
func SaveSystemPrompt(spec harness.Spec) (string, error) {
	if spec.Scope.SystemPrompt == "" {
		return "", nil
	}
	return Save(spec, "system-prompt.md", spec.Scope.SystemPrompt)
}

// ReadText reads a file that a person may have saved with a byte order mark.
func ReadText(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return data, err
}

// ReadTOML reads a CLI's configuration. A missing file changes nothing, and a broken one is for the CLI to complain of.
func ReadTOML(path string, v any) {
	data, _ := ReadText(path)
	_ = toml.Unmarshal(data, v)
}
