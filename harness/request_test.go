package harness

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestADiffIsAgainstTheFileAsItIs(t *testing.T) {
	for name, c := range map[string]struct{ file, input, want string }{
		"a new file":     {"", `{"content":"x\n"}`, "@@ -0,0 +1 @@\n+x\n"},
		"an overwrite":   {"two\nthree\n", `{"content":"x\n"}`, "@@ -1,2 +1 @@\n-two\n-three\n+x\n"},
		"emptying":       {"two\n", `{"content":""}`, "-two\n"},
		"an append":      {"two\n", `{"content":"x\n","mode":"append"}`, " two\n+x\n"},
		"part of a line": {"a\nrm -i b\n", `{"old_string":" -i","new_string":""}`, " a\n-rm -i b\n+rm b\n"},
		"every place":    {"a\nb\na\n", `{"oldString":"a","newString":"c","replaceAll":true}`, "-a\n+c\n b\n-a\n+c\n"},
		"no old text":    {"a\n", `{"old_string":"","new_string":"b\n"}`, "-a\n+b\n"},
		"CRLF":           {"a\r\nb\r\n", `{"old_string":"a\nb","new_string":"a\nc"}`, " a\r\n-b\r\n+c\r\n"},
		"a loose match":  {"“a”\n", `{"old_string":"\"a\"","new_string":"b"}`, "was not found in ~/f as written"},
		"a binary file":  {"\x00\x01", `{"content":"x\n"}`, "This replaces all that"},
	} {
		home := t.TempDir()
		path, in := filepath.Join(home, "f"), FileInput{Path: "~/f"}
		err := json.Unmarshal([]byte(c.input), &in)
		if c.file != "" {
			err = errors.Join(err, os.WriteFile(path, []byte(c.file), 0o600))
		}
		if err != nil {
			t.Fatal(err)
		}
		r, _ := NewRequest("tool", nil).Editing(Spec{Cwd: "/elsewhere", Env: []string{"HOME=" + home}}, in)
		if r.Kind != EditRequest || !slices.Equal(r.Paths, []string{path}) || !strings.Contains(r.Detail, c.want) {
			t.Errorf("%s: want %q in %+v", name, c.want, r)
		}
	}
}
