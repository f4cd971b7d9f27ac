package canvas

import (
	"image"
	"slices"

	"construct/term"
	"construct/ui/text"
)

// Action is what a click does. Click runs first; then the app runs the command or presses the key.
type Action struct {
	Click   func()
	Command string // a name in the command table
	Key     string // the name of a key for whatever has the focus
}

func (a Action) isSet() bool { return a.Click != nil || a.Command != "" || a.Key != "" }

// Item is a piece of a bar.
type Item struct {
	Line term.Line
	Drop int // when the bar is too short, the items with the highest go first
	Action
	Tip func(width int) []term.Row // shown while the pointer is over it
}

// ItemGap is the space between two items.
const ItemGap = 2

// ItemsWidth returns the width of a bar of items.
func ItemsWidth(items []Item) (width int) {
	for _, it := range items {
		width += term.LineWidth(it.Line) + ItemGap
	}
	return max(0, width-ItemGap)
}

// FitItems drops empty items, and then others until the rest fit.
func FitItems(items []Item, width int) []Item {
	items = slices.DeleteFunc(items, func(it Item) bool { return len(it.Line) == 0 })
	for len(items) > 1 && ItemsWidth(items) > width {
		worst := 0
		for i, it := range items {
			if it.Drop >= items[worst].Drop {
				worst = i
			}
		}
		items = slices.Delete(items, worst, worst+1)
	}
	return items
}

// Bar joins items into a line that is to be drawn in area, and makes them answer the mouse.
func (c *Canvas) Bar(area image.Rectangle, items []Item) (line term.Line) {
	for _, it := range items {
		line = text.Join(text.Gap(ItemGap), line, it.Line)
		end := area.Min.X + term.LineWidth(line)
		cells := image.Rect(end-term.LineWidth(it.Line), area.Min.Y, end, area.Min.Y+1)
		c.AddHotspot(cells.Intersect(area), Hotspot{Action: it.Action, Tip: it.Tip})
	}
	return line
}

// Button returns an item that runs a command when clicked.
func Button(line term.Line, command string, drop int) Item {
	return Item{Line: line, Drop: drop, Action: Action{Command: command}}
}

// KeyHint shows a key that is not a command's, and presses it when clicked.
func KeyHint(key, label string, drop int) Item {
	return Item{Line: text.KeyLabel(key, label), Drop: drop, Action: Action{Key: key}}
}
