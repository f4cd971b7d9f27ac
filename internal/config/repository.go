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
	// Layout is the text of a repository's layout file, which is trusted together with the commands.
	Layout string `toml:"-" json:"layout,omitempty"`
}

// LoadRepository reads a checkout's commands. It has none if there is no file.
func LoadRepository(root string) (Scripts, error) {
	path := filepath.Join(root, RepositoryFile)
	if info, err := os.Stat(filepath.Dir(path)); err == nil && !info.IsDir() {
		return Scripts{}, nil
	}
	layout, err := textfile.Read(filepath.Join(root, RepositoryLayout), maxLayoutSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Scripts{}, err
	}
	text, err := textfile.Read(path, maxSize)
	if errors.Is(err, fs.ErrNotExist) {
		return Scripts{Layout: layout}, nil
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
		return Scripts{}, fmt.Errorf("%s:%w", path, explain[Config]([]byte(text), err))
	}
	file.Worktree.Layout = layout
	return file.Worktree, nil
}
