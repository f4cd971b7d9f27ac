package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/client"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

// raise puts a request in the queue as a script would, and returns a function that waits for its decision.
func raise(r *rig.Rig, request harness.Request) func() harness.Decision {
	request.Key = rand.Text()
	c, decided := dialRig(r), make(chan harness.Decision, 1)
	go func() {
		d, _ := client.CallRetrying(context.Background(), c, api.Ask, api.AskRequest{Request: request})
		decided <- d
	}()
	r.AwaitApproval(request.Summary)
	return func() harness.Decision {
		r.T.Helper()
		rig.Await(r.T, "the decision of "+request.Summary, func() (bool, string) { return len(decided) > 0, "" })
		return <-decided
	}
}

var (
	twoQuestions = harness.Request{Kind: harness.QuestionRequest, Summary: "Which colour?", Questions: []harness.Question{
		{Text: "Which colour?", Header: "Colour", Options: []harness.Option{{Label: "Red", Description: "warm"}, {Label: "Blue"}}},
		{Text: "Which sizes?", Multiple: true, Options: []harness.Option{{Label: "Small"}, {Label: "Medium"}, {Label: "Large"}}},
	}}
	samplePlan = harness.Request{
		Kind: harness.PlanRequest, Summary: "The plan", Plan: "# The plan\n\n1. Write **tests**\n2. Ship <b>it</b>\n",
		Accepts: []harness.Option{{Label: "Ask for each edit"}, {Label: "Accept edits"}},
	}
)

// pressUntil presses a key until it is taken: one that comes just after an item has appeared is refused.
func (u user) pressUntil(key, what string, taken func() bool) {
	u.r.T.Helper()
	rig.Await(u.r.T, what, func() (bool, string) {
		if taken() {
			return true, ""
		}
		u.Keys(key)
		rig.Await(u.r.T, "the key's effect", func() (bool, string) {
			return taken() || strings.Contains(u.Screen(), "Not answered"), u.Screen()
		})
		return taken(), u.Screen()
	})
}

func TestQuestionsAndPlansAreAnsweredInTheMinibuffer(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Setenv("EDITOR", r.Write("editor", "#!/bin/sh\nsed -i 's/Ship/Review/' \"$1\""))
	shell := r.Shell()
	u := sitDown(r, 100, 30)
	focus := func(request harness.Request, shows string) func() harness.Decision {
		u.awaitGone("a script")
		decided := raise(r, request)
		u.awaitMinibuffer(request.Summary)
		u.press("a")
		u.Await(shows)
		return decided
	}

	decided := focus(twoQuestions, "Type an answer")
	u.Keys("Down", "Enter", "1", "3", "Enter")
	if got, want := decided().Answers, []harness.Answer{{Labels: []string{"Blue"}}, {Labels: []string{"Small", "Large"}}}; !reflect.DeepEqual(got, want) {
		t.Errorf("the answers are %+v", got)
	}
	decided = focus(twoQuestions, "Type an answer")
	u.Keys("3", "2", "Enter", "Enter")
	if got := fmt.Sprint(decided().Answers); got != "[2 Small]" {
		t.Errorf("with free text, the answers are %s", got)
	}

	decided = focus(samplePlan, "Write tests")
	u.Keys("2")
	if d := decided(); !d.Allowed() || d.Accept != "Accept edits" {
		t.Errorf("the plan got %+v", d)
	}
	decided = focus(samplePlan, "Write tests")
	u.Keys("e")
	mustSay(t, decided().Reason, "-2. Ship", "+2. Review")
	u.Await("Your changes went back")
	u.expectFocus(shell)
}

func TestAScriptAsksForAChoiceOrText(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Must("daemon", "start")
	asking := r.Start(r.Command("ask", "Where to?", "--option", "staging", "--option", "production"))
	id := r.AwaitApproval("Where to?").ID
	mustSay(t, r.Must("inbox", id), "2 production", "construct answer "+id)
	r.Refused(2, "construct answer", "approve", id)
	r.Refused(2, "no free text", "answer", id, "the moon")
	r.CrashDaemon()
	r.Must("answer", id, "2")
	if res := asking(); res.Code != 0 || res.Stdout != "production\n" {
		t.Errorf("%+v", res)
	}
	asking = r.Start(r.Command("ask", "--text", "Version?"))
	fetch[struct{}](serve(r, "127.0.0.1:0"), 204, "POST /v1/approvals/"+r.AwaitApproval("Version?").ID+"/answers", `{"answers":["1.2, final"]}`)
	if res := asking(); res.Stdout != "1.2, final\n" {
		t.Errorf("%+v", res)
	}
}

func smithInRepository(t *testing.T) (*rig.Rig, *model.Server) {
	r, m := rigInRepository(t), model.Start(t)
	r.Setenv("ANTHROPIC_BASE_URL", m.URL)
	r.Setenv("ANTHROPIC_API_KEY", smithKey)
	return r, m
}

func TestOneKeyMakesARuleThatSettlesEveryWorktree(t *testing.T) {
	t.Parallel()
	r, m := smithInRepository(t)
	m.On("short", model.Shell("git status -s"), model.Say("done"))
	m.On("long", model.Shell("git status --long"), model.Say("done"))
	r.Shell()
	first, second := r.NewSession("--worktree", "--prompt", "short", "smith"), r.NewSession("--worktree", "--prompt", "long", "smith")
	elsewhere := r.NewSession("--cwd", r.Home, "smith")
	r.AwaitApproval("status -s")
	r.AwaitApproval("status --long")
	r.Must("send", elsewhere, "short")
	r.AwaitState(elsewhere, harness.Blocked)

	u := sitDown(r, 120, 30)
	u.awaitMinibuffer("git status")
	u.press("a")
	u.Await("R rule")
	u.Keys("R")
	u.awaitMinibuffer("Allow in work:", "Bash(git status *)")
	u.Keys("Tab")
	u.awaitMinibuffer("Allow in this session")
	u.Keys("Tab", "Tab", "Enter")
	u.Await("settled 2 requests")
	for _, id := range []string{first, second} {
		r.Must("result", id)
		if e := eventsOfType(r.Events(id), harness.ApprovalResolved)[0]; e.By != "rule" || e.Rule != "Bash(git status *)" {
			t.Errorf("the transcript has %+v", e)
		}
	}
	r.CrashDaemon()
	if rules := rig.JSON[api.Rules](r, "rules", "--json").Rules; len(rules) != 1 || rules[0].Project != r.Work || r.Session(elsewhere).State != harness.Blocked {
		t.Errorf("the rules are %+v", rules)
	}
}

func TestTheInboxGroupsWarnsAndReplies(t *testing.T) {
	t.Parallel()
	r, m := smithInRepository(t)
	m.On("build", model.Shell("touch built"), model.Say("It is **built**."))
	m.On("stray", model.Shell("echo x >"+filepath.Join(r.Home, "outside")+"; echo x >main.go"), model.Say("gave up"))
	m.On("break", model.Fail(400, "the model is broken"))
	m.On("thanks", model.Say("welcome"))
	mustSay(t, runInside(r, r.Shell("--title", "holder"), "construct room lease claim main.go"), "status 0")
	start := func(title, prompt string, until harness.State) string {
		id := r.NewSession("--worktree", "--title", title, "--prompt", prompt, "smith")
		r.AwaitState(id, until)
		return id
	}
	one, two := start("one", "build", harness.Blocked), start("two", "build", harness.Blocked)
	start("stray", "stray", harness.Blocked)
	start("broken", "break", harness.Idle)
	kinds := func() (list string) {
		for _, item := range rig.Call(r, api.ListInbox, api.None{}) {
			if !aboutReview(item) {
				list += fmt.Sprint(item.Title, " ", item.Kind, " ", len(item.Approvals), "; ")
			}
		}
		return list
	}
	if got := kinds(); got != "one command 2; stray command 1; broken failed 0; " {
		t.Fatalf("the inbox has %s", got)
	}

	u := sitDown(r, 100, 30, "attach", "holder")
	u.press("I")
	u.Await("The same from two")
	u.Keys("y", "y") // the second comes before the next item can have been read
	u.Await("it writes outside its folder")
	u.Await("has leased")
	r.Must("result", one)
	r.Must("result", two)
	u.pressUntil("n", "the denial", func() bool { return len(r.Approvals()) == 0 })
	u.Await("turn failed")
	if fileExists(filepath.Join(r.Home, "outside")) {
		t.Error("a key answered a request that was not yet on the screen")
	}
	u.pressUntil("y", "the failure to be seen", func() bool { return !strings.Contains(kinds(), "broken") })
	u.Await("It is built.")
	u.pressUntil("r", "the reply's prompt", func() bool { return strings.Contains(u.Screen(), " To ") })
	u.enter("thanks")
	rig.Await(t, "the reply", func() (bool, string) { return len(m.Asked("thanks")) > 0, u.Screen() })
	u.Await("Inbox")
}

func aboutReview(item api.InboxItem) bool {
	return len(item.Approvals) == 0 && item.Kind != api.AnswerItem && item.Kind != api.FailedItem
}

func TestRulesFromTheCommandLine(t *testing.T) {
	t.Parallel()
	r, m := smithInRepository(t)
	decision := func(args ...string) string {
		got := rig.JSON[api.RuleTest](r, append([]string{"rules", "test", "--json"}, args...)...)
		return strings.TrimSpace(string(got.Decision) + " " + got.Rule)
	}
	r.Configure("[rules]\nallow = [\n  'Bash(npm test *)',\n  'Bash(oops',\n]\n")
	r.Refused(1, "config.toml:4: rules.allow", "rules")
	r.Refused(2, "malformed", "rules", "add", "allow", "Bash(a && b)")
	r.Configure("[rules]\nallow = ['Bash(npm test *)']\nask = ['Bash(git push *)']\ndeny = ['Bash(rm -rf *)']\n")
	r.Write(filepath.Join(r.Home, ".claude/settings.json"), "\ufeff"+`{"permissions": {"allow": ["Bash(ls:*)", "Task(x)"], "deny": ["Read(.env)"]}}`)
	if res := r.Run("rules", "import", "claude"); res.Code != 0 || !strings.Contains(res.Stderr, "Task(x)") {
		t.Errorf("%+v", res)
	}
	for line, want := range map[string]string{
		"npm test && ls": "allow Bash(npm test *), Bash(ls:*)", "npm test; touch x": "ask", "git push": "ask Bash(git push *)",
		"X=1 rm -rf /": "deny Bash(rm -rf *)", "Read(.env)": "deny Read(.env)",
	} {
		if got := decision(line); got != want {
			t.Errorf("%s: %s", line, got)
		}
	}

	for _, command := range []string{"rm -rf main.go", "git push", "git log -1", "git log -2", "git log -3"} {
		m.On("run "+command, model.Shell(command), sayResults())
	}
	id := r.NewSession("smith")
	for _, command := range []string{"git log -1", "git log -2", "git log -3"} {
		r.Must("send", id, "run "+command)
		r.Must("approve", "--always", r.AwaitApproval(command).ID)
		r.Must("result", id)
	}
	mustSay(t, r.Must("rules", "suggest"), "Bash(git log *)")
	for _, rule := range rig.JSON[api.Rules](r, "rules", "--json", "--session", id).Rules {
		if rule.Session == id && strings.HasSuffix(rule.Rule, "git log -1") {
			r.Must("rules", "remove", rule.ID)
		}
	}
	r.Must("send", "--wait", id, "run git log -2")
	r.Must("send", id, "run git log -1")
	r.AwaitApproval("git log -1")

	r.Must("approval-mode", id, "always-approve")
	mustSay(t, r.Must("send", "--wait", id, "run rm -rf main.go"), "rule Bash(rm -rf *) denies")
	r.Write("secret.env", "token=1\n")
	r.Must("rules", "add", "deny", "Read(secret.env)")
	m.On("search", model.Use("grep", toolArgs{"pattern": "token=|package"}), sayResults())
	if found := r.Must("send", "--wait", id, "search"); strings.Contains(found, "token") || !strings.Contains(found, "main.go") {
		t.Errorf("the search found %s", found)
	}
	r.Must("send", id, "run git push")
	r.Refused(1, "always asked about", "approve", "--always", r.AwaitApproval("git push").ID)
	for _, rule := range rig.JSON[api.Rules](r, "rules", "--json").Rules {
		if want := map[string]int{"Bash(rm -rf *)": 1, "Bash(git push *)": 1}[rule.Rule]; rule.Config && rule.Decided != want {
			t.Errorf("%+v", rule)
		}
	}
	mustSay(t, runInside(r, shellAgent(r), "construct rules add allow Bash"), "only a person may add rules", "status 1")
}

func TestClaudesQuestionAndPlanAreAnsweredInTheMinibuffer(t *testing.T) {
	t.Parallel()
	eachMode(t, func(t *testing.T, a *tuiAgent) {
		a.model.On("ask me", colourAndSizes("claude"), repeatResult)
		a.model.On("plan it", model.Use("EnterPlanMode", toolArgs{}), a.writePlan(), model.Use("ExitPlanMode", toolArgs{}), repeatResult)
		a.start()
		a.Must("approval-mode", a.session, "always-approve")
		u := sitDown(a.Rig, 100, 32, "attach", a.Shell())

		a.Must("send", a.session, "ask me")
		u.awaitMinibuffer("Which colour?")
		u.press("a")
		u.Await("Type an answer")
		u.Keys("2", "1", "3", "Enter")
		a.wantInAnswer("Blue", "Big", "Small")

		a.Must("send", a.session, "plan it")
		a.awaitKind(harness.PlanRequest)
		u.awaitMinibuffer("plan")
		u.press("a")
		u.Await("Paint it.")
		u.Keys("y")
		a.wantInAnswer("approved")
	}, "claude")
}

func TestTypedWordsAreAnAnswerOrNothing(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Shell()
	u := sitDown(r, 100, 30)
	open := harness.Request{Kind: harness.QuestionRequest, Summary: "Name?", Questions: []harness.Question{{Text: "Name?"}}}
	decided := raise(r, open)
	u.awaitMinibuffer("Name?")
	u.press("a")
	u.Await("Type your answer")
	u.enter("1.2 yes")
	if got := fmt.Sprint(decided().Answers); got != "[1.2 yes]" {
		t.Errorf("the minibuffer answered %s", got)
	}

	decided, declined := raise(r, open), raise(r, twoQuestions)
	raise(r, harness.Request{Kind: harness.CommandRequest, Summary: "touch danger", Command: "touch danger"})
	u.awaitMinibuffer("Name?")
	u.press("I")
	u.Await("Inbox 1 of 3")
	u.enter("new key")
	if got := fmt.Sprint(decided().Answers); got != "[new key]" {
		t.Errorf("the inbox answered %s", got)
	}
	u.Await("Inbox 1 of 2")
	u.pressUntil("Delete", "the question to be declined", func() bool { return len(r.Approvals()) == 1 })
	u.Await("Inbox 1 of 1")
	u.Keys("oh yes")
	u.Await("looks like typed text")
	if declined().Allowed() || len(r.Approvals()) != 1 {
		t.Errorf("what waits is %+v", r.Approvals())
	}
}
