package tmuxconf

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"construct/internal/config"
	"construct/keymap"
)

const alreadySet = "config.toml sets this already"

// Merge returns the text of a config with the imported settings added, and those settings alone. What the config sets
// already stays, and the line that it overrules is added to Skipped. An error starts with a line of the config.
func (m *Import) Merge(existing string) (merged, added string, err error) {
	c, err := parseConfig(existing)
	if err != nil {
		return "", "", err
	}
	tables := map[string]string{} // the new lines of each; those before any table are under ""
	m.addSettings(c, existing, tables)
	m.addKeys(c, tables)
	slices.SortStableFunc(m.Skipped, func(a, b Skipped) int {
		return cmp.Or(slices.Index(m.files, a.File)-slices.Index(m.files, b.File), a.Line-b.Line)
	})

	merged = existing
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		merged, added = insert(merged, name, tables[name]), insert(added, name, tables[name])
	}
	if _, err = parseConfig(merged); err != nil {
		return "", "", fmt.Errorf("%w; add these lines yourself: %s", err, added)
	}
	return merged, added, nil
}

func parseConfig(text string) (*config.Config, error) {
	c, err := config.Parse([]byte(text))
	if err != nil {
		return nil, err
	}
	return c, c.KeyMistake
}

// insert adds lines at the start of a table, which it adds if need be.
func insert(text, table, lines string) string {
	if table == "" {
		return lines + text
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	header := regexp.MustCompile(`(?m)^[ \t]*\[[ \t]*` + regexp.QuoteMeta(table) + `[ \t]*\].*\n`)
	if at := header.FindStringIndex(text); at != nil {
		return text[:at[1]] + lines + text[at[1]:]
	}
	return strings.TrimPrefix(text+"\n", "\n") + "[" + table + "]\n" + lines
}

// quote writes a string, a number or a boolean. JSON's forms of these are valid TOML.
func quote(value any) string {
	var text strings.Builder
	e := json.NewEncoder(&text)
	e.SetEscapeHTML(false)
	_ = e.Encode(value) // these always encode
	return strings.ReplaceAll(strings.TrimSpace(text.String()), "\x7f", `\u007f`)
}

// addSettings also puts the prefix and the copy keys in c, since the bindings depend on them.
func (m *Import) addSettings(c *config.Config, existing string, tables map[string]string) {
	var set struct {
		Prefix   *string `toml:"prefix"`
		CopyKeys *string `toml:"copy_keys"`
		Mouse    *bool   `toml:"mouse"`
		History  struct{ Lines *int }
	}
	_ = toml.Unmarshal([]byte(existing), &set) // it has been parsed
	isSet := map[string]bool{
		"prefix": set.Prefix != nil, "copy_keys": set.CopyKeys != nil, "mouse": set.Mouse != nil, "history.lines": set.History.Lines != nil,
	}
	for _, name := range slices.Sorted(maps.Keys(m.settings)) {
		s := m.settings[name]
		if isSet[name] {
			m.skip(s.from, alreadySet)
			continue
		}
		table, key, nested := strings.Cut(name, ".")
		if !nested {
			table, key = "", name
		}
		tables[table] += key + " = " + quote(s.value) + "\n"
		if text, _ := s.value.(string); name == "prefix" {
			c.Prefix = text
		} else if name == "copy_keys" {
			c.CopyKeys = text
		}
	}
}

func (m *Import) addKeys(c *config.Config, tables map[string]string) {
	c.Keys, c.Commands = maps.Collect(maps.All(c.Keys)), maps.Collect(maps.All(c.Commands))
	type added struct {
		line, replaced string
		table          keymap.Table
	}
	var keys []added
	for _, b := range m.keys {
		now, _ := c.Bindings() // only valid keys are added
		table, chord := keymap.Anywhere, keymap.Chord{b.key}
		switch b.table {
		case "prefix":
			chord = keymap.Chord{now.Prefix, b.key}
		case "copy-mode", "copy-mode-vi":
			table = keymap.InCopyMode
		}
		bound, _ := now.Lookup(table, chord)
		switch {
		case table == keymap.InCopyMode && now.Emacs != (b.table == "copy-mode"):
			m.skip(b.from, "it is for the other set of copy keys")
			continue
		case b.shell.Run == "" && cmp.Or(bound, "none") == b.name:
			continue // it is so already
		case c.Keys[b.chord] != "":
			m.skip(b.from, alreadySet)
			continue
		case b.shell.Run != "":
			b.name = freeName(c, b.shell.Run)
			c.Commands[b.name] = b.shell
		}
		c.Keys[b.chord] = b.name
		if _, err := c.Bindings(); err != nil {
			delete(c.Keys, b.chord)
			m.skip(b.from, err.Error())
			continue
		}
		keys = append(keys, added{quote(b.chord) + " = " + quote(b.name), bound, table})
		if b.shell.Run != "" {
			tables["commands."+b.name] = fmt.Sprintf("run = %s\nin = %s\n", quote(b.shell.Run), quote(b.shell.In))
		}
		if b.shell.Wait {
			tables["commands."+b.name] += "wait = true\n"
		}
	}
	final, _ := c.Bindings()
	for _, key := range keys {
		if key.replaced != "" && len(final.Chords(key.table, key.replaced)) == 0 {
			key.line += " # leaves " + key.replaced + " without a key"
		}
		tables["keys"] += key.line + "\n"
	}
}

// freeName names a shell command after its program.
func freeName(c *config.Config, run string) string {
	stem := regexp.MustCompile(`[^A-Za-z0-9_-]+`).ReplaceAllString(filepath.Base(strings.Fields(run)[0]), "-")
	stem = cmp.Or(strings.Trim(stem, "-"), "command")
	name := stem
	for n := 2; keymap.IsCommand(name) || c.Commands[name].Run != ""; n++ {
		name = fmt.Sprint(stem, "-", n)
	}
	return name
}
