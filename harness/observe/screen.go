package observe

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"construct/harness"
	"construct/term"
)

// usualLines is how far up from the foot of the screen a rule looks, so that a phrase quoted higher up changes nothing.
const usualLines = 8

// screen is a view, ready for matching.
type screen struct {
	harness.View
	text   string // the lines, without blanks at their ends or at the foot
	cursor int    // the cursor's offset in text, or -1
}

func newScreen(v harness.View) screen {
	s := screen{View: v, cursor: -1}
	var text strings.Builder
	for y, line := range v.Lines {
		line = strings.TrimRight(strings.ReplaceAll(line, "\u00a0", " "), " ")
		if y == v.CursorY {
			s.cursor = text.Len() + offsetOf(line, v.CursorX)
		}
		text.WriteString(line + "\n")
	}
	s.text = strings.TrimRight(text.String(), "\n")
	return s
}

// offsetOf returns the offset in line of a column.
func offsetOf(line string, column int) (offset int) {
	for column > 0 && offset < len(line) {
		cluster, width := term.NextCluster(line[offset:])
		offset, column = offset+len(cluster), column-width
	}
	return offset
}

// foot returns the last n lines that hold text.
func (s screen) foot(n int) string {
	lines := slices.DeleteFunc(strings.Split(s.text, "\n"), func(line string) bool { return line == "" })
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}

// read applies a rule.
func (s screen) read(r rule) (reading harness.Reading, ok bool) {
	reading = harness.Reading{State: r.State, Detail: r.Detail}
	if r.Title != nil {
		if !r.Title.matches(s.Title) {
			return reading, false
		}
		reading.Signal, reading.Seen = "title", strings.TrimSpace(s.Title)
	}
	for _, p := range r.Screen {
		foot := s.foot(cmp.Or(r.Lines, usualLines))
		at := p.FindStringIndex(foot)
		if at == nil {
			return reading, false
		}
		reading.Signal, reading.Seen = "screen", firstLine(foot[at[0]:at[1]])
	}
	if r.own {
		reading.Signal = "your " + reading.Signal + " rule"
	}
	return reading, true
}

// inputBox is the box in which prompts are typed, as it is on the screen.
type inputBox struct {
	shown   bool
	text    string // squeezed
	atStart bool   // the cursor is before the text, as it is before a placeholder
}

func (s screen) inputBox(r *inputRule) inputBox {
	if r == nil || !s.BracketedPaste {
		return inputBox{}
	}
	at := r.Box.last(s.text)
	if at == nil || at[2] < 0 {
		return inputBox{}
	}
	content, inside := s.text[at[2]:at[3]], at[2] <= s.cursor && s.cursor <= at[3]
	if r.Not.matches(content) || r.Cursor && (!inside || !s.CursorVisible) {
		return inputBox{}
	}
	if r.Placeholder.matches(content) {
		return inputBox{shown: true}
	}
	first, _, _ := strings.Cut(content, "\n")
	return inputBox{
		shown:   true,
		text:    cmp.Or(squeeze(first), squeeze(content)),
		atStart: inside && s.cursor <= at[2]+len(first) && squeeze(s.text[at[2]:s.cursor]) == "",
	}
}

// isFrame reports whether r is blank, or draws a box or a scroll bar.
func isFrame(r rune) bool { return unicode.IsSpace(r) || r >= '─' && r <= '▟' }

// squeeze leaves of text what stays the same however it is wrapped and framed.
func squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if isFrame(r) {
			return -1
		}
		return r
	}, text)
}

// unframed returns the lines of text that say something, without the frame around them.
func unframed(text string) (lines []string) {
	for line := range strings.Lines(text) {
		line = strings.TrimFunc(line, isFrame)
		if line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}
