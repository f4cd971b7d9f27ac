package tools

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"

	"construct/internal/api"
)

func taskTools() []Tool {
	return []Tool{
		define("agentd_task_add", Changes,
			"Add a task to the user's queue, for work that can be done later and apart from yours. It runs in a worktree "+
				"of its own, from the target branch, within your scope and budget, and then awaits the user's review. "+
				"Its agent knows nothing of your conversation, so write a complete prompt.",
			(*Kit).addTask),
		define("agentd_task_list", Reads, "List the tasks in the queue with their states, or describe one with its prompt.",
			(*Kit).listTasks),
	}
}

type newTaskInput struct {
	Prompt  string   `json:"prompt" jsonschema:"What is to be done."`
	Title   string   `json:"title,omitempty" jsonschema:"A few words. Default: the prompt's first line."`
	Harness string   `json:"harness,omitempty" jsonschema:"An agent from agentd_list_harnesses. Default: yours."`
	Cwd     string   `json:"cwd,omitempty" jsonschema:"A folder of the repository. Default: yours."`
	After   []string `json:"after,omitempty" jsonschema:"Ids of tasks that must land first."`
	Fix     int      `json:"fix,omitempty" jsonschema:"How often a failed check is handed back to its agent."`
	MaxCost float64  `json:"max_cost,omitempty" jsonschema:"A cap of its own, in US dollars."`
}

func (k *Kit) addTask(ctx context.Context, in newTaskInput) (Result, error) {
	me, err := k.self(ctx)
	if err != nil {
		return Result{}, err
	}
	req, err := k.childRequest(ctx, childInput{Harness: cmp.Or(in.Harness, me.Agent, me.Harness), Title: in.Title, Cwd: in.Cwd})
	if err != nil {
		return Result{}, err
	}
	req.Prompt, req.MaxCost = in.Prompt, in.MaxCost
	added, err := callRetrying(ctx, k, api.AddTask, api.AddTaskRequest{
		TaskOptions: api.TaskOptions{CreateRequest: req, After: in.After, Fix: in.Fix}, Key: rand.Text(),
	})
	added.Prompt = ""
	return asJSON(added, err)
}

type taskListInput struct {
	ID  string `json:"task_id,omitempty" jsonschema:"Describe only this task."`
	All bool   `json:"all,omitempty" jsonschema:"Include those that have landed or were cancelled."`
}

// briefTask is what an agent needs of a task in a list.
type briefTask struct {
	ID       string        `json:"id"`
	Title    string        `json:"title"`
	State    api.TaskState `json:"state"`
	Detail   string        `json:"detail,omitempty"`
	Project  string        `json:"project"`
	After    []string      `json:"after"`
	Sessions []string      `json:"sessions"`
}

func (k *Kit) listTasks(ctx context.Context, in taskListInput) (Result, error) {
	if in.ID != "" {
		return asJSON(callRetrying(ctx, k, api.GetTask, api.TaskRef{ID: in.ID}))
	}
	queue, err := callRetrying(ctx, k, api.ListTasks, api.None{})
	var list []briefTask
	for _, t := range slices.DeleteFunc(queue.Tasks, func(t api.Task) bool { return t.State.Closed() && !in.All }) {
		list = append(list, briefTask{t.ID, t.Title, t.State, t.Detail, t.Project, t.After, t.Sessions})
	}
	if len(list) == 0 {
		return Textf("No tasks."), err
	}
	return asJSON(list, err)
}
