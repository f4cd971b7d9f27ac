package keymap

import (
	"encoding/binary"
	"errors"
	"fmt"
	"unicode/utf8"
)

// MaxPaste is the size of the largest paste, in bytes.
const MaxPaste = 16 << 20

// ErrPasteTooLarge refuses a paste of more than MaxPaste bytes.
var ErrPasteTooLarge = fmt.Errorf(
	"paste refused: it is over %d MiB; save it to a file and give the file's name", MaxPaste>>20)

var errMalformed = errors.New("malformed input event")

// The binary form is the kind, then a fixed part that depends on it, then any text up to the end.
// A key's is written by hand, since reflection is slow enough to show in the delay of an echo.
const keySize = 3*4 + 2

type wireMouse struct {
	X, Y   int32
	Button Button
	Mod    Mod
	Action Action
}

// AppendBinary appends the event's binary form to b.
func (e Event) AppendBinary(b []byte) ([]byte, error) {
	b = append(b, byte(e.Kind))
	switch k, m := e.Key, e.Mouse; e.Kind {
	case KeyEvent:
		for _, r := range [...]rune{k.Code, k.Shifted, k.Base} {
			b = binary.BigEndian.AppendUint32(b, uint32(r))
		}
		return append(append(b, byte(k.Mod), byte(k.Action)), k.Text...), nil
	case MouseEvent:
		return binary.Append(b, binary.BigEndian, wireMouse{int32(m.X), int32(m.Y), m.Button, m.Mod, m.Action})
	case FocusEvent:
		return binary.Append(b, binary.BigEndian, e.Focused)
	default:
		if len(e.Text) > MaxPaste {
			return nil, ErrPasteTooLarge
		}
		return append(b, e.Text...), nil
	}
}

// UnmarshalBinary reads what AppendBinary wrote, and refuses anything else.
func (e *Event) UnmarshalBinary(data []byte) error {
	if len(data) == 0 {
		return errMalformed
	}
	got, body := Event{Kind: Kind(data[0])}, data[1:]
	switch got.Kind {
	case KeyEvent:
		if len(body) < keySize {
			return errMalformed
		}
		code := func(i int) rune { return rune(binary.BigEndian.Uint32(body[4*i:])) }
		k := Key{code(0), code(1), code(2), Mod(body[keySize-2]), Action(body[keySize-1]), string(body[keySize:])}
		if k.Action > Release || !utf8.ValidRune(k.Code) || !utf8.ValidRune(k.Shifted) || !utf8.ValidRune(k.Base) {
			return errMalformed
		}
		got.Key = k
	case MouseEvent:
		var m wireMouse
		n, err := binary.Decode(body, binary.BigEndian, &m)
		if err != nil || n != len(body) || m.X < 0 || m.Y < 0 || m.Button > ForwardButton || m.Action > Motion {
			return errMalformed
		}
		got.Mouse = Mouse{int(m.X), int(m.Y), m.Button, m.Mod, m.Action}
	case FocusEvent:
		if len(body) != 1 {
			return errMalformed
		}
		got.Focused = body[0] != 0
	case PasteEvent, ReplyEvent, RefusedEvent:
		if len(body) > MaxPaste {
			return ErrPasteTooLarge
		}
		got.Text = string(body)
	default:
		return errMalformed
	}
	*e = got
	return nil
}
