package ui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/client"
	"construct/internal/sys/paths"
	"construct/keymap"
	"construct/term"
	"construct/ui/layout"
)

// maxMatches is how many results of a search are listed.
const maxMatches = 500

func (a *app) pickSession() {
	choices := []choice{}
	for _, s := range a.fleet.current() {
		in := func(place layout.Place) func() { return func() { a.show(s.ID, place) } }
		choices = append(choices, choice{
			name:  a.fleet.title(s.ID),
			about: strings.Join([]string{program(s), s.Group, branch(s), paths.Tilde(s.Cwd), string(s.State), s.ID}, " "),
			pick:  in(layout.Here),
			keys:  []dialogKey{{"Ctrl+V", "split right", in(layout.ToRight)}, {"Ctrl+S", "split below", in(layout.Below)}, {"Ctrl+T", "new tab", in(layout.NewTab)}},
			line: func(width int) term.Line {
				name := words(a.theme.glyph(s.State), text(a.fleet.title(s.ID), plain))
				if s.Unseen {
					name = words(name, a.theme.unseen())
				}
				about := dotted(text(program(s), muted), text(s.Group, muted), text(whereabouts(s), muted))
				return columns(name, 34, about, text(string(s.State), muted))(width)
			},
		})
	}
	a.pick("Go to session", "title, harness, group, folder or state", choices).empty = "There are no sessions yet."
}

func (a *app) commandChoice(c keymap.Command) choice {
	var keys term.Line
	if how := a.howTo(c.Name); how != ":"+c.Name {
		keys = text(how, a.theme.accent)
	}
	return choice{name: c.Name, about: c.Description, pick: func() { a.do(c.Name) }, line: columns(text(c.Name, plain), 18, text(c.Description, muted), keys)}
}

func (a *app) pickCommand() {
	var choices []choice
	for _, section := range keymap.Sections {
		for _, c := range section.Commands {
			choices = append(choices, a.commandChoice(c))
		}
	}
	a.pick("Commands", "what do you want to do?", choices)
}

// pickSessionCommand offers what can be done to the session that is selected in the list.
func (a *app) pickSessionCommand(s *api.Session) {
	var choices []choice
	for name := range strings.FieldsSeq("open-right open-below open-tab rename-session pin-session group-session move-up move-down " +
		"diff transcript approval-mode restart-session fork-session end-session archive-session delete-session") {
		c, _ := keymap.FindCommand(name)
		choices = append(choices, a.commandChoice(c))
	}
	a.pick(a.fleet.title(s.ID), "", choices)
}

func (a *app) pickApprovalMode(s *api.Session) {
	switch title := a.fleet.title(s.ID); {
	case s.ApprovalMode != "":
	case s.GatedBy == harness.GatedByCLI:
		a.inform(title + " has no approval mode here: its CLI's own policy decides what runs.")
		return
	default:
		a.inform(title + " has no approval mode: nothing that it does passes through construct.")
		return
	}
	about := map[api.ApprovalMode]string{
		api.Manual:        "you answer every request",
		api.AutoReview:    "a model passes routine work and asks you the rest",
		api.AlwaysApprove: "everything runs unasked",
	}
	var choices []choice
	for _, mode := range api.ApprovalModes {
		var now term.Line
		if mode == s.ApprovalMode {
			now = text("now", a.theme.accent)
		}
		choices = append(choices, choice{
			name: string(mode),
			line: columns(text(string(mode), plain), 15, text(about[mode], muted), now),
			pick: func() { call(a, api.SetApprovalMode, api.ApprovalModeRequest{Target: target(s.ID), Mode: mode}, nil) },
		})
	}
	a.pick("Approval mode of "+a.fleet.title(s.ID), "", choices).move(slices.Index(api.ApprovalModes, s.ApprovalMode))
}

var errEnough = errors.New("enough matches")

// search lists the events that hold some text, in any transcript.
func (a *app) search(_ *question, query string) {
	if strings.TrimSpace(query) == "" {
		return
	}
	p := a.pick(fmt.Sprintf("Transcripts that hold %q", query), "narrow the list", nil)
	a.spawn(func() {
		matches, err := findMatches(a.ctx, a.link.client, query)
		a.update(func() {
			switch p.empty = "No transcript holds it."; {
			case errors.Is(err, errEnough):
				a.inform(fmt.Sprintf("These are the first %d matches; `construct search` prints them all.", maxMatches))
			case err != nil:
				p.empty = err.Error()
			}
			choices := []choice{}
			for _, m := range matches {
				choices = append(choices, choice{
					name: m.Title, about: m.Excerpt,
					line: columns(text(m.Title, plain), 18, text(strings.Join(strings.Fields(m.Excerpt), " "), muted), nil),
					pick: func() { a.viewTranscript(m.Session, m.Seq) },
				})
			}
			p.offer(choices)
		})
	})
}

func findMatches(ctx context.Context, c *client.Client, query string) (matches []api.Match, err error) {
	err = client.Follow(ctx, c, api.Search, api.SearchRequest{Text: query}, func(m api.Match) error {
		if len(matches) == maxMatches {
			return errEnough
		}
		matches = append(matches, m)
		return nil
	})
	return matches, err
}
