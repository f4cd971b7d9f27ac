// Package tasks shows the task queue: a board of the tasks by state, the form that adds and edits one, and the
// comparison of agents that were given the same work.
package tasks

import (
	"slices"
	"time"

	"construct/internal/api"
	"construct/keymap"
	"construct/ui/canvas"
	"construct/ui/dialog"
	"construct/ui/layout"
	"construct/ui/state"
)

// Views are the other views that a task leads to.
type Views struct {
	Review, Land func(*state.State, *api.Session)
}

// column is the tasks of one state.
type column struct {
	title string
	tasks []api.Task
}

type board struct {
	st *state.State
	Views

	columns   []column
	selected  string // a task's id
	at, row   int    // where that task is
	tops      [5]int // the first card on show in each column
	top       int    // the first row on show, where the columns are stacked
	stacked   bool
	described api.Task // the selected task, with its prompt and cost

	// After a move the waiting tasks are shown in this order for a moment, since updates from before it may still arrive.
	order   []api.Task
	movedAt time.Time
}

const orderLasts = 2 * time.Second

// Open opens the board, on a task if one is named.
func Open(st *state.State, views Views, task string) {
	st.OpenDialog(&board{st: st, Views: views, selected: task})
}

func (b *board) Closed() {}

func columnsOf(tasks []api.Task) []column {
	columns := []column{{title: "Waiting"}, {title: "Running"}, {title: "Review"}, {title: "Failed"}, {title: "Done"}}
	for _, t := range tasks {
		i := slices.Index([]api.TaskState{api.TaskWaiting, api.TaskRunning, api.TaskReview, api.TaskFailed}, t.State)
		if i < 0 {
			i = len(columns) - 1
		}
		columns[i].tasks = append(columns[i].tasks, t)
	}
	slices.SortStableFunc(columns[len(columns)-1].tasks, func(a, b api.Task) int { return b.StateSince.Compare(a.StateSince) })
	return columns
}

// sync follows the queue, and returns the selected task. The selection stays on its task as that changes state.
func (b *board) sync() (t api.Task, ok bool) {
	b.columns = columnsOf(b.st.Fleet.Queue.Tasks)
	if time.Since(b.movedAt) < orderLasts {
		slices.SortStableFunc(b.columns[0].tasks, func(x, y api.Task) int { return place(b.order, x.ID) - place(b.order, y.ID) })
	}
	for i, c := range b.columns {
		if row := slices.IndexFunc(c.tasks, func(t api.Task) bool { return t.ID == b.selected }); row >= 0 {
			b.at, b.row = i, row
			return b.describe(c.tasks[row]), true
		}
	}
	if b.at = slices.IndexFunc(b.columns, func(c column) bool { return len(c.tasks) > 0 }); b.at < 0 {
		return t, false
	}
	b.row, t = 0, b.columns[b.at].tasks[0]
	if b.selected == "" { // else it is a new one, which the next update brings
		b.selected = t.ID
	}
	return b.describe(t), true
}

// place returns where a task is in a list, or else the end.
func place(tasks []api.Task, id string) int {
	if i := slices.IndexFunc(tasks, func(t api.Task) bool { return t.ID == id }); i >= 0 {
		return i
	}
	return len(tasks)
}

// describe fetches what the queue's list leaves out.
func (b *board) describe(t api.Task) api.Task {
	if b.described.ID != t.ID {
		b.described = api.Task{ID: t.ID}
	}
	if b.described.State != t.State {
		b.described.State = t.State
		state.Try(b.st, api.GetTask, api.TaskRef{ID: t.ID}, func(full api.Task, _ error) { // without it, less is shown
			if b.described.ID == full.ID {
				b.described.Prompt, b.described.Spend = full.Prompt, full.Spend
			}
		})
	}
	t.Prompt, t.Spend = b.described.Prompt, b.described.Spend
	return t
}

func (b *board) moveRows(step int) {
	tasks, row := b.columns[b.at].tasks, b.row
	if b.stacked {
		tasks = nil
		for i, c := range b.columns {
			if tasks = append(tasks, c.tasks...); i < b.at {
				row += len(c.tasks)
			}
		}
	}
	b.selected = tasks[layout.Clamp(row+step, 0, len(tasks)-1)].ID
}

func (b *board) moveColumns(step int) {
	for i := b.at + step; i >= 0 && i < len(b.columns); i += step {
		if tasks := b.columns[i].tasks; len(tasks) > 0 {
			if b.stacked {
				b.row = 0
			}
			b.selected = tasks[min(b.row, len(tasks)-1)].ID
			return
		}
	}
}

func (b *board) Handle(e keymap.Event) bool {
	const page = 10
	_, chosen := b.sync()
	keys, name := b.keys(), e.KeyName()
	rows, moves := e.Motion(page, false)
	switch i := slices.IndexFunc(keys, func(k dialog.Key) bool { return k.Name == name }); {
	case i >= 0:
		keys[i].Press()
	case e.Cancels() || name == "q":
		b.st.OpenDialog(nil)
	case !chosen:
	case name == "Right" || name == "l" || name == "Tab":
		b.moveColumns(1)
	case name == "Left" || name == "h" || name == "Shift+Tab":
		b.moveColumns(-1)
	case moves:
		b.moveRows(rows)
	}
	return true
}

// keys returns what can be done now, the most useful first.
func (b *board) keys() (keys []dialog.Key) {
	st := b.st
	t, chosen := b.sync()
	offer := func(can bool, name, label string, press func()) {
		if can {
			keys = append(keys, dialog.Key{Name: name, Label: label, Press: press})
		}
	}
	var s *api.Session
	if len(t.Sessions) == 1 {
		s = st.Fleet.Sessions[t.Sessions[0]]
	}
	ref, open := api.TaskRef{ID: t.ID}, chosen && !t.State.Closed()
	hasWork, reviews := s != nil && s.Worktree != nil, s != nil && t.State == api.TaskReview
	offer(len(t.Sessions) > 1, "Enter", "compare", func() { Compare(st, b.Views, t.ID) })
	offer(reviews, "Enter", "review", func() { b.Review(st, s) })
	offer(s != nil && !reviews, "Enter", "open", func() { st.Show(s.ID, api.Here) })
	offer(true, "a", "add", func() { b.add(nil) })
	offer(chosen && (t.State == api.TaskFailed || t.State == api.TaskCancelled || t.State == api.TaskReview), "R", "retry", func() {
		dialog.Confirm(st, "Start “"+t.Title+"” afresh, and archive its sessions?", func() {
			state.Call(st, api.RetryTask, api.RetryRequest{TaskRef: ref, Inherit: state.Environment(t.Host)}, nil)
		})
	})
	offer(open, "x", "cancel", func() {
		dialog.Confirm(st, "Cancel “"+t.Title+"”?", func() { state.Call(st, api.CancelTask, ref, nil) })
	})
	offer(chosen && t.State != api.TaskLanded, "e", "edit", func() {
		state.Call(st, api.GetTask, ref, func(full api.Task) {
			if st.Dialog == b {
				st.OpenDialog(editForm(st, full, b.reopen))
			}
		})
	})
	offer(t.State == api.TaskWaiting, "K", "earlier", func() { b.reorder(t, -1) })
	offer(t.State == api.TaskWaiting, "J", "later", func() { b.reorder(t, 1) })
	offer(reviews, "o", "open", func() { st.Show(s.ID, api.Here) })
	offer(hasWork && !reviews, "D", "changes", func() { b.Review(st, s) })
	offer(hasWork && reviews, "L", "land", func() { b.Land(st, s) })
	offer(open, "A", "add after it", func() { b.add(&t) })
	paused := st.Fleet.Queue.Paused
	offer(true, "p", map[bool]string{false: "pause", true: "resume"}[paused], func() { Pause(st) })
	return keys
}

func (b *board) reopen(task string) {
	if b.described = (api.Task{}); task != "" {
		b.selected = task
	}
	b.st.OpenDialog(b)
}

func (b *board) add(after *api.Task) { b.st.OpenDialog(addForm(b.st, after, b.reopen)) }

// reorder moves a waiting task one place in its host's queue.
func (b *board) reorder(t api.Task, step int) {
	peers := slices.DeleteFunc(slices.Clone(b.columns[b.at].tasks), func(other api.Task) bool { return other.Host != t.Host })
	from := place(peers, t.ID)
	to := from + step
	if to < 0 || to >= len(peers) {
		return
	}
	b.order, b.movedAt = slices.Clone(b.columns[b.at].tasks), time.Now()
	i, j := place(b.order, t.ID), place(b.order, peers[to].ID)
	b.order[i], b.order[j] = b.order[j], b.order[i]
	release := b.st.HoldKeys()
	state.Try(b.st, api.EditTask, api.EditTaskRequest{TaskRef: api.TaskRef{ID: t.ID}, Position: to + 1}, func(_ api.Task, err error) {
		if release(); err != nil {
			b.movedAt = time.Time{}
			b.st.ShowError(err)
		}
	})
}

// Pause stops this machine's queue from starting tasks, or lets it again.
func Pause(st *state.State) {
	paused := !st.Fleet.Queue.Paused
	state.Call(st, api.PauseTasks, api.PauseRequest{Paused: paused}, func(api.None) {
		st.Inform(map[bool]string{true: "The queue is paused. Tasks that run go on.", false: "The queue goes on."}[paused])
	})
}

func (b *board) Hints() (items []canvas.Item) {
	for i, k := range b.keys() {
		items = append(items, canvas.KeyHint(k.Name, k.Label, i))
	}
	return append(items, canvas.KeyHint("Esc", "close", 0))
}
