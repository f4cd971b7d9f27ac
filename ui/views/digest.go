package views

import (
	"strings"

	"construct/internal/api"
	"construct/term"
	"construct/ui/dialog"
	"construct/ui/state"
	"construct/ui/text"
)

// Digest opens what has happened since the user was last here. The keys lead on to other views.
func Digest(st *state.State, keys []dialog.Key) {
	state.Call(st, api.GetDigest, api.DigestRequest{}, func(d api.Digest) { openDigest(st, d, keys) })
}

// WelcomeBack is Digest for a user who has just attached. It opens nothing if nothing has happened, or over their typing.
func WelcomeBack(st *state.State, keys []dialog.Key) {
	typed := st.Typed
	state.Try(st, api.GetDigest, api.DigestRequest{}, func(d api.Digest, err error) {
		switch {
		case err != nil || !d.Eventful():
		case st.Typed == typed && st.Dialog == nil:
			openDigest(st, d, keys)
		default:
			st.Inform("Agents have worked while you were away; " + st.HowTo("digest") + " says what happened.")
		}
	})
}

func openDigest(st *state.State, d api.Digest, keys []dialog.Key) {
	layOut := func(width int) dialog.Document { return digestDocument(d, st.Theme, width) }
	v := dialog.View(st, "Since "+api.Clock(d.Since), dialog.FromState(st, layOut))
	v.Keys, v.Section = keys, "list"
}

func digestDocument(d api.Digest, t text.Theme, width int) (doc dialog.Document) {
	add := func(line term.Line) { doc.Rows = append(doc.Rows, term.Row{Spans: text.Fit(line, width)}) }
	section := func(heading string) {
		add(nil)
		doc.Sections = append(doc.Sections, len(doc.Rows))
		add(text.Rule(text.New(heading, text.Strong), nil, width, t.Border))
	}
	add(text.Dotted(text.New(d.Cost.Cost(), text.Strong), text.Facts(text.Count(d.Cost.Tokens())+" tokens")))
	for _, s := range d.Sections() {
		section(s.Heading)
		for _, item := range s.Items {
			summary := strings.Join(strings.Fields(item.Summary[:min(len(item.Summary), text.MaxLineBytes)]), " ")
			add(text.Words(text.Spread(text.New(item.Title, text.Plain), nil, min(44, width*2/5)), text.Facts(item.Project, summary)))
		}
	}
	if len(d.Rules) > 0 {
		section("Decided without you")
	}
	for _, r := range d.Rules {
		add(text.New(r.String(), text.Plain))
	}
	return doc
}
