package newsession

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"construct/internal/api"
	"construct/internal/client"
	"construct/term"
	"construct/ui/text"
)

// watchSetup keeps the end of what a request's set-up command prints, until stop is called.
func (f *form) watchSetup(req *api.CreateRequest) (stop func()) {
	const kept = 4 << 10
	st := f.st
	f.setup, req.SetupKey = "", rand.Text()
	watch := api.SetupsRequest{Host: req.Host, Key: req.SetupKey}
	ctx, stop := context.WithCancel(st.Ctx)
	st.Spawn(func() {
		// A failed set-up's error has its output too.
		_ = client.Follow(ctx, st.Client, api.WatchSetups, watch, func(piece api.SetupOutput) error {
			st.Update(func() {
				f.setup += piece.Text
				f.setup = f.setup[max(0, len(f.setup)-kept):]
			})
			return nil
		})
	})
	return stop
}

func (f *form) setupRows(width int) (rows []term.Row) {
	const shown = 6
	lines := strings.FieldsFunc(ansi.Strip(f.setup), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range lines[max(0, len(lines)-shown):] {
		rows = append(rows, text.Paragraph(line, text.Muted, width)...)
	}
	return rows[max(0, len(rows)-shown):]
}
