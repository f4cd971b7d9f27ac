package tmuxconf

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/kballard/go-shellquote"

	"construct/internal/api"
	"construct/internal/config"
	"construct/internal/sys/paths"
	"construct/internal/sys/textfile"
	"construct/keymap"
	"construct/term"
)

const (
	maxSize  = 1 << 20
	maxFiles = 100 // with those that it sources
)

// Import is what a tmux configuration gives.
type Import struct {
	Skipped []Skipped

	settings map[string]setting // by their names in config.toml, with a table's before a dot
	keys     []binding
	getenv   func(string) string
	files    []string // that have been read
}

// Skipped is a line that was not carried over.
type Skipped struct {
	File      string
	Line      int
	Text, Why string
}

func (s Skipped) String() string {
	return fmt.Sprintf("%s:%d: %s (%s)", paths.Tilde(s.File), s.Line, term.Truncate(s.Text, 100), s.Why)
}

type setting struct {
	value any
	from  Skipped
}

// binding is a named command, or else a shell command.
type binding struct {
	name  string
	shell config.Command

	from  Skipped
	table string // tmux's
	key   keymap.Key
	chord string // as config.toml has it
}

var (
	errNoEqual   = errors.New("construct has no equal")
	errCondition = errors.New("it depends on a condition")
)

// Read reads a file or, if none is named, the user's tmux.conf.
func Read(file string, getenv func(string) string) (*Import, error) {
	m := &Import{settings: map[string]setting{}, getenv: getenv}
	if file != "" {
		return m, m.read(file)
	}
	home := getenv("HOME")
	usual := []string{
		filepath.Join(home, ".tmux.conf"), filepath.Join(cmp.Or(getenv("XDG_CONFIG_HOME"), home+"/.config"), "tmux", "tmux.conf"),
	}
	for _, file := range usual {
		if err := m.read(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	if len(m.files) == 0 {
		return nil, api.Errorf(api.NotFound, "neither %s exists; name the file", strings.Join(usual, " nor "))
	}
	return m, nil
}

func (m *Import) read(file string) error {
	if slices.Contains(m.files, file) {
		return nil
	}
	if len(m.files) == maxFiles {
		return fmt.Errorf("more than %d files are sourced", maxFiles)
	}
	text, err := textfile.Read(file, maxSize)
	if err != nil && (!errors.Is(err, textfile.ErrNotUTF8) || strings.ContainsRune(text, 0)) { // tmux takes a comment in Latin-1
		return err
	}
	m.files = append(m.files, file)
	conditions := 0
	for _, s := range parse(text) {
		from := Skipped{File: file, Line: s.line, Text: s.text}
		switch first := s.words[0].text; {
		case s.open:
			return api.Errorf(api.Invalid, "%s:%d: a quote or a brace is never closed", file, s.line)
		case !utf8.ValidString(s.text):
			m.skip(from, "it is not UTF-8")
		case first == "%if" && s.words[len(s.words)-1].text == "%endif":
			m.skip(from, errCondition.Error())
		case first == "%if":
			conditions++
		case first == "%endif":
			conditions = max(0, conditions-1)
		case strings.HasPrefix(first, "%"):
		case conditions > 0:
			m.skip(from, errCondition.Error())
		default:
			for _, words := range split(s.words, func(w word) bool { return w.separates }) {
				if err := m.take(newCommand(words), from); err != nil {
					m.skip(from, err.Error())
				}
			}
		}
	}
	return nil
}

func (m *Import) skip(line Skipped, why string) {
	line.Why = why
	m.Skipped = append(m.Skipped, line)
}

func (m *Import) take(c command, from Skipped) error {
	switch c.name {
	case "set-option":
		if c.has('u') {
			delete(m.settings, settingNames[c.arg(0)])
			return nil
		}
		return m.setOption(c.arg(0), c.arg(1), from)
	case "bind-key", "unbind-key":
		return m.bind(c, from)
	case "source-file":
		var err error
		for _, pattern := range c.args {
			err = cmp.Or(err, m.source(pattern.text, filepath.Dir(from.File), c.has('q')))
		}
		return err
	case "if-shell":
		return errCondition
	case "set-hook":
		return errors.New("the events differ; see [hooks]")
	}
	return errNoEqual
}

// settingNames maps tmux's options to those of config.toml.
var settingNames = map[string]string{
	"prefix": "prefix", "mode-keys": "copy_keys", "mouse": "mouse", "history-limit": "history.lines",
}

// source reads the files that match a pattern, which may be relative to a folder.
func (m *Import) source(pattern, dir string, mayLack bool) (err error) {
	pattern = paths.Untilde(os.Expand(pattern, m.getenv), m.getenv("HOME"))
	if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(dir, pattern)
	}
	files, _ := filepath.Glob(pattern) // a bad pattern matches nothing
	if len(files) == 0 && !mayLack {
		return errors.New("there is no such file")
	}
	for _, file := range files {
		err = cmp.Or(err, m.read(file))
	}
	return err
}

func (m *Import) setOption(name, value string, from Skipped) error {
	switch name {
	case "prefix":
		if _, err := keymap.Load(keymap.Settings{Prefix: value}); err != nil || value == "" {
			return cmp.Or(err, errNoEqual)
		}
		m.settings[settingNames[name]] = setting{value, from}
	case "mode-keys":
		if value != "vi" && value != "emacs" {
			return errNoEqual
		}
		m.settings[settingNames[name]] = setting{value, from}
	case "mouse":
		m.settings[settingNames[name]] = setting{!slices.Contains([]string{"off", "no", "0"}, strings.ToLower(value)), from}
	case "history-limit":
		lines, err := strconv.Atoi(value)
		if err != nil {
			return errors.New("that is not a number")
		}
		if lines > config.Default().History.Lines {
			m.settings[settingNames[name]] = setting{lines, from}
		}
	case "base-index", "pane-base-index":
		if value != "1" {
			return errors.New("tabs and panes count from 1")
		}
	case "escape-time", "renumber-windows", "focus-events", "set-clipboard", "default-terminal", "terminal-overrides",
		"terminal-features", "extended-keys", "set-titles":
		return errors.New("construct does this unasked")
	case "default-shell", "default-command":
		return errors.New("construct starts $SHELL")
	default:
		if strings.HasPrefix(name, "@") {
			return errors.New("it is a plugin's")
		}
		return errNoEqual
	}
	return nil
}

func (m *Import) bind(c command, from Skipped) error {
	table := cmp.Or(c.options['T'], "prefix")
	if c.has('n') {
		table = "root"
	}
	start, known := map[string]string{"prefix": "prefix ", "root": "", "copy-mode": "copy ", "copy-mode-vi": "copy "}[table]
	key, err := keymap.ParseKey(c.arg(0))
	switch {
	case c.has('a'):
		return errors.New("the built-in keys are unbound one by one")
	case !known:
		return errors.New("construct has no such key table")
	case err != nil:
		return errors.New("that key or mouse event cannot be bound")
	}
	b := binding{name: "none"}
	if c.name == "bind-key" {
		if b, err = translate(c.args[1:], start == "copy "); err != nil {
			return err
		}
	}
	b.from, b.table, b.key, b.chord = from, table, key, start+c.arg(0)
	// A later line for a key replaces an earlier one.
	m.keys = append(slices.DeleteFunc(m.keys, func(old binding) bool { return old.table == table && old.key == key }), b)
	return nil
}

// translate returns what does the same as the commands of a binding.
func translate(words []word, copying bool) (binding, error) {
	commands := split(words, func(w word) bool { return w.escaped || w.separates })
	if len(words) == 1 { // a string or a block of commands
		commands = nil
		for _, s := range parse(words[0].text) {
			commands = append(commands, split(s.words, func(w word) bool { return w.escaped || w.separates })...)
		}
	}
	commands = slices.DeleteFunc(commands, func(c []word) bool { return newCommand(c).name == "display-message" })
	if len(commands) == 0 {
		return binding{}, errNoEqual
	}
	c := newCommand(commands[0])
	// Selecting the window that was just swapped is part of moving it.
	if len(commands) > 2 || len(commands) == 2 && (c.name != "swap-window" || newCommand(commands[1]).name == "swap-window") {
		return binding{}, errors.New("a key runs one command")
	}
	switch {
	case c.name == "if-shell":
		return binding{}, errCondition
	case c.name == "confirm-before" || c.name == "command-prompt" && len(c.args) > 0:
		return translate(c.args, copying) // construct asks by itself
	case c.name == "send-keys" && c.has('X') && copying:
		return copyCommand(c.arg(0))
	case c.name == "select-window" && len(strings.Trim(c.options['t'], ":=")) == 1 && strings.ContainsAny(c.options['t'], "0123456789"):
		return binding{name: strings.Replace("tab-"+strings.Trim(c.options['t'], ":="), "tab-0", "first-tab", 1)}, nil
	case len(c.args) > 0 && slices.Contains([]string{"run-shell", "display-popup", "split-window", "new-window"}, c.name):
		return shellCommand(c)
	case (c.name == "new-session" || c.name == "rename-window") && len(c.args) > 0 && !strings.Contains(c.arg(0), "%"):
		return binding{}, errors.New("a key cannot give the command a name or a folder")
	}
	return equal(c)
}

// equal finds a command in keymap.TmuxEquals, by the option or the argument that decides what it does.
func equal(c command) (binding, error) {
	var forms []string
	for _, option := range slices.Sorted(maps.Keys(c.options)) {
		forms = append(forms, strings.TrimSpace(fmt.Sprintf("%s -%c %s", c.name, option, strings.TrimLeft(c.options[option], ":."))))
	}
	forms = append(forms, c.name+" "+c.arg(0))
	// Without its target, its table or -a for "all the others", the command would do something else.
	others := c.has('a') && (strings.HasPrefix(c.name, "kill-") || c.name == "detach-client")
	marks := c.name == "select-pane" && len(c.options) > 0
	if !c.has('t') && !c.has('T') && !c.has('s') && !others && !marks && c.name != "run-shell" {
		forms = append(forms, c.name)
	}
	for _, form := range forms {
		if name := keymap.TmuxEquals[form]; name != "" {
			if cells, _ := strconv.Atoi(c.arg(0)); cells >= 4 && keymap.IsCommand(name+"-more") {
				name += "-more"
			}
			return binding{name: name}, nil
		}
	}
	return binding{}, errNoEqual
}

func copyCommand(name string) (binding, error) {
	name = strings.TrimSuffix(strings.TrimSuffix(name, "-incremental"), "-no-clear")
	name = cmp.Or(map[string]string{
		"cancel": "leave-copy-mode", "copy-selection-and-cancel": "copy-and-leave", "copy-pipe-and-cancel": "copy-and-leave",
		"copy-pipe": "copy-selection", "search-forward-text": "search-forward", "search-backward-text": "search-backward",
	}[name], name)
	if name == "none" || !keymap.IsCommand(name) {
		return binding{}, errNoEqual
	}
	return binding{name: name}, nil
}

func shellCommand(c command) (binding, error) {
	shell := config.Command{Run: c.arg(0), In: config.InPopup, Wait: c.name == "display-popup" && !c.has('E')}
	if len(c.args) > 1 {
		var words []string
		for _, w := range c.args {
			words = append(words, w.text)
		}
		shell.Run = shellquote.Join(words...)
	}
	switch {
	case strings.Contains(shell.Run, "#{") || strings.Contains(shell.Run, "%%") || strings.Contains(shell.Run, "tmux") || c.has('C'):
		return binding{}, errors.New("its shell command needs tmux")
	case c.name == "run-shell":
		shell.In = config.InBackground
	case c.name == "new-window":
		shell.In = string(api.NewTab)
	case c.name == "split-window" && c.has('h'):
		shell.In = string(api.ToRight)
	case c.name == "split-window":
		shell.In = string(api.Below)
	}
	if strings.TrimSpace(shell.Run) == "" {
		return binding{}, errNoEqual
	}
	return binding{shell: shell}, nil
}
