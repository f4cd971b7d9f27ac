package task

import (
	"slices"
	"strings"
	"testing"

	"construct/internal/api"
)

func TestAChecklistIsReadAsPeopleWriteIt(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		want []string // a done item starts with "done "
	}{
		"bullets":        {"- [ ] a\n* [x] b\n+ [X] c\n1. [ ] d\n2) [] e\n", []string{"a", "done b", "done c", "d", "e"}},
		"no boxes":       {"Tonight:\n\n- a\n  - more\n- b", []string{"a\n\n- more", "b"}},
		"under a bullet": {"- Parser\n  - [ ] a\n  - [ ] b\n- a remark\n", []string{"a", "b"}},
		"detail":         {"- [ ] a\n\tone\n\n\t  two\nNot part of it.\n", []string{"a\n\none\n\n  two"}},
		"code":           {"```\n- [ ] not\n```\n<!--\n- [ ] nor\n-->\n- [ ] a\n  ```\n  x\n  ```\n", []string{"a\n\n```\nx\n```"}},
		"a stray blank":  {"- [ ] a\n - [ ] b\n", []string{"a", "b"}},
		"an empty box":   {"- [ ] a\n- [ ]\n- [ ]  \n", []string{"a"}},
		"a link":         {"- [ ] a\n- [ ] [x](http://x) b\n", []string{"a", "[x](http://x) b"}},
		"CRLF":           {"- [ ] a  \r\n  more\r\n- [x] b\r\n", []string{"a\n\nmore", "done b"}},
	} {
		items, err := readChecklist(c.text)
		var got []string
		for _, one := range items {
			got = append(got, map[bool]string{true: "done "}[one.done]+one.prompt)
		}
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestAnItemIsKnownAgainByItsFirstLine(t *testing.T) {
	before, _ := readChecklist("- [ ] fix  it\n- [ ] fix it\n")
	after, _ := readChecklist("1. [ ] new\n2. [x] fix it\n   with detail\n3. [ ] fix it\n")
	if before[0].identity == before[1].identity || after[1].identity != before[0].identity || after[2].identity != before[1].identity {
		t.Errorf("got %+v and %+v", before, after)
	}
}

func TestAChecklistOverTheLimitIsRefused(t *testing.T) {
	if _, err := readChecklist(strings.Repeat("- [ ] a\n", api.MaxChecklist/8+1)); api.CodeOf(err) != api.TooLarge {
		t.Errorf("got %v", err)
	}
}

func TestWorkThatAnImportLeavesOutIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"- [ ] a\n-[ ] tight\n":              "line 2 is in no task: -[ ] tight",
		"[ ] bare\n\n- [ ] a\n":              "line 1 is in no task: [ ] bare",
		"- [ ] a\n- [ ]\u00a0pasted\n":       "line 2 is in no task: [ ] pasted",
		"- [ ] a\n\n> - [ ] quoted\n":        "line 3 is in no task: [ ] quoted",
		"- [x] a\n  - [ ] under\n":           "line 2 is in no task: [ ] under",
		"- [ ] a that\r\ngoes on\r\n- [ ] b": "line 2 is in no task: goes on",

		"# Plan\nText.\n\n- [ ] a\n  more\n\n  - [ ] step\n- [ ]\n- [x] b\nwrapped\n- a remark\n\n[](link)\n```\n- [ ] code\n```\n": "",
	} {
		items, err := readChecklist(text)
		got := leftOut(text, items)
		if err != nil || want == "" && len(got) > 0 || want != "" && (len(got) != 2 || got[0] != want) {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}
