package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"construct/internal/sys/textfile"
)

// RepositoryFile is where a checkout says how it is worked on.
const RepositoryFile = ".construct/config.toml"

// Scripts are the shell commands of a worktree.
type Scripts struct {
	Setup    string `toml:"setup" json:"setup,omitempty"`
	Teardown string `toml:"teardown" json:"teardown,omitempty"`
	Check    string `toml:"check" json:"check,omitempty"`
}

// LoadRepository reads a checkout's commands. It has none if there is no file.
func LoadRepository(root string) (Scripts, error) {
	path := filepath.Join(root, RepositoryFile)
	if info, err := os.Stat(filepath.Dir(path)); err == nil && !info.IsDir() {
		return Scripts{}, nil
	}
	text, err := textfile.Read(path, maxSize)
	if errors.Is(err, fs.ErrNotExist) {
		return Scripts{}, nil
	}
	if err != nil {
		return Scripts{}, err
	}
	var file struct {
		Worktree Scripts `toml:"worktree"`
	}
	err = toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&file)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return Scripts{}, fmt.Errorf("%s:%d: a repository cannot set %s; it can set setup, teardown and check under "+
			"[worktree]", path, line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if err != nil {
		return Scripts{}, fmt.Errorf("%s:%w", path, explain([]byte(text), err))
	}
	return file.Worktree, nil
}
