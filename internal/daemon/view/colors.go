package view

import (
	"path/filepath"

	"construct/internal/api"
	"construct/internal/store"
	"construct/term"
)

const colorsVersion = 1

// loadColors restores the last client's colours: agents that resume after a reboot choose their theme before any
// client is attached.
func (s *Service) loadColors() {
	file := store.Open(filepath.Join(s.Dirs.State, "colors.json"), colorsVersion)
	_, problem := file.Restore(&s.colors)
	s.Problems.Add(problem)
	s.SetColors(parseColors(s.colors))
	s.colorsWriter = store.NewWriter(func() error {
		s.colorsMu.Lock()
		colors := s.colors
		s.colorsMu.Unlock()
		s.SetColors(parseColors(colors))
		return file.Save(colors)
	}, func(error) {}) // the next client says them again
}

// UseColors gives every session the colours of a client's terminal, for programs that ask.
func (s *Service) UseColors(host api.HostColors) {
	s.colorsMu.Lock()
	if s.colors != host {
		s.colors = host
		s.colorsWriter.Changed()
	}
	s.colorsMu.Unlock()
	_ = s.colorsWriter.Flush()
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
