package text

import (
	"cmp"
	"os"
	"slices"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/config"
	"construct/term"
	"construct/widgets"
)

// The styles that need no colour.
var (
	Plain  = term.Style{}
	Strong = term.Style{Attr: term.Bold}
	Muted  = term.Style{Attr: term.Dim}
)

// Theme is the few colours that construct adds to the terminal's own.
type Theme struct {
	Accent, Attention, Success, Failure, Border term.Style
	Diff                                        DiffColours
	shade                                       term.Style // lies behind the status line and a selected row
}

// NewTheme picks colours that suit the host terminal's background, unless the user has set them.
func NewTheme(user config.Theme, host term.Colors) Theme {
	if os.Getenv("NO_COLOR") != "" {
		return Theme{Accent: Strong, Attention: Strong, Border: Muted, Diff: plainDiff(), shade: term.Style{Attr: term.Reverse}}
	}
	const red, green, yellow, blue, cyan, darkGrey, lightGrey = 1, 2, 3, 4, 6, 237, 252
	accent, attention := term.Indexed(cyan), term.Indexed(yellow)
	// A dark bar with light text reads on any background.
	shade := term.Style{Fg: term.Indexed(lightGrey), Bg: term.Indexed(darkGrey)}
	r, g, b, known := host.Bg.Channels()
	light := known && 299*int(r)+587*int(g)+114*int(b) > 140_000
	if known {
		shade = term.Style{Bg: term.RGB(r+(255-r)/9, g+(255-g)/9, b+(255-b)/9)}
		if light {
			accent, attention = term.Indexed(blue), term.Indexed(widgets.Attention)
			shade.Bg = term.RGB(r-r/12, g-g/12, b-b/12)
		}
	}
	t := Theme{
		Accent:    term.Style{Fg: cmp.Or(user.Accent.Color, accent)},
		Attention: term.Style{Fg: cmp.Or(user.Attention.Color, attention)},
		Success:   term.Style{Fg: cmp.Or(user.Success.Color, term.Indexed(green))},
		Failure:   term.Style{Fg: cmp.Or(user.Failure.Color, term.Indexed(red))},
		Border:    Muted,
		Diff:      diffColours(host.Bg, light),
		shade:     shade,
	}
	if user.Border.Color != 0 {
		t.Border = term.Style{Fg: user.Border.Color}
	}
	return t
}

// Bold returns a style in bold.
func Bold(s term.Style) term.Style {
	s.Attr = s.Attr&^term.Dim | term.Bold
	return s
}

// Reversed returns a style with its colours exchanged.
func Reversed(s term.Style) term.Style {
	s.Attr ^= term.Reverse
	return s
}

// Shaded returns a line on the shade, filled out to width.
func (t Theme) Shaded(line term.Line, width int) term.Line {
	line = Spread(line, nil, width)
	for i := range line {
		style := &line[i].Style
		style.Fg, style.Bg, style.Attr = cmp.Or(style.Fg, t.shade.Fg), t.shade.Bg, style.Attr^t.shade.Attr
	}
	return line
}

// Glyph shows a state by shape as well as colour.
func (t Theme) Glyph(state harness.State) term.Line {
	switch state {
	case harness.Starting:
		return New("◌", Muted)
	case harness.Working:
		return New("●", t.Success)
	case harness.Blocked:
		return New("▲", t.Attention)
	case harness.Idle:
		return New("○", Plain)
	case harness.Done:
		return New("✓", Muted)
	case harness.Errored:
		return New("✗", t.Failure)
	}
	return New("?", Muted)
}

// Alarm is the style of a mark that must not be missed.
func (t Theme) Alarm() term.Style { return Reversed(Bold(t.Failure)) }

// Running marks a session that runs a program which is no agent.
func (t Theme) Running() term.Line { return New("▷", Plain) }

// Mark is Glyph for a session.
func (t Theme) Mark(s *api.Session) term.Line {
	if RunsProgram(s) {
		return t.Running()
	}
	switch {
	case s.State != harness.Idle:
	case s.Capped != "" || s.Cause == harness.CauseQuota:
		return New("$", t.Attention)
	case s.Asleep:
		return New("z", Muted)
	}
	return t.Glyph(s.State)
}

// Unseen marks a session that finished while nobody looked.
func (t Theme) Unseen() term.Line { return New("✦", t.Accent) }

// ModeBadge marks an approval mode that lets calls through unasked. It is empty for any other.
func (t Theme) ModeBadge(s *api.Session, short bool) term.Line {
	if s.ApprovalMode == "" || s.ApprovalMode == api.Manual {
		return nil
	}
	if short {
		return New("»", Bold(t.Attention))
	}
	return New("» "+string(s.ApprovalMode), t.Attention)
}

// AttentionMark marks a set of sessions in which one needs a person or finished unseen.
func (t Theme) AttentionMark(sessions []*api.Session) term.Line {
	switch {
	case slices.ContainsFunc(sessions, func(s *api.Session) bool { return s != nil && s.State == harness.Blocked }):
		return t.Glyph(harness.Blocked)
	case slices.ContainsFunc(sessions, func(s *api.Session) bool { return s != nil && s.Unseen }):
		return t.Unseen()
	}
	return nil
}

// GatedBy names a gate, with the given words for construct's own.
func (t Theme) GatedBy(gate harness.Gate, own string) term.Line {
	switch gate {
	case harness.GatedByConstruct:
		return New(own, Muted)
	case harness.GatedByCLI:
		return New("its own rules", Muted)
	case harness.GatedByNobody:
		return New("never asks", t.Attention)
	}
	return nil
}

func (t Theme) ContextGauge(c harness.Context) term.Line {
	switch {
	case c.Used == 0:
		return nil
	case c.Window <= 0:
		return New("ctx "+Count(c.Used), Muted)
	}
	style := t.Accent
	if c.Used*5 >= c.Window*4 {
		style = t.Attention
	}
	return Words(New("ctx", Muted), Gauge(c.Used, c.Window, 6, style), New(Percent(c.Used, c.Window), Plain))
}
