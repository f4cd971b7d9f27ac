package tasks

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"image"
	"slices"
	"strconv"
	"strings"

	"construct/internal/api"
	"construct/internal/sys/paths"
	"construct/keymap"
	"construct/term"
	"construct/ui/canvas"
	"construct/ui/dialog"
	"construct/ui/state"
	"construct/ui/text"
)

// draftKey is where a new task's prompt is kept while no form is open. The options of the last one follow it.
const draftKey = "new task"

// form adds a task or edits one. It stays open until that is done, so that a mistake loses nothing.
type form struct {
	dialog.Form
	st      *state.State
	heading string
	host    string
	edited  api.Task          // the zero value for a new one
	done    func(task string) // with no task if it was cancelled
	sending bool

	prompt, title, harness, folder, after, fix, cost *dialog.Field
	land, approvals                                  int
}

func newForm(st *state.State, t api.Task, done func(string)) *form {
	f := &form{st: st, host: t.Host, done: done, prompt: dialog.NewMultilineField(st, "what is to be done")}
	f.prompt.Set(t.Prompt)
	f.title = dialog.NewField(st, t.Title, "the prompt's first line")
	f.harness = dialog.NewField(st, strings.Join(t.Harnesses, ","), "")
	f.harness.Suggest(cmp.Or(st.Config.Tasks.Harness, "the usual one") + "; several, joined by commas, each do it once")
	f.after = dialog.NewField(st, strings.Join(t.After, ","), "no task; ids or titles, joined by commas")
	f.fix = dialog.NewField(st, "", "0: how often a failed check goes back to the agent")
	if t.Fix > 0 {
		f.fix.Set(fmt.Sprint(t.Fix))
	}
	if t.Land {
		f.land = 1
	}
	f.Rows = []dialog.FormRow{
		{Label: "Prompt", Height: 5, Field: f.prompt}, {Label: "Agent", Field: f.harness}, {Label: "After", Field: f.after},
		{Label: "When done", Options: []string{"await review", "land if the check passes"}, Chosen: &f.land},
		{Label: "Fixes", Field: f.fix}, {Label: "Title", Field: f.title},
	}
	return f
}

func editForm(st *state.State, t api.Task, done func(string)) *form {
	f := newForm(st, t, done)
	f.heading, f.edited = "Edit task "+t.ID, t
	return f
}

// addForm proposes the project on show or, for a task that is to follow another, that one's.
func addForm(st *state.State, after *api.Task, done func(string)) *form {
	t := api.Task{Prompt: st.Drafts[draftKey]}
	t.Host, t.Cwd = api.SplitProject(st.Tabs.Project)
	if after != nil {
		t.Host, t.Cwd, t.After = after.Host, after.Cwd, []string{after.ID}
	}
	if t.Host == "" {
		t.Cwd = paths.Tilde(t.Cwd)
	}
	f := newForm(st, t, done)
	f.heading = strings.TrimSuffix("New task on "+t.Host, " on ")
	f.folder, f.cost = dialog.NewField(st, t.Cwd, "the home folder"), dialog.NewField(st, "", "no cap; US dollars")
	var modes []string
	for _, m := range api.ApprovalModes {
		modes = append(modes, string(m))
	}
	f.Rows = append(f.Rows, dialog.FormRow{Label: "Folder", Field: f.folder}, dialog.FormRow{Label: "Max cost", Field: f.cost},
		dialog.FormRow{Label: "Approvals", Options: modes, Chosen: &f.approvals})
	for _, r := range f.remembered() {
		if last := st.Drafts[draftKey+" "+r.Label]; r.Field != nil {
			r.Field.Set(last)
		} else {
			*r.Chosen = max(0, slices.Index(r.Options, last))
		}
	}
	return f
}

// Add opens the form for a new task.
func Add(st *state.State) { st.OpenDialog(addForm(st, nil, func(string) { st.OpenDialog(nil) })) }

// remembered returns the rows that the next new task starts with.
func (f *form) remembered() []dialog.FormRow {
	return slices.DeleteFunc(slices.Clone(f.Rows), func(r dialog.FormRow) bool {
		return slices.Contains([]*dialog.Field{f.prompt, f.title, f.after, f.folder}, r.Field)
	})
}

func (f *form) Closed() {
	if f.edited.ID != "" {
		return
	}
	f.st.Drafts[draftKey] = f.prompt.Text()
	for _, r := range f.remembered() {
		if r.Field != nil {
			f.st.Drafts[draftKey+" "+r.Label] = r.Field.Text()
		} else {
			f.st.Drafts[draftKey+" "+r.Label] = r.Options[*r.Chosen]
		}
	}
}

func (f *form) Handle(e keymap.Event) bool {
	switch {
	case e.Cancels():
		f.done("")
	case e.KeyName() == "Enter":
		if err := f.send(); err != nil {
			f.Problem = err.Error()
		}
	default:
		f.Edit(e)
	}
	return true
}

func typed(field *dialog.Field) string { return strings.TrimSpace(field.Text()) }

func (f *form) send() error {
	o := api.TaskOptions{Land: f.land == 1, After: []string{}}
	o.Prompt, o.Title, o.Harness = typed(f.prompt), typed(f.title), typed(f.harness)
	for ref := range strings.SplitSeq(typed(f.after), ",") {
		if ref = strings.TrimSpace(ref); ref != "" {
			o.After = append(o.After, ref)
		}
	}
	var err error
	if o.Fix, err = strconv.Atoi(cmp.Or(typed(f.fix), "0")); err != nil {
		return errors.New("fixes: write a whole number")
	}
	if was := f.edited; was.ID != "" {
		submit(f, api.EditTask, changes(was, o), func(t api.Task) string { return t.ID })
		return nil
	}
	if typed(f.cost) != "" {
		if o.MaxCost, err = api.ParseAmount(typed(f.cost)); err != nil {
			return fmt.Errorf("max cost: %w", err)
		}
	}
	o.Cwd, o.Host, o.Inherit, o.ApprovalMode = typed(f.folder), f.host, state.Environment(f.host), api.ApprovalModes[f.approvals]
	submit(f, api.AddTask, api.AddTaskRequest{TaskOptions: o, Key: rand.Text()}, func(t api.AddedTask) string {
		f.prompt.Set("")
		f.Closed()
		f.st.Inform(strings.Join(append([]string{"Added “" + t.Title + "”"}, t.Warnings...), "; ") + ".")
		return t.ID
	})
	return nil
}

// changes returns a request for only what differs, since a task that has started refuses the rest.
func changes(was api.Task, now api.TaskOptions) api.EditTaskRequest {
	req := api.EditTaskRequest{
		TaskRef: api.TaskRef{ID: was.ID}, Prompt: differs(strings.TrimSpace(was.Prompt), now.Prompt),
		Title: differs(was.Title, cmp.Or(now.Title, was.Title)), Harness: differs(strings.Join(was.Harnesses, ","), now.Harness),
		Land: differs(was.Land, now.Land), Fix: differs(was.Fix, now.Fix),
	}
	if !slices.Equal(was.After, now.After) {
		req.After = &now.After
	}
	return req
}

func differs[T comparable](was, now T) *T {
	if was == now {
		return nil
	}
	return &now
}

// submit holds the keys, so that those typed ahead go to whatever follows the form.
func submit[In, Out any](f *form, op api.Op[In, Out], in In, accepted func(Out) (task string)) {
	release := f.st.HoldKeys()
	f.sending, f.Problem = true, ""
	state.Try(f.st, op, in, func(out Out, err error) {
		defer release()
		switch f.sending = false; {
		case err != nil && f.st.Dialog == f:
			f.Problem = err.Error()
		case err != nil:
			f.st.ShowError(err)
		case f.st.Dialog == f:
			f.done(accepted(out))
		default:
			accepted(out)
		}
	})
}

func (f *form) Hints() []canvas.Item {
	return f.RowHints(map[bool]string{true: "add", false: "save"}[f.edited.ID == ""], canvas.Item{})
}

func (f *form) Draw(c *canvas.Canvas, screen image.Rectangle) {
	var progress []term.Row
	if f.sending {
		progress = text.Paragraph("◌ Saving…", text.Muted, dialog.FormWidth(screen))
	}
	f.DrawRows(c, f.st, screen, f.heading, progress)
}
