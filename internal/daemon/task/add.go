package task

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/api"
	"construct/internal/daemon/access"
	"construct/internal/daemon/check"
	"construct/internal/daemon/launch"
	"construct/internal/daemon/session"
	"construct/internal/sys/git"
)

// Add puts a task at the end of the queue.
func (s *Service) Add(ctx context.Context, by access.Caller, in api.AddTaskRequest) (out api.AddedTask, err error) {
	if err := checkPrompt(in.Prompt); err != nil {
		return out, err
	}
	d, err := s.draft(ctx, by, in.TaskOptions)
	if err != nil {
		return out, err
	}
	var id string
	err = s.commit(d.env, func(st *state) (held []*task, err error) {
		if i := slices.IndexFunc(st.Tasks, func(t *task) bool { return t.Key == in.Key }); i >= 0 && in.Key != "" {
			id = st.Tasks[i].ID
			return nil, nil
		}
		t := d.withPrompt(in.Title, in.Prompt)
		id, t.Key = t.ID, in.Key
		return []*task{t}, st.add(t)
	})
	if err != nil {
		return out, err
	}
	out.Task, err = s.Get(api.TaskRef{ID: id})
	out.Warnings = d.warnings
	return out, err
}

// Import adds a task for each open item of a checklist that is new to the project. It adds all of them or none.
func (s *Service) Import(ctx context.Context, by access.Caller, in api.ImportRequest) (out api.Imported, err error) {
	items, err := readChecklist(in.Checklist)
	if err != nil {
		return out, err
	}
	in.Title, in.Prompt = "", items[0].prompt
	d, err := s.draft(ctx, by, in.TaskOptions)
	if err != nil {
		return out, err
	}
	var added []*task
	project := git.Locate(d.Request.Cwd).Project()
	err = s.commit(d.env, func(st *state) ([]*task, error) {
		var previous *task
		for _, item := range items {
			key := fmt.Sprintf("%.12x", sha256.Sum256([]byte(project+"\x00"+item.identity)))
			switch i := slices.IndexFunc(st.Tasks, func(t *task) bool { return t.Key == key }); {
			case item.done:
				out.Checked++
			case st.Imported[key]:
				out.Known++
				if i >= 0 && st.Tasks[i].State != api.TaskCancelled {
					previous = st.Tasks[i]
				}
			default:
				t := d.withPrompt("", item.prompt)
				if in.InOrder && previous != nil {
					t.After = append(slices.Clip(t.After), previous.ID)
				}
				if err := cmp.Or(checkPrompt(item.prompt), st.add(t)); err != nil {
					return nil, fmt.Errorf("nothing was imported, because of %q: %w", t.Request.Title, err)
				}
				t.Key, st.Imported[key], previous, added = key, true, t, append(added, t)
			}
		}
		return added, nil
	})
	if err != nil {
		return api.Imported{}, err
	}
	out.Added = []api.Task{}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range added {
		out.Added, out.Warnings = append(out.Added, t.view()), d.warnings
	}
	out.Warnings = append(out.Warnings, leftOut(in.Checklist, items)...)
	return out, nil
}

func checkPrompt(prompt string) error {
	switch {
	case strings.TrimSpace(prompt) == "":
		return api.Errorf(api.Invalid, "a task needs a prompt")
	case len(prompt) > api.MaxTaskPrompt:
		return api.Errorf(api.TooLarge, "a task's prompt is over the limit of %d KiB; put it in a file and name that",
			api.MaxTaskPrompt>>10)
	}
	return nil
}

func checkFix(times int) error {
	if times < 0 || times > check.MaxFixes {
		return api.Errorf(api.Invalid, "a failed check can be handed back from 0 to %d times", check.MaxFixes)
	}
	return nil
}

// draft is the checked options of new tasks.
type draft struct {
	task
	env      []string
	warnings []string
}

func (d draft) withPrompt(title, prompt string) *task {
	t := d.task
	t.ID, t.CreatedAt, t.State, t.StateSince = strings.ToLower(rand.Text()[:6]), time.Now(), api.TaskWaiting, time.Now()
	t.Request.Title, t.Request.Prompt = cmp.Or(strings.TrimSpace(title), titleOf(prompt)), prompt
	t.reset()
	return &t
}

func titleOf(prompt string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(prompt), "\n")
	return shorten(first, 60)
}

// draft refuses now whatever would keep a task from starting later.
func (s *Service) draft(ctx context.Context, by access.Caller, in api.TaskOptions) (d draft, err error) {
	r := in.CreateRequest
	switch {
	case r.Branch != "" || r.CopyChanges || r.Once:
		return d, api.Errorf(api.Invalid,
			"a task starts from its target in a branch of its own, so branch, copy_changes and once cannot be set")
	case in.Land && by.Agent:
		return d, by.MustBePerson("have work land without review")
	}
	if err := cmp.Or(checkFix(in.Fix), r.Check()); err != nil {
		return d, err
	}
	if len(r.Inherit) == 0 {
		r.Inherit = s.Sessions.Env(by.Session)
	}
	d.Origin = s.Sessions.OriginOf(by, &r)
	d.AddedBy, d.Origin.Parent = d.Origin.Parent, "" // it outlasts the agent that added it
	d.env, d.After, d.Land, d.Squash, d.Fix = r.Inherit, in.After, in.Land, in.Squash, in.Fix
	if r.Harness == "" {
		r.Harness, d.warnings = s.defaultHarness(ctx, d.env)
	}
	if d.Members, err = members(r.Harness); err != nil {
		return d, err
	}
	r.Cwd = launch.Absolute(r.Cwd, d.env, harness.Env(d.env).Get("HOME"))
	if err := launch.CheckFolder(r.Cwd); err != nil {
		return d, err
	}
	r.Cwd, r.Base = s.outsideWorktrees(r.Cwd, r.Base)
	if r.Base, err = git.Target(ctx, r.Cwd, r.Base, d.env); err != nil {
		return d, err
	}
	r.Harness, r.Inherit, r.Host, r.SetupKey, r.Watched = "", nil, "", "", false
	d.Request = r
	d.Project, _, _ = session.ProjectOf(r.Cwd, nil)
	warnings, err := s.vet(&d.task, d.env)
	d.warnings = append(d.warnings, warnings...)
	return d, err
}

// defaultHarness returns the configured agent or else, with a remark, the first agent CLI that is installed, or smith.
func (s *Service) defaultHarness(ctx context.Context, env []string) (id string, remarks []string) {
	settings, _ := s.Config.Reload() // vet gives any mistake
	if id = cmp.Or(settings.Tasks.Harness, settings.DefaultHarness); settings.Tasks.Harness != "" || id != catalog.OfKind(harness.KindShell).ID {
		return id, nil
	}
	agents := slices.DeleteFunc(launch.Harnesses(ctx, settings, env, false), func(h api.Harness) bool {
		return !h.Installed || launch.Adapter(h.ID).Kind != harness.KindAgent
	})
	if i := slices.IndexFunc(agents, func(h api.Harness) bool { return launch.Adapter(h.ID).Binary != "" }); len(agents) > 0 {
		id = agents[max(0, i)].ID
	}
	return id, []string{"it runs on " + id + "; --harness, or harness under [tasks] in config.toml, names another"}
}

func members(list string) (members []string, err error) {
	for member := range strings.SplitSeq(list, ",") {
		members = append(members, strings.TrimSpace(member))
	}
	switch {
	case slices.Contains(members, ""):
		return nil, api.Errorf(api.Invalid, "%q has an empty name; write harnesses such as claude,codex", list)
	case len(members) > api.MaxCandidates:
		return nil, api.Errorf(api.TooLarge, "a task can have at most %d harnesses", api.MaxCandidates)
	}
	return members, nil
}

// outsideWorktrees turns a folder in a session's worktree, which may be gone by the time that a task starts, into the
// same folder of its checkout.
func (s *Service) outsideWorktrees(dir, target string) (string, string) {
	for range api.MaxLiveSessions {
		root := git.Locate(dir).Root
		owner, ok := s.Sessions.WorktreeOwner(filepath.Base(root))
		if !ok || owner.Worktree.Path != root {
			break
		}
		target = cmp.Or(target, owner.Worktree.Target)
		if dir = owner.Worktree.Repo + strings.TrimPrefix(git.Resolve(dir), root); launch.CheckFolder(dir) != nil {
			dir = owner.Worktree.Repo
		}
	}
	return dir, target
}

// vet plans each of a task's sessions, and returns what its author should know.
func (s *Service) vet(t *task, env []string) (warnings []string, err error) {
	for _, member := range t.Members {
		p, err := s.Sessions.Plan(t.order(attempt{Member: member}, env))
		switch {
		case err != nil:
			return nil, err
		case p.Adapter.Kind == harness.KindGroup:
			return nil, api.Errorf(api.Invalid, "to give a task to several agents, name them: --harness claude,codex")
		case p.Adapter.Kind == harness.KindRelay:
			return nil, api.Errorf(api.Invalid, "to run a task on another machine, use --host")
		case p.Adapter.Kind != harness.KindAgent && p.Adapter.Kind != harness.KindShell && !launch.Driven(p.Adapter, p.Mode):
			return nil, api.Errorf(api.Invalid, "%s has no turns in %s mode, so a task could not tell when it is done", member, p.Mode)
		case t.Fix > 0 && !launch.Can(p.Adapter, p.Mode, harness.CanResume) && p.Mode == harness.Headless:
			return nil, api.Errorf(api.Invalid, "%s takes only one prompt, so it cannot honour --fix", member)
		case s.Config.Get().Budget.Daily > 0 && p.Adapter.Agent && !launch.Can(p.Adapter, p.Mode, harness.CanCap):
			warnings = append(warnings, member+" reports no usage during a turn, so the daily budget cannot interrupt it")
		}
	}
	switch c, err := s.Commands(t.Request.Cwd); {
	case err != nil:
		return nil, err
	case s.checkTrust(t.Request.Cwd) != nil:
		warnings = append(warnings, "it waits, since "+c.ErrUntrusted().Error())
	case c.Check == "" && t.Land:
		warnings = append(warnings, "no check is configured, so it will land unchecked; see check under [worktree]")
	case c.Check == "" && t.Fix > 0:
		warnings = append(warnings, "no check is configured, so --fix does nothing; see check under [worktree]")
	}
	return warnings, nil
}

func (st *state) add(t *task) error {
	if st.open() >= api.MaxOpenTasks {
		return api.Errorf(api.TooLarge, "%d tasks are open, which is the limit; land or cancel some", api.MaxOpenTasks)
	}
	if err := st.setAfter(t, t.After); err != nil {
		return err
	}
	st.Tasks = append(st.Tasks, t)
	return nil
}

func (st *state) open() (count int) {
	for _, t := range st.Tasks {
		if !t.State.Closed() {
			count++
		}
	}
	return count
}

// setAfter has a task wait for others. It refuses a cycle.
func (st *state) setAfter(t *task, refs []string) error {
	var ids []string
	for _, ref := range refs {
		other, err := st.find(ref)
		if err != nil {
			return err
		}
		for before := range st.before(&task{After: []string{other.ID}}) {
			if before.ID == t.ID {
				return api.Errorf(api.Invalid, "%s cannot wait for %s, since that would make a cycle", t, other)
			}
		}
		if !slices.Contains(ids, other.ID) {
			ids = append(ids, other.ID)
		}
	}
	t.After = ids
	return nil
}
