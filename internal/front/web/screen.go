package web

import (
	"context"
	"fmt"

	"construct/internal/api"
	"construct/internal/client"
	"construct/term"
)

// ScreenRequest asks for a session's rows, as spans or as text with SGR sequences.
type ScreenRequest struct {
	api.Target
	ANSI bool `json:"ansi,omitempty"`
}

// Screen is the rows that have changed. The first, and the first after a resize, holds them all.
type Screen struct {
	api.Size
	Changed []Row   `json:"changed"`
	Cursor  *Cursor `json:"cursor,omitempty"` // if it shows
}

// Cursor is a cell, counted from 0.
type Cursor struct {
	X int `json:"x"`
	Y int `json:"y"`
}

// Row is the new content of row Y.
type Row struct {
	Y     int    `json:"y"`
	Spans []Span `json:"spans,omitempty"`
	ANSI  string `json:"ansi,omitempty"`
}

// Span is text in one style. A colour is "#rrggbb", or a number in the 256-colour palette.
type Span struct {
	Text  string   `json:"text"`
	Cells int      `json:"cells"`
	Fg    string   `json:"fg,omitempty"`
	Bg    string   `json:"bg,omitempty"`
	Looks []string `json:"looks,omitempty"`
}

func followScreen(x *exchange, in ScreenRequest) (source[Screen], error) {
	t, err := x.session(in.Target)
	return func(ctx context.Context, send func(string, Screen) error) error {
		ctx, stop := context.WithCancelCause(ctx)
		defer stop(nil)
		frames := make(chan term.Frame)
		x.daemon.OnFrame(func(_ string, f term.Frame) {
			select {
			case frames <- f:
			case <-ctx.Done():
			}
		})
		go func() {
			stop(client.Retry(ctx, func() error { return watch(ctx, x.daemon, t) }))
		}()
		for {
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			case f := <-frames:
				if err := send("", screenOf(f, in.ANSI)); err != nil {
					return err
				}
			}
		}
	}, err
}

// watch has the daemon send a session's rows, and returns when the connection ends.
func watch(ctx context.Context, c *client.Client, t api.Target) error {
	// A pane without a size leaves the session's as it is.
	if _, err := client.Call(ctx, c, api.SetView, api.ViewRequest{Panes: []api.Pane{{Session: t.Session}}}); err != nil {
		return err
	}
	return c.Wait(ctx)
}

func screenOf(f term.Frame, ansi bool) Screen {
	s := Screen{Size: api.Size{Cols: f.Cols, Rows: f.Rows}, Changed: []Row{}}
	if f.Cursor.Visible {
		s.Cursor = &Cursor{f.Cursor.X, f.Cursor.Y}
	}
	for _, changed := range f.Changed {
		row := Row{Y: changed.Y}
		if ansi {
			row.ANSI = term.ANSI(changed.Spans)
		} else {
			for _, span := range changed.Spans {
				row.Spans = append(row.Spans, spanOf(span))
			}
		}
		s.Changed = append(s.Changed, row)
	}
	return s
}

func spanOf(s term.Span) Span {
	out := Span{Text: s.Text, Cells: term.Width(s.Text), Fg: colorOf(s.Style.Fg), Bg: colorOf(s.Style.Bg)}
	for bit, name := range []string{"bold", "dim", "italic", "blink", "reverse", "hidden", "strike", "overline"} {
		if s.Style.Attr&(term.Bold<<bit) != 0 {
			out.Looks = append(out.Looks, name)
		}
	}
	if s.Style.Underline != term.NoUnderline {
		out.Looks = append(out.Looks, "underline")
	}
	return out
}

func colorOf(c term.Color) string {
	if n, ok := c.Index(); ok {
		return fmt.Sprint(n)
	}
	if r, g, b, ok := c.Channels(); ok {
		return fmt.Sprintf("#%02x%02x%02x", r, g, b)
	}
	return ""
}
