package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

func listTasks(r *rig.Rig) []api.Task { return rig.Call(r, api.ListTasks, api.None{}).Tasks }

// awaitTask waits for a task to be in a state, with some text in its detail.
func awaitTask(r *rig.Rig, ref string, state api.TaskState, detail string) (task api.Task) {
	r.T.Helper()
	rig.Await(r.T, fmt.Sprintf("task %s to be %s: %s", ref, state, detail), func() (bool, string) {
		task = rig.Call(r, api.GetTask, api.TaskRef{ID: ref})
		return task.State == state && strings.Contains(task.Detail, detail), r.Run("task", "list").Stdout + r.Run("list", "--all").Stdout
	})
	return task
}

func addTask(r *rig.Rig, args ...string) string {
	r.T.Helper()
	return r.Must(append([]string{"task", "add", "--approvals", "always-approve"}, args...)...)
}

func TestTwelveTasksRunOnClaudeAndCodexThroughACrashAFailingCheckAndAQuotaError(t *testing.T) {
	t.Parallel()
	r, m := projectRig(t)
	r.Configure("[tasks]\nparallel = 3\n[quota]\non_limit = ['codex']\n[worktree]\ncheck = '! grep -l BROKEN *.txt'\n")
	midTurn, lastChance := model.NewGate(), model.NewGate()
	write := func(n int, text string) model.Reply { return model.Shell(fmt.Sprintf("echo %s >>%d.txt", text, n)) }
	for n := 1; n <= 12; n++ {
		m.On(fmt.Sprintf("job %d.", n), write(n, "$(ls *.txt)"), model.Say(fmt.Sprintf("Wrote file %d.", n)))
	}
	m.On("job 2.", write(2, "two"), model.Say("Wrote file 2.").After(midTurn))
	m.On("job 5.", write(5, "BROKEN"), model.Say("Wrote file 5."))
	m.On("job 6.", write(6, "BROKEN"), model.Say("Wrote file 6."))
	m.On("The project's check failed", model.Shell("echo mended >5.txt"), model.Say("Mended it."))
	m.On("job 11.", write(11, "begun"), model.Fail(400, "Your credit balance is too low").After(lastChance))
	m.On("taking over work from another agent", write(11, "finished"), model.Say("Finished file 11."))

	r.Must("task", "pause")
	plan := []struct {
		harness string
		options []string
		want    api.TaskState
	}{
		1: {"claude", []string{"--land"}, api.TaskLanded}, {"codex", []string{"--land"}, api.TaskLanded},
		{"claude", []string{"--land", "--after", "job 1.", "--after", "job 2."}, api.TaskLanded},
		{"codex", []string{"--land", "--after", "job 3."}, api.TaskLanded},
		{"claude", []string{"--land", "--fix", "1"}, api.TaskLanded}, {"codex", []string{"--land"}, api.TaskFailed},
		{"claude", []string{"--land", "--after", "job 6."}, api.TaskWaiting},
		{"codex", nil, api.TaskReview}, {"codex", []string{"--after", "job 8."}, api.TaskWaiting},
		{"codex", []string{"--after", "job 4."}, api.TaskCancelled},
		{"claude", []string{"--land", "--after", "job 4.", "--after", "job 5."}, api.TaskLanded},
		{"claude", []string{"--land", "--after", "job 11."}, api.TaskLanded},
	}
	for n := 1; n < len(plan); n++ {
		addTask(r, append(plan[n].options, "--harness", plan[n].harness, fmt.Sprintf("job %d.", n))...)
	}
	r.Must("task", "cancel", "job 10.")
	r.Must("task", "resume")
	<-midTurn.Reached()
	r.CrashDaemon()
	midTurn.Release()
	awaitTask(r, "job 3.", api.TaskLanded, "")
	r.CrashDaemon()
	awaitTask(r, "job 11.", api.TaskRunning, "")
	lastChance.Release()
	awaitTask(r, "job 12.", api.TaskLanded, "")
	r.Refused(1, "the check failed", "task", "wait")

	tasks := rig.JSON[[]api.Task](r, "task", "list", "--json")
	for i, task := range tasks {
		n, starts := i+1, 1
		if task.State == api.TaskWaiting || task.State == api.TaskCancelled {
			starts = 0
		}
		asked := slices.DeleteFunc(m.Asked(task.Title), func(q model.Request) bool {
			return len(q.Results) > 0 || strings.Contains(q.Prompt, "taking over")
		})
		if task.State != plan[n].want || len(task.Sessions) != starts || len(asked) != starts {
			t.Errorf("task %d was put to the model %d times, and is %+v", n, len(asked), task)
		}
	}
	if got := len(r.Sessions()); got != 10 { // nine that started, and one that took over
		t.Errorf("there are %d sessions", got)
	}
	mustSay(t, tasks[6].Detail, `held by "job 6."`, "which failed")
	mustSay(t, tasks[8].Detail, `held by "job 8."`, "awaits review")
	if files := r.Git("ls-files", "*.txt"); files != "1.txt\n11.txt\n12.txt\n2.txt\n3.txt\n4.txt\n5.txt" {
		t.Errorf("the target has %q", files)
	}
	mustHold(t, filepath.Join(r.Work, "11.txt"), "begun\nfinished\n")
	mustHold(t, filepath.Join(r.Work, "5.txt"), "mended\n")
	mustSay(t, r.Git("show", "main:3.txt"), "1.txt", "2.txt")
	mustSay(t, m.Asked("taking over work")[0].Prompt, "job 11.", "echo begun >>11.txt", "Credit balance", "added 11.txt +1")
	if last := r.Session(tasks[11].Sessions[0]); last.Harness != "codex" {
		t.Errorf("the last task started on %s, which was out of quota", last.Harness)
	}
	if kinds := inboxKinds(r); len(kinds) != 2 || !slices.Contains(kinds, api.CheckItem) || !slices.Contains(kinds, api.ReviewItem) {
		t.Errorf("the inbox has %v", kinds)
	}
	mustSay(t, r.Must("digest"), "Landed (7)", "Failed (1)", "Awaits review (1)", "Still to do (2)", "approved by always-approve")
	mustSay(t, r.Must("usage", "--by", "harness"), "claude", "codex", "out of quota")

	r.Must("land", tasks[7].Sessions[0])
	if got := r.Must("task", "wait", "job 9."); got != "review" {
		t.Errorf("the task after the reviewed one is %s", got)
	}
}

func TestTasksKeepToTheirOrderAndLimitAndGoOnAfterAPowerCut(t *testing.T) {
	t.Parallel()
	r, m := smithInRepository(t)
	r.Configure("[tasks]\nparallel = 1\n")
	gate := model.NewGate()
	m.On("slow job", model.Shell("echo half >slow"), model.Say("Never said.").After(gate))
	m.On("cut short because", model.Shell("echo whole >>slow"), model.Say("Finished."))
	slow := addTask(r, "--land", "slow job")
	<-gate.Reached()
	first := addTask(r, "--harness", "shell", "--land", "--title", "first", "echo first >>order")
	second := addTask(r, "--harness", "shell", "--land", "--title", "second", "echo second >>order")
	awaitTask(r, first, api.TaskWaiting, "1 run at once")
	r.Must("task", "edit", second, "--position", "1")
	r.Refused(1, "has started", "task", "edit", slow, "another prompt")
	cutPower(r)
	r.Must("task", "wait")
	mustHold(t, filepath.Join(r.Work, "slow"), "half\nwhole\n")
	mustHold(t, filepath.Join(r.Work, "order"), "second\nfirst\n")
	if got := len(r.Sessions()); got != 3 {
		t.Errorf("there are %d sessions", got)
	}
}

func TestAFailedTaskHoldsThoseAfterItUntilItIsRetried(t *testing.T) {
	t.Parallel()
	r := rigInRepository(t)
	r.Configure("[tasks]\nharness = 'shell'\n")
	a := addTask(r, "--land", "--title", "a", "echo a >a; exit 3")
	b := addTask(r, "--land", "--title", "b", "--after", a, "cp a b")
	c := addTask(r, "--title", "c", "--after", "b", "cp b c")
	r.Refused(1, `held by "a"`, "task", "wait", c)
	r.Refused(2, "cycle", "task", "edit", a, "--after", c)
	r.Refused(2, "cycle", "task", "edit", c, "--after", c)
	r.Refused(1, "there is no task", "task", "add", "--after", "nothing", "true")
	r.Refused(2, "needs a prompt", "task", "add", " ")
	r.Refused(2, "no local branch", "task", "add", "--base", "nowhere", "true")
	r.Refused(1, "nothing to retry", "task", "retry", b)
	old := awaitTask(r, a, api.TaskFailed, "").Sessions[0]
	r.Must("task", "edit", a, "echo mended >a")
	r.Must("task", "retry", a)
	r.Must("task", "wait", c)
	mustHold(t, filepath.Join(r.Work, "b"), "mended\n")
	if s := r.Session(old); !s.Archived || s.Worktree == nil {
		t.Errorf("the first try is %+v", s)
	}
	r.Refused(1, "has landed", "task", "cancel", a)

	// A task that is added in a worktree belongs to the checkout, and outlasts the worktree.
	reviewed := r.Session(awaitTask(r, c, api.TaskReview, "").Sessions[0])
	d := addTask(r, "--cwd", reviewed.Cwd, "--after", c, "--land", "cp c d")
	r.Refused(3, "awaits review", "task", "wait", d)
	r.Must("task", "edit", c, "--land")
	r.Must("task", "wait", "--for", "landed", d)
	mustHold(t, filepath.Join(r.Work, "d"), "mended\n")
}

func TestATaskThatConflictsGoesBackToItsAgentAndThenLands(t *testing.T) {
	t.Parallel()
	r, m := smithInRepository(t)
	gate := model.NewGate()
	m.On("change it", model.Shell("echo theirs >main.go"), model.Say("Changed.").After(gate))
	m.On("could not land", model.Shell("git commit -qam mine; git merge main; echo both >main.go; git commit -qam merged"), model.Say("Merged."))
	task := addTask(r, "--land", "change it")
	<-gate.Reached()
	r.Write("main.go", "ours\n")
	r.Git("commit", "-qam", "ours")
	gate.Release()
	if got := r.Must("task", "wait", task); got != "landed" {
		t.Fatal(r.Must("task", "show", task))
	}
	mustHold(t, filepath.Join(r.Work, "main.go"), "both\n")
}

func TestAChecklistIsImportedOnce(t *testing.T) {
	t.Parallel()
	r, _ := smithInRepository(t)
	r.Must("task", "pause")
	const list = "# Tonight\n\n- [x] Done before\n- [ ] Add a flag\n  Call it --all.\n\n  - [ ] with a test\n* [ ] Fix the café\n"
	ids := strings.Fields(r.Must("task", "import", "--in-order", r.Write("plain.md", list)))
	r.Write("windows.md", "\ufeff"+strings.ReplaceAll(list+"- [ ] Something new\n", "\n", "\r\n"))
	again := r.Run("task", "import", "--in-order", "windows.md")
	mustSay(t, again.Stderr, "1 added, 2 imported before, 1 ticked off")
	tasks := listTasks(r)
	if len(ids) != 2 || len(tasks) != 3 || tasks[2].Title != "Something new" || !slices.Equal(tasks[2].After, ids[1:]) {
		t.Fatalf("got %v and %+v", ids, tasks)
	}
	mustSay(t, r.Must("task", "show", ids[0]), "Add a flag\n\nCall it --all.\n\n- [ ] with a test")
	r.Refused(2, "no checklist", "task", "import", r.Write("prose.md", "Only words.\n"))
	r.Refused(1, "nothing was imported", "task", "import", r.Write("long.md", "- [ ] fine\n- [ ] long\n  "+strings.Repeat("x", api.MaxTaskPrompt)))
	if got := len(listTasks(r)); got != 3 {
		t.Errorf("a refused import left %d tasks", got)
	}
}

func TestTheBestOfTwoIsComparedAndPickedInTheTUI(t *testing.T) {
	t.Parallel()
	r, m := smithInRepository(t)
	r.Configure("[worktree]\ncheck = 'grep -q good answer'\n[prices.good]\ninput = 1000\noutput = 1000\n")
	m.On("solve it",
		model.From(func(q model.Request) model.Reply { return model.Shell("echo " + q.Model + " >answer") }),
		model.From(func(q model.Request) model.Reply { return model.Say("My way is " + q.Model + ".") }))
	u := sitDown(r, 140, 40)
	u.press("T")
	u.Await("There are no tasks")
	u.Keys("a", "solve it", "Tab", "smith:anthropic:poor,smith:anthropic:good", "Tab", "Tab", "Space")
	u.Keys("Shift+Tab", "Shift+Tab", "Shift+Tab", "Shift+Tab", "Left", "Enter")
	u.Await("1 of 2 agents have work to compare")
	u.Keys("Enter")
	for _, text := range []string{"failed", "passed", "+1 -0 in 1", "~$0.30", "My way is poor.", "+good"} {
		u.Await(text)
	}
	task := listTasks(r)[0]
	r.Refused(1, "does not name one agent", "task", "pick", task.ID, "smith")
	u.Keys("p", "2", "Enter")
	awaitTask(r, task.ID, api.TaskLanded, "")
	mustHold(t, filepath.Join(r.Work, "answer"), "good\n")
	if other := r.Session(task.Sessions[0]); !other.Archived || other.Worktree == nil {
		t.Errorf("the other is %+v", other)
	}
	u.press("U")
	u.Await("The last 7 days, by day")
	u.Keys("Tab", "Tab")
	u.Await("poor")
}

func TestTheMembersOfAGroupAreComparedAndPickedLikeThoseOfATask(t *testing.T) {
	t.Parallel()
	r, m := smithInRepository(t)
	m.On("which model", model.From(func(q model.Request) model.Reply { return model.Say("I am " + q.Model) }))
	group := r.NewSession("--mode", "headless", "group", "smith:anthropic:one", "smith:anthropic:two")
	r.Must("send", "--wait", group, "which model")
	c := rig.JSON[api.Comparison](r, "compare", group, "--json").Candidates
	if len(c) != 2 || c[1].Answer != "I am two" || c[1].Spend.Tokens() == 0 || c[1].Time == 0 {
		t.Fatalf("got %+v", c)
	}
	r.Must("task", "pick", group, c[1].Session.ID)
	if lost, kept := r.Session(c[0].Session.ID), r.Session(c[1].Session.ID); !lost.Archived || kept.Archived {
		t.Errorf("got %+v and %+v", lost, kept)
	}
}

func TestTheBoardOrdersAndCancelsTasksAndTheDigestGreetsTheUser(t *testing.T) {
	t.Parallel()
	r := rigInRepository(t)
	r.Configure("[tasks]\nharness = 'shell'\n[digest]\nafter = '1ms'\n")
	r.Must("task", "pause")
	for _, name := range []string{"one", "two", "three"} {
		addTask(r, "--title", "make "+name, "--land", "touch "+name)
	}
	u := sitDown(r, 80, 24)
	u.press("T")
	u.Await("PAUSED")
	u.Keys("Down", "Down", "K", "K", "Down", "x", "y")
	awaitTask(r, "make one", api.TaskCancelled, "")
	if first := listTasks(r)[0]; first.Title != "make three" {
		t.Errorf("the first is %+v", first)
	}
	u.press("d")
	u.AwaitExit()
	r.Must("task", "resume")
	r.Must("task", "wait")
	r.Open(80, 24).Await("Landed (2)")
}

func TestAnAgentsTaskHasItsScopeAndBudgetAndCannotLandByItself(t *testing.T) {
	t.Parallel()
	r, m := smithInRepository(t)
	m.On("plan the work", model.Use("agentd_task_add", map[string]string{"prompt": "the later work"}),
		model.Shell("construct task add --land --harness smith more"), model.Use("agentd_task_list", struct{}{}), sayResults())
	said := r.Must("run", "--approvals", "always-approve", "--max-tokens", "100000", "--deny-tool", "write_file", "smith", "plan the work")
	mustSay(t, said, "only a person may have work land", `"title":"the later work"`)
	task := awaitTask(r, "the later work", api.TaskReview, "changed no file")
	s := r.Session(task.Sessions[0])
	if len(s.Budgets) != 1 || s.Budgets[0].ID != task.AddedBy || !slices.Contains(s.Scope.DenyTools, "write_file") || s.Parent != "" {
		t.Errorf("its session is %+v", s)
	}
}

func TestATaskWaitsForTrustInTheRepositorysCheck(t *testing.T) {
	t.Parallel()
	r := rigInRepository(t)
	r.Write(".construct/config.toml", "[worktree]\ncheck = 'test -e made'\n")
	added := r.Run("task", "add", "--harness", "shell", "touch made")
	mustSay(t, added.Stderr, "construct trust")
	awaitTask(r, "touch made", api.TaskWaiting, "construct trust")
	r.Must("approve", r.AwaitApproval("test -e made").ID)
	awaitTask(r, "touch made", api.TaskReview, "its check passed")
}

func TestATaskRunsOnAnotherHostAndOverHTTP(t *testing.T) {
	t.Parallel()
	r, far := withHost(t)
	far.Git("init", "-q")
	far.Git("commit", "-qm", "first", "--allow-empty")
	first := addTask(r, "--host", "far", "--cwd", far.Work, "--harness", "shell", "--land", "echo far >made")
	s := serve(r, "127.0.0.1:0")
	second := fetch[api.Task](s, 201, "POST /v1/tasks",
		fmt.Sprintf(`{"host":"far","cwd":%q,"harness":"shell","prompt":"cp made copy","after":[%q]}`, far.Work, first))
	done := fetch[api.Task](s, 200, "GET /v1/tasks/"+second.ID+"/wait", "")
	if !strings.HasPrefix(first, "far:") || done.State != api.TaskReview || !slices.Equal(done.After, []string{first}) {
		t.Fatalf("got %s and %+v", first, done)
	}
	if copied, _ := os.ReadFile(filepath.Join(r.Session(done.Sessions[0]).Cwd, "copy")); string(copied) != "far\n" {
		t.Errorf("it started without the work before it: %q", copied)
	}
	if items := rig.Call(r, api.ListInbox, api.None{}); len(items) != 1 || items[0].Task != second.ID {
		t.Errorf("the inbox has %+v", items)
	}
	fetch[api.Task](s, 200, "POST /v1/tasks/"+second.ID+"/cancel", "")
	r.AwaitState(done.Sessions[0], harness.Done)
	mustSay(t, r.Must("task", "list"), "landed", "cancelled")
}

func TestATaskTakesANamedAgentsModelAndScope(t *testing.T) {
	t.Parallel()
	r, m := smithInRepository(t)
	r.Configure("[agents.fixer]\nharness = 'smith'\nmodel = 'anthropic:named'\nworkspace_write = true\nsystem_prompt = 'Be brief.'\n")
	m.On("mend it", model.Shell("echo mended >file; echo out >~/outside"), model.Say("Mended."))
	r.Must("task", "wait", addTask(r, "--harness", "fixer", "--land", "mend it"))
	mustHold(t, filepath.Join(r.Work, "file"), "mended\n")
	if _, err := os.Stat(filepath.Join(r.Home, "outside")); err == nil || m.Asked("mend it")[0].Model != "named" {
		t.Errorf("it wrote outside its worktree, or asked %s", m.Asked("mend it")[0].Model)
	}
}

func TestOneOfTwoModelsIsPickedByItsEntry(t *testing.T) {
	t.Parallel()
	r, _ := smithInRepository(t)
	id := addTask(r, "--harness", "smith:anthropic:one,smith:anthropic:two", "hello")
	both := awaitTask(r, id, api.TaskReview, "2 of 2").Sessions
	r.Refused(1, both[0]+" (smith:anthropic:one) or "+both[1]+" (smith:anthropic:two)", "task", "pick", id, "smith")
	r.Must("task", "pick", id, "smith:anthropic:two")
	if kept := listTasks(r)[0].Sessions; !slices.Equal(kept, both[1:]) {
		t.Errorf("of %v it kept %v", both, kept)
	}
}

func TestTheDigestNamesEachTaskOnceAndALandingInOneLine(t *testing.T) {
	t.Parallel()
	r, m := smithInRepository(t)
	m.On("ask first", model.Shell("touch asked"))
	r.Must("task", "wait", addTask(r, "--harness", "shell", "--land", "touch landed"))
	awaitTask(r, r.Must("task", "add", "ask first"), api.TaskRunning, "needs you")
	r.AwaitApproval("touch asked")
	d := rig.JSON[api.Digest](r, "digest", "--json")
	if len(d.Decisions) != 1 || len(d.Open) != 0 || len(d.Landed) != 1 || !strings.HasSuffix(d.Landed[0].Summary, "the session archived") {
		t.Errorf("got %+v", d)
	}
}
