package newsession

import (
	"cmp"
	"image"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/api"
	"construct/internal/sys/git"
	"construct/internal/sys/paths"
	"construct/keymap"
	"construct/term"
	"construct/ui/canvas"
	"construct/ui/dialog"
	"construct/ui/state"
	"construct/ui/text"
)

// draftKey is where the first prompt is kept while no form is open.
const draftKey = "new session"

// form asks how to start a harness. It stays open until the session has started, so that a mistake loses nothing.
type form struct {
	dialog.Form
	st   *state.State
	base api.CreateRequest
	// The session belongs to this project, on this host, unless the user chooses another folder or host.
	project, host string

	folder, args, prompt        *dialog.Field
	title, branch, model, group *dialog.Field
	worktree, place, mode       int // the options chosen
	modes                       []harness.Mode

	draft    string // the key of its prompt among the drafts; empty if it has no prompt
	setup    string // the end of what its worktree's set-up has printed
	starting bool
}

func newForm(st *state.State, near *api.Session, h api.Harness, host string) *form {
	f := &form{st: st, base: nearby(st, near)}
	f.project, f.host = projectOf(st, near), f.base.Host
	if near != nil && near.Worktree != nil && near.Worktree.Repo != "" {
		f.base.Cwd = near.Worktree.Repo
	}
	if f.base.Host != host {
		f.base.Cwd = ""
	}
	f.base.Harness, f.base.Host = h.ID, host
	folder := f.base.Cwd
	if host == "" {
		folder = paths.Tilde(folder)
	}
	f.folder = dialog.NewField(st, folder, "the home folder")
	f.args = dialog.NewField(st, "", "what would follow "+h.ID+" on a command line")
	f.prompt = dialog.NewMultilineField(st, "none; Enter starts it")
	f.Rows = []dialog.FormRow{
		{Label: "Open in", Options: []string{"new tab", "right", "below", "this pane"}, Chosen: &f.place},
		{Label: "Folder", Field: f.folder},
		{Label: "Worktree", Options: []string{"no", "yes, on a branch of its own"}, Chosen: &f.worktree},
		{Label: "Arguments", Field: f.args},
	}
	if takesPrompt(h) {
		f.Rows = append(f.Rows, dialog.FormRow{Label: "Prompt", Height: 3, Field: f.prompt})
		f.draft = draftKey
		if text.IsBare(h.ID) {
			f.draft += " " + h.ID // a shell would run an agent's prompt as a command
		}
		f.prompt.Set(st.Drafts[f.draft])
	}
	f.At = len(f.Rows) - 1
	f.addDetails(near, h)
	if f.branch.Text() != "" {
		f.worktree = 1
	}
	return f
}

// addDetails adds the rows below the prompt, which can all be left as they are.
func (f *form) addDetails(near *api.Session, h api.Harness) {
	st, group := f.st, ""
	if near != nil {
		group = near.Group
	}
	f.title, f.branch = dialog.NewField(st, st.Drafts[f.draft+" title"], ""), dialog.NewField(st, st.Drafts[f.draft+" branch"], "")
	f.model, f.group = dialog.NewField(st, "", "its usual one"), dialog.NewField(st, group, "none")
	f.Rows = append(f.Rows, dialog.FormRow{Label: "Title", Field: f.title}, dialog.FormRow{Label: "Branch", Field: f.branch})
	if !text.IsBare(h.ID) {
		f.Rows = append(f.Rows, dialog.FormRow{Label: "Model", Field: f.model})
	}
	f.Rows = append(f.Rows, dialog.FormRow{Label: "Group", Field: f.group})
	if len(h.Modes) > 1 {
		// Without a mode the daemon picks the configured one.
		f.modes = []harness.Mode{"", harness.Interactive, harness.Headless}
		options := []string{"usual", "interactive: its own screen", "headless: a chat"}
		f.Rows = append(f.Rows, dialog.FormRow{Label: "Mode", Options: options, Chosen: &f.mode})
	}
}

// titleFor derives a title from a prompt: its first sentence, up to the end of a word.
func titleFor(prompt string) string {
	const longest = 50
	line, _, _ := strings.Cut(strings.TrimSpace(prompt), "\n")
	line, _, _ = strings.Cut(line, ". ")
	var title string
	for word := range strings.FieldsSeq(term.Visible(strings.ReplaceAll(line, "\t", " "))) {
		if title != "" && term.Width(title+" "+word) > longest {
			break
		}
		title = strings.TrimPrefix(title+" "+word, " ")
	}
	return term.Truncate(strings.TrimSuffix(title, "."), longest)
}

// chosenTitle is the title that was typed, or else the one that the prompt gives.
func (f *form) chosenTitle() string {
	return cmp.Or(strings.TrimSpace(f.title.Text()), titleFor(f.prompt.Text()))
}

// suggest shows, in the empty fields, what will be derived for them.
func (f *form) suggest() {
	title := f.chosenTitle()
	f.title.Suggest(cmp.Or(title, "from the first prompt"))
	switch {
	case f.worktree == 0:
		f.branch.Suggest("none; naming one makes a worktree")
	case title == "":
		f.branch.Suggest("from the title")
	default:
		f.branch.Suggest(git.BranchFor(title))
	}
}

// takesPrompt reports whether the form offers a first prompt. A plain program would only get it as typed input.
func takesPrompt(h api.Harness) bool {
	a := catalog.Find(h.ID)
	return slices.Contains(h.Capabilities[harness.Interactive], harness.CanPrompt) &&
		(a == nil || a.Kind != harness.KindProgram)
}

// Closed keeps the prompt for the next form, unless a session is being started with it.
func (f *form) Closed() {
	if f.draft != "" && !f.starting {
		f.st.Drafts[f.draft] = f.prompt.Text()
		f.st.Drafts[f.draft+" title"], f.st.Drafts[f.draft+" branch"] = f.title.Text(), f.branch.Text()
	}
}

func (f *form) Handle(e keymap.Event) bool {
	active := f.Active()
	switch name := e.KeyName(); {
	case e.Cancels():
		f.st.OpenDialog(nil)
		if !f.starting && f.prompt.Text() != "" {
			f.st.Inform("The prompt is kept; " + f.st.HowTo("new-session") + " brings it back.")
		}
	case f.starting:
	case name == "Enter":
		f.start()
	case name == "Tab" && active == f.folder && f.base.Host == "":
		f.complete()
	default:
		f.Edit(e)
		if active == f.branch && active.Text() != "" {
			f.worktree = 1
		}
	}
	return true
}

// complete extends the folder or, if it cannot be extended, goes on to the next row.
func (f *form) complete() {
	st, typed, base := f.st, f.folder.Text(), f.base.Cwd
	release := st.HoldKeys()
	st.Spawn(func() {
		longer := completeFolder(typed, base)
		st.Update(func() {
			defer release()
			if longer == typed {
				f.Step(1)
			} else if f.folder.Text() == typed {
				f.folder.Set(longer)
			}
		})
	})
}

func (f *form) start() {
	st, req := f.st, f.base
	args, err := shellquote.Split(f.args.Text())
	if err != nil {
		f.Problem = "Arguments: " + err.Error()
		return
	}
	req.Args, req.Worktree, req.Prompt = args, f.worktree == 1, strings.TrimSpace(f.prompt.Text())
	req.Title, req.Model, req.Group = f.chosenTitle(), strings.TrimSpace(f.model.Text()), strings.TrimSpace(f.group.Text())
	if req.Worktree {
		req.Branch = strings.TrimSpace(f.branch.Text())
	}
	if f.modes != nil {
		req.Mode = f.modes[f.mode]
	}
	req.Cwd = strings.TrimSpace(f.folder.Text())
	if req.Host == "" && req.Cwd != "" {
		req.Cwd = resolveFolder(req.Cwd, f.base.Cwd)
	}
	place := []api.Place{api.NewTab, api.ToRight, api.Below, api.Here}[f.place]
	if !st.HasRoom(place) {
		return
	}
	f.starting, f.Problem = true, ""
	for _, part := range []string{"", " title", " branch"} {
		delete(st.Drafts, f.draft+part)
	}
	var release func()
	if !req.Worktree { // setting one up may take minutes
		release = st.HoldKeys()
	} else {
		release = f.watchSetup(&req)
	}
	create(st, req, place, func(s api.Session, err error) {
		defer release()
		f.starting = err == nil
		switch {
		case err != nil && st.Dialog == f:
			f.Problem = err.Error()
		case err != nil:
			f.Closed()
			st.ShowError(err)
		case st.Dialog == f && req.Cwd == f.base.Cwd && req.Host == f.host:
			st.ShowNewIn(f.project, s, place)
		case st.Dialog == f:
			st.ShowNew(s, place)
		default:
			st.Inform(text.Title(&s) + " has started; it is in the fleet list.")
		}
	})
}

func (f *form) Hints() []canvas.Item {
	var own canvas.Item
	switch {
	case f.starting:
		return []canvas.Item{canvas.KeyHint("Esc", "go on working meanwhile", 0)}
	case f.Active() == f.folder:
		own = canvas.KeyHint("Tab", "complete", 1)
	}
	return f.RowHints("start", own)
}

func (f *form) Draw(c *canvas.Canvas, screen image.Rectangle) {
	var progress []term.Row
	switch width := dialog.FormWidth(screen); {
	case f.starting && f.worktree == 1:
		progress = append(text.Paragraph("◌ Setting up its worktree…", text.Muted, width), f.setupRows(width)...)
	case f.starting:
		progress = text.Paragraph("◌ Starting…", text.Muted, width)
	}
	f.suggest()
	title := "New " + text.Program(&api.Session{Harness: f.base.Harness, Host: f.base.Host}) + " session"
	f.DrawRows(c, f.st, screen, title, progress)
}
