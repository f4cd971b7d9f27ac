package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"construct/internal/sys/paths"
	"construct/term"
)

const sample = `default_harness = "café"

[theme]
accent = "#0a0b0c"
attention = "bright-red"

[history]
lines = 100
size = "2 MiB"

[harness."café"]
command = "prog 'two words'"
args = ["-v"]
read_only = true
`

func load(t *testing.T, text string) (*Config, error) {
	t.Helper()
	d := paths.Under(filepath.Join(t.TempDir(), "mes données"))
	if err := os.MkdirAll(d.Config, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(d.ConfigFile(), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(d)
}

func TestEveryWayOfSavingGivesTheSameConfig(t *testing.T) {
	want := Default()
	want.DefaultHarness = "café"
	want.Theme = Theme{Accent: Color{term.RGB(10, 11, 12)}, Attention: Color{term.Indexed(9)}}
	want.History = History{Lines: 100, Size: 2 << 20, Disk: true}
	own := Harness{Command: Words{"prog", "two words"}, Args: Words{"-v"}}
	own.ReadOnly = true
	want.Harness = map[string]Harness{"café": own}

	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean":            sample,
		"BOM":              "\ufeff" + sample,
		"CRLF":             strings.ReplaceAll(sample, "\n", "\r\n"),
		"UTF-16":           utf16,
		"odd spacing":      strings.ReplaceAll(strings.ReplaceAll(sample, " = ", "\t=  "), "\n", "  \n\t"),
		"no final newline": strings.TrimSpace(sample),
	} {
		if got, err := load(t, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	if _, err := load(t, "\n# caf\xe9"); err == nil || !strings.Contains(err.Error(), "line 2 of config.toml is not UTF-8") {
		t.Errorf("Latin-1: got %v", err)
	}
}

func TestAMistakeGetsItsLineAndARemedy(t *testing.T) {
	for text, want := range map[string]string{
		"\nprefx = \"C-a\"":                   "2: there is no setting prefx; here you can set agents, ",
		"[history]\nline = 3":                 "2: there is no setting history.line; here you can set disk, lines, size",
		"[history]\nlines = \"many\"":         "2: history.lines: write a whole number",
		"[history]\n\nlines = -1":             "3: history.lines: write 0 or more",
		"[history]\nsize = \"big\" # comment": `2: history.size: write a size such as "32MiB"`,
		"[theme]\naccent = \"teal\"":          `2: theme.accent: write "#rrggbb"`,
		"\n\nprefix = C-a":                    "3: ",
		"default_harness = \"nope\"":          `1: default_harness: there is no harness "nope"`,
		"\n[harness.mine]\nargs = []":         "2: harness.mine: no such harness is built in",
		"[harness.mine]\ncommand = [1]":       "2: harness.mine.command: write a string, or an array",
		"[hosts.\"a:b\"]\nssh = \"x\"":        "1: hosts.a:b: use only letters",
		"\nprefix =\u00a0\"C-a\"":             "2: the line has a no-break space or a curly quote",
		"prefix = “C-a”":                      "1: the line has a no-break space or a curly quote",
		"[hosts.\"हिंदी\"]":                   `1: hosts.हिंदी: add ssh`,
		"[hosts.box]":                         `1: hosts.box: add ssh = "destination"`,
	} {
		if _, err := parse([]byte(text), ""); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s…", text, err, want)
		}
	}
}
