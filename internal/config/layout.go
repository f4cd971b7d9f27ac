package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"construct/internal/api"
	"construct/internal/sys/paths"
	"construct/internal/sys/textfile"
	"construct/term"
)

// RepositoryLayout is where a checkout lists its usual tabs.
const RepositoryLayout = ".construct/layout.toml"

const (
	maxLayoutSize  = 64 << 10
	maxLayoutPanes = 64
)

// Layout is a project's usual tabs.
type Layout struct {
	File string      `toml:"-"` // empty if the project has none
	Tabs []LayoutTab `toml:"tabs"`
}

// LayoutTab is a tab of a Layout. Each of its panes splits the one before, unless Layout is set.
type LayoutTab struct {
	Name   string          `toml:"name"`
	Layout api.Arrangement `toml:"layout"`
	Panes  []LayoutPane    `toml:"panes"`
}

// LayoutPane is a shell, a shell command or a harness.
type LayoutPane struct {
	Run     string    `toml:"run"`
	Harness string    `toml:"harness"`
	Args    []string  `toml:"args"`
	Cwd     string    `toml:"cwd"` // from the project's folder
	Title   string    `toml:"title"`
	Split   api.Place `toml:"split"`
	Size    int       `toml:"size"` // in percent of the pane that it splits
}

// Name is the title of the pane's session, or empty for the usual one.
func (p LayoutPane) Name() string {
	return cmp.Or(p.Title, term.Truncate(term.Visible(strings.Join(strings.Fields(p.Run), " ")), 60))
}

// String says all that the pane starts.
func (p LayoutPane) String() string {
	said := "a shell"
	switch {
	case p.Run != "":
		said = fmt.Sprintf("%q", p.Run)
	case p.Harness != "":
		said = fmt.Sprintf("%q", p.Harness)
	}
	if len(p.Args) > 0 {
		said += fmt.Sprintf(" with %q", p.Args)
	}
	if p.Cwd != "" {
		said += fmt.Sprintf(" in %q", p.Cwd)
	}
	return said
}

// Starts says what each pane starts.
func (l Layout) Starts() (panes []string) {
	for _, tab := range l.Tabs {
		for _, pane := range tab.Panes {
			panes = append(panes, pane.String())
		}
	}
	return panes
}

// LayoutFile is where the user keeps their own layout for the project in a folder.
func LayoutFile(d paths.Dirs, project string) string {
	return filepath.Join(d.Config, "layouts", filepath.Base(project)+".toml")
}

// LoadLayout reads the user's own layout for the project in a folder. It is the zero value if there is none.
func LoadLayout(d paths.Dirs, project string) (Layout, error) {
	path := LayoutFile(d, project)
	text, err := textfile.Read(path, maxLayoutSize)
	if errors.Is(err, fs.ErrNotExist) {
		return Layout{}, nil
	}
	if err != nil {
		return Layout{}, err
	}
	return ParseLayout(path, text)
}

// ParseLayout reads the text of the layout file at a path.
func ParseLayout(path, text string) (Layout, error) {
	l := Layout{File: path}
	if err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&l); err != nil {
		return Layout{}, fmt.Errorf("%s:%w", path, explain[Layout]([]byte(text), err))
	}
	for i := range l.Tabs {
		tab := &l.Tabs[i]
		if len(tab.Panes) == 0 {
			tab.Panes = []LayoutPane{{}}
		}
		if err := tab.check(); err != nil {
			return Layout{}, fmt.Errorf("%s: tab %d: %w", path, i+1, err)
		}
	}
	if n := len(l.Starts()); n > maxLayoutPanes {
		return Layout{}, fmt.Errorf("%s has %d panes; the limit is %d", path, n, maxLayoutPanes)
	}
	return l, nil
}

func (t *LayoutTab) check() error {
	if utf8.RuneCountInString(t.Name) > api.MaxName {
		return fmt.Errorf("its name may have %d characters", api.MaxName)
	}
	for i, p := range t.Panes {
		switch {
		case p.Run != "" && (p.Harness != "" || len(p.Args) > 0):
			return fmt.Errorf("pane %d: write run, or harness and args, but not both", i+1)
		case p.Split != "" && p.Split != api.ToRight && p.Split != api.Below:
			return fmt.Errorf(`pane %d: split is "right" or "below"`, i+1)
		case p.Size < 0 || p.Size > 99:
			return fmt.Errorf("pane %d: size is a percentage from 1 to 99", i+1)
		}
	}
	if t.Layout == "" {
		return nil
	}
	return t.Layout.Check()
}
