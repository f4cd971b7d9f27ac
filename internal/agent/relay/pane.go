package relay

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"

	tty "golang.org/x/term"

	"construct/internal/api"
	"construct/internal/front/web"
	"construct/internal/sys/proc"
	"construct/keymap"
)

// mirrorPane shows the screen there in this pane, and sends back what is typed. It returns what ends that.
func (r *relay) mirrorPane(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	cooked, err := tty.MakeRaw(0)
	if err != nil {
		return cancel
	}
	fmt.Print("\x1b[?7l\x1b[?2004h\x1b[>1u") // no wrapping, so that a wider screen is cropped; pastes and keys told apart
	screens, drawn := make(chan web.Screen), make(chan struct{})
	go func() {
		_ = persist(ctx, func() error {
			return follow(ctx, r.server, r.path+"/screen?ansi", "", func(s web.Screen) error {
				select {
				case screens <- s:
				case <-ctx.Done():
				}
				return nil
			})
		}, func(error) {})
	}()
	go func() {
		defer close(drawn)
		draw(ctx, screens)
	}()
	go r.sendKeys(ctx)
	return func() {
		cancel()
		<-drawn
		fmt.Print("\x1b[?7h\x1b[?2004l\x1b[<u\x1b[?25h\x1b[1000H\r\n")
		_ = tty.Restore(0, cooked)
	}
}

func draw(ctx context.Context, screens <-chan web.Screen) {
	resized := make(chan os.Signal, 1)
	proc.NotifyResize(resized)
	var last web.Screen
	rows := map[int]string{}
	for {
		select {
		case <-ctx.Done():
			return
		case <-resized:
		case last = <-screens:
			for _, row := range last.Changed {
				rows[row.Y] = row.ANSI
			}
		}
		_, height, _ := tty.GetSize(0)
		// A taller screen is cropped so that its cursor, or else its foot, stays in view.
		top := max(0, last.Rows-height)
		if last.Cursor != nil {
			top = max(0, last.Cursor.Y+1-height)
		}
		var out strings.Builder
		out.WriteString("\x1b[?2026h\x1b[?25l")
		for y := range height {
			fmt.Fprintf(&out, "\x1b[%dH\x1b[2K", y+1)
			if top+y < last.Rows {
				out.WriteString(rows[top+y])
			}
		}
		if c := last.Cursor; c != nil {
			fmt.Fprintf(&out, "\x1b[%d;%dH\x1b[?25h", c.Y-top+1, c.X+1)
		}
		fmt.Print(out.String(), "\x1b[?2026l")
	}
}

// sendKeys sends what is typed, in order. Keys that gather during one request go together in the next.
func (r *relay) sendKeys(ctx context.Context) {
	typed := make(chan keymap.Event, 4096)
	go func() { _ = keymap.Read(os.Stdin, func(e keymap.Event) { typed <- e }) }()
	for e := range typed {
		var req api.KeysRequest
		for {
			switch e.Kind {
			case keymap.KeyEvent:
				req.Keys = append(req.Keys, e.Key.String())
			case keymap.PasteEvent:
				req.Paste = e.Text
			}
			if req.Paste != "" || len(typed) == 0 {
				break
			}
			e = <-typed
		}
		if len(req.Keys) > 0 || req.Paste != "" {
			r.reportError(ctx, r.server.call(ctx, http.MethodPost, r.path+"/keys", req, nil))
		}
	}
}
