// Package views has the dialogs that show what agents have said and spent, and the TUI's own help and messages.
package views

import (
	"context"
	"fmt"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/client"
	"construct/term"
	"construct/ui/dialog"
	"construct/ui/state"
	"construct/widgets"
)

// transcriptEvents is how many of a session's latest events its transcript view loads.
const transcriptEvents = 5000

// Transcript follows a session's transcript: from its end, or from the event numbered at.
func Transcript(st *state.State, session string, at int64) {
	v := dialog.NewViewer(st, "Transcript of "+st.Fleet.Title(session), nil)
	v.Follow, v.Section = true, "prompt"
	v.Keys = []dialog.Key{{Name: "o"}}
	var fold func(folded bool)
	fold = func(folded bool) {
		v.Source = transcript(st.Client, session, at, folded)
		v.Keys[0].Label = map[bool]string{true: "unfold", false: "fold"}[folded]
		v.Keys[0].Press = func() {
			fold(!folded)
			v.Load()
		}
	}
	fold(at == 0) // what a search found may lie in a folded part
	st.OpenDialog(v)
}

func transcript(c *client.Client, session string, at int64, folded bool) dialog.Source {
	return func(ctx context.Context, width int, show func(dialog.Document)) error {
		var doc dialog.Document
		req := api.EventsRequest{Target: state.Target(session), Last: transcriptEvents}
		if at > 0 {
			req.After, req.Last = max(0, at-transcriptEvents/2), 0
		}
		first := true
		add := func(e harness.Event) error {
			if first && e.Seq > 1 {
				note := fmt.Sprintf("`construct events %s` prints the %d events before these.", session, e.Seq-1)
				doc = dialog.Message(note, width)
			}
			first, req.After = false, e.Seq
			rows := widgets.Event(e, width, folded)
			attached := e.Type == harness.ToolResult ||
				e.Type == harness.ApprovalRequested || e.Type == harness.ApprovalResolved
			if len(rows) > 0 && len(doc.Rows) > 0 && !attached {
				doc.Rows = append(doc.Rows, term.Row{})
			}
			if e.Type == harness.Message && e.Role == harness.User {
				doc.Sections = append(doc.Sections, len(doc.Rows))
			}
			if e.Seq == at {
				doc.Start = max(1, len(doc.Rows)-1)
			}
			doc.Rows = append(doc.Rows, rows...)
			return nil
		}
		if err := client.Events(ctx, c, req, add); err != nil {
			return err
		}
		if len(doc.Rows) == 0 {
			show(dialog.Message("Nothing has been said yet. "+
				"An agent's prompts, answers and tool calls appear here as they happen.", width))
		} else {
			show(doc)
		}
		req.Last, req.Follow, req.Linger = 0, true, true
		return client.Events(ctx, c, req, func(e harness.Event) error {
			before := len(doc.Rows)
			err := add(e)
			if len(doc.Rows) > before {
				show(doc)
			}
			return err
		})
	}
}
