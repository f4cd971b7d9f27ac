package screen

import (
	"image/color"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"construct/term"
)

// Numbers of colours.
const (
	monochrome  = 0
	basicColors = 16
	manyColors  = 256
	trueColors  = 1 << 24
)

// host is what the terminal can show.
type host struct {
	colors int
	// plain marks a terminal known to garble links, underline styles or queries, rather than ignore them.
	plain bool
}

func detect(getenv func(string) string) host {
	name := getenv("TERM")
	is := func(prefixes ...string) bool {
		for _, prefix := range prefixes {
			if strings.HasPrefix(name, prefix) {
				return true
			}
		}
		return false
	}
	h := host{
		colors: basicColors,
		plain:  is("linux", "vt", "dumb") || getenv("STY") != "" || getenv("TERM_PROGRAM") == "Apple_Terminal",
	}
	switch depth := getenv("COLORTERM"); {
	case is("vt", "dumb"):
		h.colors = monochrome
	case depth == "truecolor" || depth == "24bit" || strings.HasSuffix(name, "-direct"),
		// tmux fits colours to its own host.
		is("tmux", "xterm-kitty", "xterm-ghostty", "alacritty", "foot", "wezterm"):
		h.colors = trueColors
	case strings.Contains(name, "256color"):
		h.colors = manyColors
	}
	return h
}

// fit returns the nearest style that the terminal can show.
func (h host) fit(s term.Style) term.Style {
	if h.plain {
		s.Link = ""
	}
	if h.plain || h.colors == basicColors {
		s.Underline, s.UnderlineColor = min(s.Underline, term.SingleUnderline), 0
	}
	s.Fg, s.Bg, s.UnderlineColor = h.fitColor(s.Fg), h.fitColor(s.Bg), h.fitColor(s.UnderlineColor)
	return s
}

func (h host) fitColor(c term.Color) term.Color {
	switch {
	case h.colors == monochrome:
		return 0
	case h.colors == trueColors || c == 0:
		return c
	}
	n, _ := c.Index()
	if r, g, b, ok := c.Channels(); ok {
		n = uint8(ansi.Convert256(color.RGBA{r, g, b, 0xff}))
	}
	if h.colors == basicColors {
		n = uint8(ansi.Convert16(ansi.IndexedColor(n)))
	}
	return term.Indexed(n)
}
