package dialog

import (
	"slices"
	"testing"
)

func TestRank(t *testing.T) {
	choices := []Choice{
		{Name: "opencode"}, {Name: "claude", About: "Claude Code"}, {Name: "fix code paths"}, {Name: "codex"},
		{Name: "cold desk"}, {Name: "Éclair"},
		{Name: "below", Aliases: []string{"splitw"}}, {Name: "right", Aliases: []string{"splitw -h"}},
		{Name: "next-tab", Aliases: []string{"next"}}, {Name: "next-pane"},
	}
	for query, want := range map[string][]string{
		"code": {"codex", "fix code paths", "opencode", "claude", "cold desk"}, "paths  FIX": {"fix code paths"},
		"écr": {"Éclair"}, "xc z": nil, "splitw": {"below", "right"}, "splitw -h -c /tmp": {"right", "below"},
		"next pa": {"next-pane", "next-tab"},
	} {
		var got []string
		for _, c := range rank(choices, query) {
			got = append(got, c.Name)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q gives %q, want %q", query, got, want)
		}
	}
}
