package term

// apply changes the style by an SGR sequence.
func (s *Style) apply(p *params) {
	for i := 0; i < p.n; {
		code := p.values[i]
		i++
		subs := i
		for i < p.n && p.colons&(1<<i) != 0 {
			i++
		}
		switch {
		case code == 38 || code == 48 || code == 58:
			if i > subs {
				s.setColor(code, p.values[subs:i], true)
			} else {
				i += s.setColor(code, p.values[i:p.n], false)
			}
		case code == 4 && i > subs:
			if u := p.values[subs]; u <= int(DashedUnderline) {
				s.Underline = Underline(u)
			}
		default:
			s.applyCode(code)
		}
	}
}

// setColor reads the arguments of SGR 38, 48 or 58 and returns how many it used.
func (s *Style) setColor(code int, args []int, colons bool) (used int) {
	var c Color
	switch {
	case len(args) >= 2 && args[0] == 5:
		used = 2
		if args[1] > 255 {
			return used
		}
		c = Indexed(uint8(args[1]))
	case len(args) >= 4 && args[0] == 2:
		if colons && len(args) > 4 {
			args = args[1:] // the standard form names a colour space first
		}
		used = 4
		if args[1]|args[2]|args[3] > 255 {
			return used
		}
		c = RGB(uint8(args[1]), uint8(args[2]), uint8(args[3]))
	default:
		return len(args)
	}
	switch code {
	case 38:
		s.Fg = c
	case 48:
		s.Bg = c
	default:
		s.UnderlineColor = c
	}
	return used
}

// The attributes that each SGR code sets and clears.
var (
	attrsOn  = [56]Attr{1: Bold, 2: Dim, 3: Italic, 5: Blink, 6: Blink, 7: Reverse, 8: Hidden, 9: Strike, 53: Overline}
	attrsOff = [56]Attr{22: Bold | Dim, 23: Italic, 25: Blink, 27: Reverse, 28: Hidden, 29: Strike, 55: Overline}
)

func (s *Style) applyCode(code int) {
	switch {
	case code == 0:
		*s = Style{Link: s.Link}
	case code >= 30 && code <= 37:
		s.Fg = Indexed(uint8(code - 30))
	case code >= 40 && code <= 47:
		s.Bg = Indexed(uint8(code - 40))
	case code >= 90 && code <= 97:
		s.Fg = Indexed(uint8(code - 90 + 8))
	case code >= 100 && code <= 107:
		s.Bg = Indexed(uint8(code - 100 + 8))
	case code == 39:
		s.Fg = 0
	case code == 49:
		s.Bg = 0
	case code == 59:
		s.UnderlineColor = 0
	case code == 4:
		s.Underline = SingleUnderline
	case code == 21:
		s.Underline = DoubleUnderline
	case code == 24:
		s.Underline = NoUnderline
	case code < len(attrsOn):
		s.Attr = s.Attr&^attrsOff[code] | attrsOn[code]
	}
}
