// Package widgets turns what agents write into what people read: Markdown, diffs and transcript events
// as styled rows, and a session's widget files as panels with buttons, in rows or in HTML.
// Nothing in its output is a control character or markup of the author's.
package widgets

import (
	"cmp"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"

	"construct/term"
)

// MaxSize is the size in bytes of the largest widget file.
const MaxSize = 256 << 10

const maxLabel = 200 // columns of a title or a button

// Widget is a parsed widget file.
type Widget struct {
	ID      string
	Title   string
	Inline  bool // a one-time dialog, not a panel
	Actions []Action

	body document
}

// Action is a button.
type Action struct {
	ID    string
	Label string
	Key   string // one character, or empty
	Close bool   // pressing it removes the widget
}

// Button is where an action was drawn, in cells from the top left of the rows.
type Button struct {
	X, Y, Width int
	Action
}

// Rendered is a widget at one width.
type Rendered struct {
	Rows    []term.Row
	Buttons []Button
}

// Parse reads a widget. Any text is one: a half-written file shows as far as it goes.
func Parse(id, source string) *Widget {
	front, body := FrontMatter(strings.ReplaceAll(unixLines(source), "\u00a0", " ")) // pasted text has no-break spaces
	w := &Widget{
		ID:     id,
		Title:  label(cmp.Or(front["title"], id)),
		Inline: strings.EqualFold(front["placement"], "inline"),
		body:   parse(body),
	}
	w.findActions()
	return w
}

// Render lays the widget out.
func (w *Widget) Render(width int) Rendered { return finish(w.body.lines(width)) }

// Action returns the button with this id.
func (w *Widget) Action(id string) (Action, bool) {
	for _, a := range w.Actions {
		if a.ID == id {
			return a, true
		}
	}
	return Action{}, false
}

// Observation is the prompt that tells the widget's agent that a button was pressed.
func (w *Widget) Observation(a Action) string {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(press{w.ID, a.ID, a.Label}) // strings always encode
	return observationPrefix + strings.TrimSpace(b.String())
}

const observationPrefix = "OBSERVATION: ui.action "

type press struct {
	Panel  string `json:"panel_id"`
	Action string `json:"action_id"`
	Label  string `json:"label"`
}

// describePress returns a prompt as it is or, if it is an Observation, in words.
func describePress(prompt string) string {
	var p press
	if body, ok := strings.CutPrefix(prompt, observationPrefix); !ok || json.Unmarshal([]byte(body), &p) != nil || p.Action == "" {
		return prompt
	}
	return "Pressed [" + cmp.Or(p.Label, p.Action) + "] in the widget " + p.Panel
}

// findActions lists the buttons. An id or a key belongs to the first link that names it, and a later
// link to the same id is drawn as that first button, so that what is pressed is what is sent.
func (w *Widget) findActions() {
	byID, keys := map[string]*Action{}, map[string]bool{}
	w.body.buttons = map[ast.Node]*Action{}
	_ = ast.Walk(w.body.root, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // the walker never fails
		link, ok := n.(*ast.Link)
		if !ok || !entering {
			return ast.WalkContinue, nil
		}
		a, ok := parseAction(unescape(link.Destination))
		if !ok {
			return ast.WalkContinue, nil
		}
		if byID[a.ID] == nil {
			a.Label = label(cmp.Or(strings.TrimSpace(w.body.text(link)), a.ID))
			if keys[a.Key] {
				a.Key = ""
			}
			keys[a.Key], byID[a.ID] = true, &a
			w.Actions = append(w.Actions, a)
		}
		w.body.buttons[n] = byID[a.ID]
		return ast.WalkSkipChildren, nil
	})
}

func parseAction(target string) (Action, bool) {
	rest, ok := strings.CutPrefix(target, "agentd:action/")
	path, query, _ := strings.Cut(rest, "?")
	id, err := url.PathUnescape(path)
	if !ok || err != nil || id == "" || id != label(id) {
		return Action{}, false
	}
	options, _ := url.ParseQuery(query) // the well-formed options still count
	a := Action{ID: id}
	a.Close, _ = strconv.ParseBool(options.Get("close"))
	key := options.Get("key")
	if r, size := utf8.DecodeRuneInString(key); size == len(key) && r != utf8.RuneError && r != ' ' && unicode.IsPrint(r) {
		a.Key = key
	}
	return a, true
}

func label(s string) string {
	return term.Truncate(term.Visible(strings.Join(strings.Fields(s), " ")), maxLabel)
}

func unixLines(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
}
