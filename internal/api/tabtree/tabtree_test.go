package tabtree

import (
	"fmt"
	"strings"
	"testing"

	"construct/internal/api"
)

// shape writes a tree with each child's share in percent: side by side apart by |, and stacked by /.
func shape(n *api.Node) string {
	if len(n.Children) == 0 {
		return n.Session
	}
	var sum float64
	for _, child := range n.Children {
		sum += weightOf(child)
	}
	var parts []string
	for _, child := range n.Children {
		parts = append(parts, fmt.Sprintf("%s%.0f", shape(child), 100*weightOf(child)/sum))
	}
	return "(" + strings.Join(parts, map[bool]string{false: "|", true: "/"}[n.Stacked]) + ")"
}

// stack makes a tab of the first session, and splits each pane below for the next.
func stack(sessions string) *Tabs {
	t := &Tabs{}
	for session := range strings.FieldsSeq(sessions) {
		t.Open(api.OpenPaneRequest{Session: session, Place: api.Below, From: t.Focused()})
	}
	return t
}

func TestAClosedPanesSpaceGoesBackWhereItCameFrom(t *testing.T) {
	for _, c := range []struct{ split, closed, want string }{
		{"b", "c", "(a50/b50)"}, {"b", "b", "(a50/c50)"}, {"a", "c", "(a50/b50)"}, {"a", "a", "(c50/b50)"},
	} {
		tabs := stack("a b")
		tabs.Open(api.OpenPaneRequest{Session: "c", Place: api.Below, From: c.split})
		tabs.Close(api.PaneRequest{Session: c.closed})
		if got := shape(tabs.Tab().Root); got != c.want {
			t.Errorf("splitting %s and closing %s leaves %s, want %s", c.split, c.closed, got, c.want)
		}
	}
}

func TestArrangeAndRotate(t *testing.T) {
	tabs := stack("a b c d e")
	for how, want := range map[api.Arrangement]string{
		api.EvenHorizontal: "(a20|b20|c20|d20|e20)", api.EvenVertical: "(a20/b20/c20/d20/e20)",
		api.MainHorizontal: "(a60/(b25|c25|d25|e25)40)", api.MainVertical: "(a60|(b25/c25/d25/e25)40)",
		api.Tiled: "((a50|b50)33/(c50|d50)33/e33)",
	} {
		tabs.Arrange(api.ArrangeRequest{Session: "c", Arrangement: how})
		if got := shape(tabs.Tab().Root); got != want {
			t.Errorf("%s is %s, want %s", how, got, want)
		}
	}
	tabs = stack("a b c")
	tabs.Rotate(api.RotateRequest{Session: "a"})
	if got := shape(tabs.Tab().Root); got != "(b50/c25/a25)" || tabs.Focused() != "a" {
		t.Errorf("rotating gives %s, with the focus on %s", got, tabs.Focused())
	}
}

func TestEachProjectHasItsOwnTabs(t *testing.T) {
	tabs := &Tabs{}
	for _, tab := range [][2]string{{"a", "/shop"}, {"x", "/api"}, {"b", "/shop"}, {"y", "/api"}, {"c", "/shop"}} {
		tabs.Open(api.OpenPaneRequest{Session: tab[0], Place: api.NewTab, Project: tab[1]})
	}
	expect := func(want string) {
		t.Helper()
		var got string
		for _, project := range []string{"/shop", "/api"} {
			for _, i := range tabs.Of(project) {
				got += tabs.Tabs[i].Focus
			}
			got += " "
		}
		if got += tabs.Project + ":" + tabs.Focused(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	tabs.MoveTab(api.MoveTabRequest{Session: "c", Number: 2})
	expect("acb xy /shop:c")
	tabs.SwapTabs(api.SwapRequest{Session: "a", With: "b"})
	tabs.SwapTabs(api.SwapRequest{Session: "a", With: "x"}) // of another project
	expect("bca xy /shop:c")
	tabs.SetFocus(api.FocusRequest{Session: "y"})
	tabs.SetFocus(api.FocusRequest{Session: "a"})
	tabs.ShowProject("/api")
	expect("bca xy /api:y")
	tabs.MoveTab(api.MoveTabRequest{Session: "x", Project: "/shop", Number: 1})
	tabs.CloseTab(api.PaneRequest{Session: "y"})
	expect("xbca  /api:")
}
