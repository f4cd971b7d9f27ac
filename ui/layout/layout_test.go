package layout

import (
	"encoding/json"
	"flag"
	"fmt"
	"image"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"construct/internal/api"
	"construct/internal/api/tabtree"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // a flag on the command line still wins
	m.Run()
}

// anyTabs returns what some run of a user's commands leaves.
func anyTabs(t *rapid.T) *tabtree.Tabs {
	tabs := &tabtree.Tabs{}
	open(tabs, "0", api.Here)
	for range rapid.IntRange(0, 30).Draw(t, "commands") {
		session := fmt.Sprint(rapid.IntRange(0, 9).Draw(t, "session"))
		switch rapid.IntRange(0, 7).Draw(t, "command") {
		case 0:
			tabs.Keep(func(s string) bool { return s != session || s == "0" && len(tabs.Tabs) == 1 })
			if tabs.Tab() == nil {
				open(tabs, "0", api.Here)
			}
		case 1:
			tabs.Swap(api.SwapRequest{Session: session, With: tabs.Focused()})
		case 2:
			Arrange(tabs.Tab().Root, image.Rect(0, 0, 120, 40)).Resize(
				tabs.Focused(),
				anyDirection(t),
				rapid.IntRange(1, 90).Draw(t, "cells"),
			)
		default:
			open(
				tabs,
				session,
				rapid.SampledFrom(
					[]api.Place{api.Here, api.ToRight, api.ToRight, api.Below, api.Below, api.Below, api.NewTab}).Draw(
					t,
					"place",
				),
			)
			if tabs.Focused() != session {
				t.Fatalf("opened %s, but %s has focus", session, tabs.Focused())
			}
		}
	}
	return tabs
}

func anyDirection(t *rapid.T) Direction {
	return rapid.SampledFrom([]Direction{Left, Right, Up, Down}).Draw(t, "direction")
}

func TestEverySessionHasOnePaneAndEveryTabAFocus(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var all []string
		for _, tab := range anyTabs(t).Tabs {
			if !slices.Contains(tabtree.Sessions(tab.Root), tab.Focus) {
				t.Fatalf("focus %q is not among %v", tab.Focus, tabtree.Sessions(tab.Root))
			}
			all = append(all, tabtree.Sessions(tab.Root)...)
		}
		if slices.Sort(all); len(slices.Compact(slices.Clone(all))) != len(all) {
			t.Fatalf("a session has two panes: %v", all)
		}
	})
}

func TestPanesAndDividersTileAnyArea(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		root := anyTabs(t).Tab().Root
		area := image.Rect(3, 2, 3+rapid.IntRange(1, 90).Draw(t, "cols"), 2+rapid.IntRange(1, 40).Draw(t, "rows"))
		roomy := area.Dx() >= least(root, false) && area.Dy() >= least(root, true)
		plan := Arrange(root, area)
		var parts []image.Rectangle
		for _, pane := range plan.Panes {
			if parts = append(parts, pane.Area); roomy && (pane.Area.Dx() < MinCols || pane.Area.Dy() < MinRows) {
				t.Fatalf("%s has only %v of %v", pane.Session, pane.Area, area)
			}
		}
		for _, d := range plan.Dividers {
			if !d.Stacked {
				parts = append(parts, d.Area)
			}
		}
		cells := 0
		for i, part := range parts {
			if cells += part.Dx() * part.Dy(); !part.In(area) || slices.ContainsFunc(parts[:i], part.Overlaps) {
				t.Fatalf("%v leaves %v or overlaps one of %v", part, area, parts[:i])
			}
		}
		if cells != area.Dx()*area.Dy() {
			t.Fatalf("%v do not fill %v", parts, area)
		}
	})
}

func TestADividerFollowsThePointerAndComesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		root, area := anyTabs(t).Tab().Root, image.Rect(5, 1, 205, 61)
		before := Arrange(root, area)
		if len(before.Dividers) == 0 {
			return
		}
		i := rapid.IntRange(0, len(before.Dividers)-1).Draw(t, "divider")
		d := before.Dividers[i]
		point := image.Pt(rapid.IntRange(0, 210).Draw(t, "x"), rapid.IntRange(0, 70).Draw(t, "y"))
		d.MoveTo(point)
		at, _ := extent(Arrange(root, area).Dividers[i].Area, d.Stacked)
		want, _ := extent(image.Rectangle{Min: point}, d.Stacked)
		got := sizes(d.split, d.whole)
		stopped := got[d.index] == least(d.split.Children[d.index], d.Stacked) ||
			got[d.index+1] == least(d.split.Children[d.index+1], d.Stacked)
		if at != want && !stopped {
			t.Fatalf("the divider is at %d, not %d, with room to go on", at, want)
		}
		if d.MoveTo(d.Area.Min); !reflect.DeepEqual(Arrange(root, area).Panes, before.Panes) {
			t.Fatalf("moved back to %v, not %v", Arrange(root, area).Panes, before.Panes)
		}
	})
}

// threePanes has a on the left, and b above c on the right.
func threePanes() *tabtree.Tabs {
	tabs := &tabtree.Tabs{}
	open(tabs, "a", api.Here)
	open(tabs, "b", api.ToRight)
	open(tabs, "c", api.Below)
	return tabs
}

func TestNeighbours(t *testing.T) {
	plan := Arrange(threePanes().Visible(), image.Rect(0, 0, 81, 24))
	for _, c := range []struct {
		from            string
		d               Direction
		preferred, want string
	}{
		{"a", Right, "", "b"}, {"a", Right, "c", "c"}, {"c", Left, "b", "a"}, {"c", Up, "a", "b"},
		{"c", Down, "", "b"}, {"b", Right, "", "a"}, {"a", Left, "c", "c"}, {"a", Up, "", "a"},
	} {
		if got := plan.Neighbour(c.from, c.d, c.preferred); got != c.want {
			t.Errorf("from %s going %v: %s, want %s", c.from, c.d, got, c.want)
		}
	}
}

func TestResizeMovesTheNearestDivider(t *testing.T) {
	tabs, area := threePanes(), image.Rect(0, 0, 81, 24)
	Arrange(tabs.Visible(), area).Resize("c", Left, 5)
	Arrange(tabs.Visible(), area).Resize("b", Down, 2)
	want := []Pane{{"a", image.Rect(0, 0, 35, 24)}, {"b", image.Rect(36, 0, 81, 14)}, {"c", image.Rect(36, 14, 81, 24)}}
	if got := Arrange(tabs.Visible(), area).Panes; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestClosingAPaneFocusesTheOneBefore(t *testing.T) {
	tabs := threePanes()
	tabs.Tab().Zoomed = true
	tabs.Keep(func(s string) bool { return s != "c" })
	if tab := tabs.Tab(); tab.Focus != "b" || tab.Zoomed {
		t.Errorf("got %+v", tab)
	}
}

func TestAdoptKeepsThisClientsFocus(t *testing.T) {
	own := threePanes()
	own.Focus("a")
	other := own.Copy()
	open(&other, "d", api.ToRight)
	open(&other, "e", api.NewTab)
	own.Adopt(other.Layout)
	if own.Focused() != "a" || own.Index("d") != 0 || own.Index("e") != 1 {
		t.Errorf("got %+v", own.Layout)
	}
}

func TestADamagedLayoutIsRepaired(t *testing.T) {
	var stored api.Layout
	err := json.Unmarshal([]byte(`{"current": 9, "tabs": [{"root": null}, {"focus": "gone", "root": {"children": [
		null, {"session": "a", "weight": -1}, {"session": "a"}, {}, {"children": [{"session": "b", "weight": 1e308}]}]}}]}`), &stored)
	if err != nil {
		t.Fatal(err)
	}
	var tabs tabtree.Tabs
	tabs.Adopt(stored)
	want := []Pane{{"a", image.Rect(0, 0, 40, 24)}, {"b", image.Rect(41, 0, 81, 24)}}
	if got := Arrange(tabs.Visible(), image.Rect(0, 0, 81, 24)).Panes; !slices.Equal(got, want) || tabs.Focused() != "b" {
		t.Errorf("got %v with focus on %q, want %v", got, tabs.Focused(), want)
	}
}

func open(tabs *tabtree.Tabs, session string, place api.Place) {
	tabs.Open(api.OpenPaneRequest{Session: session, Place: place, From: tabs.Focused()})
}

func TestTheRequestForAMovedDividerGivesTheDaemonTheSameSizes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		own, area := anyTabs(t), image.Rect(0, 0, 120, 40)
		shared := own.Copy()
		if d, ok := Arrange(own.Tab().Root, area).Resize(own.Focused(), anyDirection(t), 3); ok {
			shared.Resize(d.Shares())
		}
		if got, want := Arrange(shared.Tab().Root, area), Arrange(
			own.Tab().Root,
			area,
		); !slices.Equal(got.Panes, want.Panes) {
			t.Fatalf("got %v, want %v", got.Panes, want.Panes)
		}
	})
}
