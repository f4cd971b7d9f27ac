package ui

import (
	"image"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/sys/paths"
	"construct/keymap"
	"construct/term"
	"construct/ui/layout"
)

// sessionForm asks how to start a harness. It stays open until the session has started, so that a mistake loses nothing.
type sessionForm struct {
	app  *app
	base api.CreateRequest

	folder, args, prompt *field
	worktree, place      int // the options chosen
	rows                 []formRow
	at                   int

	starting bool
	problem  string
}

func newSessionForm(a *app, h api.Harness, host string) *sessionForm {
	f := &sessionForm{app: a, base: a.nearby()}
	if s := a.subject(); s != nil && s.Worktree != nil && s.Worktree.Repo != "" {
		f.base.Cwd = s.Worktree.Repo
	}
	if f.base.Host != host {
		f.base.Cwd = ""
	}
	f.base.Harness, f.base.Host = h.ID, host
	folder := f.base.Cwd
	if host == "" {
		folder = paths.Tilde(folder)
	}
	f.folder = newField(a, folder, "the home folder")
	f.args = newField(a, "", "none")
	f.prompt = newMultilineField(a, "none; Enter starts it")
	f.rows = []formRow{
		{label: "Open in", height: 1, options: []string{"new tab", "right", "below", "this pane"}, chosen: &f.place},
		{label: "Folder", height: 1, field: f.folder},
		{label: "Worktree", height: 1, options: []string{"no", "yes, on a branch of its own"}, chosen: &f.worktree},
		{label: "Arguments", height: 1, field: f.args},
	}
	if slices.Contains(h.Capabilities[harness.Interactive], harness.CanPrompt) && h.ID != "exec" {
		f.rows = append(f.rows, formRow{label: "Prompt", height: 3, field: f.prompt})
	}
	f.at = len(f.rows) - 1
	return f
}

func (f *sessionForm) stop() {}

func (f *sessionForm) step(rows int) { f.at = (f.at + rows + len(f.rows)) % len(f.rows) }

func (f *sessionForm) handle(e keymap.Event) bool {
	active := f.rows[f.at].field
	lines := active != nil && strings.Contains(active.text(), "\n")
	switch name := keyName(e); {
	case cancels(e):
		f.app.open(nil)
	case f.starting:
	case name == "Enter":
		f.start()
	case name == "Tab" && active == f.folder && f.base.Host == "":
		f.complete()
	case name == "Tab" || name == "Down" && !lines:
		f.step(1)
	case name == "Shift+Tab" || name == "Up" && !lines:
		f.step(-1)
	case active == nil:
		r := f.rows[f.at]
		*r.chosen = (*r.chosen + map[string]int{"Space": 1, "Right": 1, "Left": len(r.options) - 1}[name]) % len(r.options)
	case active.multiline && (name == "Alt+Enter" || name == "Shift+Enter" || name == "Ctrl+J"):
		active.paste("\n")
	default:
		active.handle(e)
	}
	return true
}

// complete extends the folder or, if it cannot be extended, goes on to the next row.
func (f *sessionForm) complete() {
	a, typed, base := f.app, f.folder.text(), f.base.Cwd
	release := a.holdKeys()
	a.spawn(func() {
		longer := completeFolder(typed, base)
		a.locked(func() {
			defer release()
			if longer == typed {
				f.step(1)
			} else if f.folder.text() == typed {
				f.folder.set(longer)
			}
		})
	})
}

func (f *sessionForm) start() {
	a, req := f.app, f.base
	args, err := shellquote.Split(f.args.text())
	if err != nil {
		f.problem = "Arguments: " + err.Error()
		return
	}
	req.Args, req.Worktree, req.Prompt = args, f.worktree == 1, strings.TrimSpace(f.prompt.text())
	if req.Cwd = strings.TrimSpace(f.folder.text()); req.Host == "" && req.Cwd != "" {
		req.Cwd = resolveFolder(req.Cwd, f.base.Cwd)
	}
	place := []layout.Place{layout.NewTab, layout.ToRight, layout.Below, layout.Here}[f.place]
	if !a.hasRoom(place) {
		return
	}
	f.starting, f.problem = true, ""
	release := func() {}
	if !req.Worktree { // setting one up may take minutes
		release = a.holdKeys()
	}
	a.create(req, place, func(s api.Session, err error) {
		defer release()
		switch f.starting = false; {
		case err != nil && a.dialog == f:
			f.problem = err.Error()
		case err != nil:
			a.complain(err)
		case a.dialog == f:
			a.adopt(s, place)
		default:
			a.inform(s.Title + " has started; it is in the fleet list.")
		}
	})
}

func (f *sessionForm) hints() []item {
	a := f.app
	if f.starting {
		return []item{a.keyHint("Esc", "go on working meanwhile", 0)}
	}
	var own item
	switch f.rows[f.at].field {
	case nil:
		own = a.keyHint("←→", "choose", 1)
	case f.folder:
		own = a.keyHint("Tab", "complete", 1)
	case f.prompt:
		own = a.keyHint("Alt+Enter", "new line", 2)
	}
	return []item{a.keyHint("Enter", "start", 0), a.keyHint("↑↓", "move", 1), own, a.keyHint("Esc", "cancel", 0)}
}

func (f *sessionForm) draw(screen image.Rectangle) {
	a := f.app
	width := min(dialogWidth, screen.Dx())
	var foot []term.Row
	switch {
	case f.starting && f.worktree == 1:
		foot = paragraph("◌ Setting up its worktree…", muted, max(1, width-4))
	case f.starting:
		foot = paragraph("◌ Starting…", muted, max(1, width-4))
	case f.problem != "":
		foot = paragraph("✗ "+f.problem, a.theme.failure, max(1, width-4))
	}
	height := 2 + max(1, len(foot))
	for _, r := range f.rows {
		height += r.height
	}
	box := centred(screen, width, height+1)
	title := "New " + program(&api.Session{Harness: f.base.Harness, Host: f.base.Host}) + " session"
	inner := inset(a.frame(box, text(title, bold(a.theme.accent)), nil, a.theme.accent), 0, 1, 0, 0)
	a.pointer.block(screen, nil) // a stray click must not lose the prompt

	for i, r := range f.rows {
		area := inset(inner, 0, 0, 0, max(0, inner.Dy()-r.height))
		r.draw(a, area, i == f.at && a.receiver() == f && !f.starting, func() { f.at = i })
		inner = inset(inner, 0, r.height, 0, 0)
	}
	a.putRows(inner, foot)
}

// formRow is a labelled part of a form: a field, or else options of which one is chosen.
type formRow struct {
	label   string
	height  int
	field   *field
	options []string
	chosen  *int
}

func (r formRow) draw(a *app, area image.Rectangle, active bool, activate func()) {
	const column = 11
	label := text(r.label, muted)
	if active {
		label = text(r.label, bold(a.theme.accent))
	}
	a.put(area, label)
	a.pointer.add(area, spot{click: activate})
	if area = inset(area, column, 0, 0, 0); r.field != nil {
		r.field.draw(area, active)
		return
	}
	items := make([]item, len(r.options))
	for i, option := range r.options {
		items[i] = item{line: text("○ "+option, muted), click: func() {
			activate()
			*r.chosen = i
		}}
	}
	items[*r.chosen].line = words(text("●", a.theme.accent), text(r.options[*r.chosen], plain))
	a.put(area, a.bar(area, items))
}
