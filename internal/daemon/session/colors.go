package session

import (
	"construct/internal/api"
	"construct/term"
)

// SetColors gives every session the colours of the latest client's terminal, for programs that ask.
// They are stored, since agents that resume after a reboot choose their theme before any client is there.
func (f *Fleet) SetColors(host api.HostColors) {
	f.colorsSave.Lock()
	defer f.colorsSave.Unlock()
	colors := parseColors(host)
	var same bool
	if f.locked(func() { same, f.colors = f.colors == colors, colors }); same {
		return
	}
	for _, s := range f.all() {
		if c := s.terminal.Load(); c != nil {
			c.SetColors(colors)
		}
	}
	_ = f.colorsFile.Save(host) // the next client says them again
}

func parseColors(host api.HostColors) term.Colors {
	parse := func(text string) term.Color {
		color, _ := term.ParseColor(text) // one that the host did not report stays the default
		return color
	}
	colors := term.Colors{Fg: parse(host.Fg), Bg: parse(host.Bg)}
	for i, text := range host.Palette {
		colors.Palette[i] = parse(text)
	}
	return colors
}
