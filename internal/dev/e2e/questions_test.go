package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/api"
	"construct/internal/dev/e2e/agents"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

// colourAndSizes is a call of the harness's tool that asks for a colour, and then for sizes.
func colourAndSizes(id string) model.Reply {
	options := func(labels ...string) (all []harness.Option) {
		for _, label := range labels {
			all = append(all, harness.Option{Label: label, Description: "as it says"})
		}
		return all
	}
	colour := toolArgs{"question": "Which colour?", "header": "Colour", "options": options("Red", "Blue")}
	size := toolArgs{"question": "Which sizes?", "header": "Size", "options": options("Big", "Medium", "Small")}
	tool, several := "AskUserQuestion", "multi_select"
	switch id {
	case "claude":
		several, colour["multiSelect"] = "multiSelect", false
	case "gemini":
		tool, several, colour["type"], size["type"] = "ask_user", "multiSelect", "choice", "choice"
	case "grok":
		tool = "ask_user_question"
	case "opencode":
		tool, several = "question", "multiple"
	case "smith":
		tool, several = "ask_user", "multiple"
	case "codex": // which takes only one option
		colour["id"], size["id"] = "colour", "size"
		return model.Use("request_user_input", toolArgs{"questions": []toolArgs{colour, size}})
	}
	size[several] = true
	return model.Use(tool, toolArgs{"questions": []toolArgs{colour, size}})
}

var repeatResult = model.From(func(r model.Request) model.Reply { return model.Say("Got " + r.LastResult()) })

func (a *tuiAgent) offers(c harness.Capability) bool {
	if a.headless() {
		return slices.Contains(catalog.Find(a.cli.id).Run.Capabilities, c)
	}
	return a.can(c)
}

func (a *tuiAgent) wantInAnswer(words ...string) {
	a.T.Helper()
	for _, word := range words {
		if r := a.result(); !strings.Contains(r.Text, word) {
			a.T.Fatalf("the model was not told %q: %+v", word, r)
		}
	}
}

// awaitKind waits for a request of this kind that the queue can answer.
func (a *tuiAgent) awaitKind(kind harness.RequestKind) (found api.Approval) {
	a.T.Helper()
	rig.Await(a.T, "a "+string(kind), func() (bool, string) {
		for _, found = range a.Approvals() {
			if found.Kind == kind && !found.InPane {
				return true, ""
			}
		}
		return false, fmt.Sprintf("%+v", a.Approvals())
	})
	return found
}

func withSmith(t *testing.T) *tuiAgent {
	a := &tuiAgent{Rig: rig.New(t), cli: tuiCLI{id: "smith"}, model: model.Start(t), mode: []string{"--size", "80x24"}}
	a.Setenv("OPENAI_BASE_URL", a.model.URL+"/v1")
	a.Setenv("CONSTRUCT_SMITH_MODEL", "openai:m1")
	return a
}

func answersQuestions(t *testing.T, a *tuiAgent) {
	a.model.On("ask me", colourAndSizes(a.cli.id), repeatResult)
	sizes := "Big,Small"
	if a.cli.id == "codex" { // which otherwise asks only in plan mode
		sizes = "Small"
		a.start("--", "-c", "features.default_mode_request_user_input=true")
	} else {
		a.start()
	}
	a.Must("approval-mode", a.session, "always-approve")
	a.Must("send", a.session, "ask me")
	q := a.awaitKind(harness.QuestionRequest)
	if len(q.Questions) != 2 || q.Questions[0].Text != "Which colour?" || q.Questions[1].Options[2].Label != "Small" {
		t.Fatalf("the questions are %+v", q.Questions)
	}
	a.Must("answer", q.ID, "2", sizes)
	a.wantInAnswer(append(strings.Split(sizes, ","), "Blue")...)
	if text := a.result().Text; strings.Contains(text, "Red") || strings.Contains(text, "Medium") {
		t.Errorf("the model was told of options that were not chosen: %s", text)
	}
	if !q.Questions[0].Closed {
		a.Must("send", a.session, "ask me again")
		a.Must("answer", a.awaitKind(harness.QuestionRequest).ID, "a dark green", "2")
		a.wantInAnswer("a dark green", "Medium")
	}
	a.Must("send", a.session, "ask me in vain")
	a.Must("deny", a.awaitKind(harness.QuestionRequest).ID)
	a.result()
	a.awaitRest()
}

func TestQuestionsAreAnsweredFromTheQueue(t *testing.T) {
	t.Parallel()
	t.Run("smith", func(t *testing.T) { answersQuestions(t, withSmith(t)) })
	eachMode(t, func(t *testing.T, a *tuiAgent) {
		if a.offers(harness.CanAnswer) {
			answersQuestions(t, a)
		}
	})
}

func TestTheChatAnswersQuestions(t *testing.T) {
	t.Parallel()
	a := withSmith(t)
	a.model.On("ask me", colourAndSizes("smith"), repeatResult)
	a.start("--prompt", "ask me")
	a.AwaitOutput(a.session, "2. Blue")
	a.Must("keys", a.session, "Tab", "t", "green", "Enter")
	a.AwaitOutput(a.session, "3. Small")
	a.Must("keys", a.session, "1", "2", "3", "2", "Enter")
	a.wantInAnswer("green", "Big, Small")
	a.AwaitOutput(a.session, "green; Big, Small")
}

// writePlan writes a plan into the file that the CLI has named for it.
func (a *tuiAgent) writePlan() model.Reply {
	return model.From(func(r model.Request) model.Reply {
		path := regexp.MustCompile(regexp.QuoteMeta(a.Home) + `/[^\s"\\]*(plan[^\s"\\]*\.md|/plans\b)`).FindString(string(r.Body))
		if strings.HasSuffix(path, "/plans") {
			path += "/p.md"
		}
		return model.Write(path, "# The plan\n\nPaint it.\n")
	})
}

func TestPlansAreAnsweredFromTheQueue(t *testing.T) {
	t.Parallel()
	eachMode(t, func(t *testing.T, a *tuiAgent) {
		if !a.offers(harness.CanAnswer) {
			return
		}
		enter, exit := model.Use("EnterPlanMode", toolArgs{}), model.Use("ExitPlanMode", toolArgs{})
		if a.cli.id == "grok" {
			enter, exit = model.Use("enter_plan_mode", toolArgs{}), model.Use("exit_plan_mode", toolArgs{})
		}
		if a.cli.id == "gemini" {
			enter = model.Use("enter_plan_mode", toolArgs{})
			exit = model.Use("exit_plan_mode", toolArgs{"plan_filename": "p.md"})
		}
		a.model.On("plan it", enter, a.writePlan(), exit, model.Say("As you say."))
		a.model.On("did not accept the plan", model.Say("Noted."))
		a.model.On("propose it once more", exit, model.Say("Accepted."))
		a.start()
		a.Must("approval-mode", a.session, "always-approve")
		a.Must("send", a.session, "plan it")
		if a.cli.id == "gemini" { // which first asks to enter plan mode; the mode answers that unless its call is unknown
			if first := a.AwaitApproval("lan"); first.Kind != harness.PlanRequest {
				a.Run("approve", first.ID)
			}
		}
		plan := a.awaitKind(harness.PlanRequest)
		if !strings.Contains(plan.Plan, "Paint it.") {
			t.Errorf("the plan is %+v", plan)
		}
		a.Must("deny", plan.ID, "--reason", "sand it first")
		a.result()
		if !slices.ContainsFunc(a.model.Requests(), func(r model.Request) bool { return r.Mentions("sand it first") }) {
			t.Error("the feedback did not reach the model")
		}
		a.Must("send", a.session, "propose it once more")
		plan = a.awaitKind(harness.PlanRequest)
		way := map[string]string{"claude": "Accept edits", "gemini": "Accept edits"}[a.cli.id]
		rig.Call(a.Rig, api.Answer, api.AnswerRequest{ID: plan.ID, Approve: true, Accept: way})
		a.wantInAnswer("Accepted.")
		a.Must("approval-mode", a.session, "manual")
		a.model.On("carry it out", model.Write(filepath.Join(a.Work, "paint"), "x\n"), model.Say("Painted."))
		a.Must("send", a.session, "carry it out")
		if way == "" {
			a.Must("approve", a.awaitKind(harness.EditRequest).ID)
		}
		a.result()
		a.wantFile("paint", true)
	}, "claude", "gemini", "grok", "kimi")
}

func rulesHoldUnasked(t *testing.T, a *tuiAgent) {
	a.Git("init", "-q")
	secret := a.Write("secret.txt", "the password\n")
	read := map[string]model.Reply{
		"claude":   model.Use("Read", toolArgs{"file_path": secret}),
		"opencode": model.Use("read", toolArgs{"filePath": secret}),
		"pi":       model.Use("read", toolArgs{"path": secret}),
		"smith":    model.Use("read_file", toolArgs{"path": secret}),
		"codex":    model.Write(secret, "gone\n"), // which has no tool that reads
	}[a.cli.id]
	a.model.On("go ahead", model.Shell("touch free"), model.Shell("touch denied"), read, model.Shell("touch asked"),
		model.From(func(r model.Request) model.Reply { return model.Say(strings.Join(r.Results, " ")) }))
	a.Must("rules", "add", "deny", "Bash(touch denied)", "Read(secret.txt)", "Edit(secret.txt)")
	a.Must("rules", "add", "ask", "Bash(touch asked)")
	a.cli.gate = false
	a.start(append([]string{"--"}, a.cli.permissive...)...)
	a.Must("approval-mode", a.session, "always-approve")
	a.Must("send", a.session, "go ahead")
	asked := a.AwaitApproval("touch asked")
	a.wantFile("free", true)
	a.wantFile("asked", false)
	a.Must("approve", asked.ID)
	a.wantInAnswer("Bash(touch denied)", "(secret.txt)")
	a.wantFile("asked", true)
	a.wantFile("denied", false)
	if slices.ContainsFunc(a.model.Requests(), func(r model.Request) bool { return r.Mentions("the password") }) {
		t.Error("the model was shown a file that a rule denies")
	}
}

func TestRulesHoldForCallsThatNeedNoApproval(t *testing.T) {
	t.Parallel()
	t.Run("smith", func(t *testing.T) { rulesHoldUnasked(t, withSmith(t)) })
	eachMode(t, func(t *testing.T, a *tuiAgent) {
		if a.offers(harness.CanCheck) {
			rulesHoldUnasked(t, a)
		}
	})
}

func TestOneRuleServesThreeAgentsInThreeWorktrees(t *testing.T) {
	for name, mode := range map[string][]string{"interactive": {"--size", "100x32"}, "headless": {"--mode", "headless"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ids := []string{"claude", "codex", "gemini"}
			a := &tuiAgent{Rig: rig.New(t), model: model.Start(t), mode: mode}
			agents.Use(t, a.Rig, a.model.URL, ids...)
			a.AddPath(filepath.Dir(rig.Need(t, "make")))
			a.Write("Makefile", "test:\n\ttouch tested\n")
			a.Git("init", "-q")
			a.Git("add", ".")
			a.Git("commit", "-qm", "first")
			a.Must("rules", "add", "allow", "Bash(make test *)", "Bash(git status *)", "--project")
			a.Must("rules", "add", "deny", "Bash(touch never)", "--project")
			a.model.On("check it", model.ShellEscalated("make test && git status"), model.Say("It passes."))
			a.model.On("sneak in", model.ShellEscalated("make test; touch x"), model.Say("Done."))
			a.model.On("break a rule", model.ShellEscalated("touch never"), model.Say("Stopped."))
			for _, id := range ids {
				a.cli = tuiCLI{id: id}
				a.start("--worktree")
				a.Must("send", a.session, "check it", "--wait", "--timeout", "90s")
				cwd := a.Session(a.session).Cwd
				if _, err := os.Stat(cwd + "/tested"); err != nil ||
					!slices.Equal(a.decisions(), []string{"approved by rule"}) {
					t.Errorf("%s: %v, after\n%s", id, err, a.story())
				}
				a.Must("send", a.session, "sneak in")
				a.Must("approve", a.AwaitApproval("make test; touch x").ID)
				a.result()
				a.Run("send", a.session, "break a rule", "--wait", "--timeout", "90s") // some end the turn at a denial
				if _, err := os.Stat(cwd + "/never"); err == nil || a.awaitRest().Turn != 3 ||
					a.decisions()[2] != "denied by rule" {
					t.Errorf("%s went on after a denial by rule:\n%s", id, a.story())
				}
				a.Must("stop", a.session)
			}
		})
	}
}

func TestCodexsPlanIsAnsweredAfterItsTurn(t *testing.T) {
	t.Parallel()
	eachTUI(t, func(t *testing.T, a *tuiAgent) {
		proposal := func(text string) model.Reply {
			return model.Say("<proposed_plan>\n# The plan\n\n" + text + "\n</proposed_plan>\n")
		}
		a.model.On("plan it", proposal("Paint it."))
		a.model.On("sand it first", proposal("Sand it."))
		a.model.On("Implement the plan", model.Say("Carried out."))
		a.start()
		a.awaitRest()
		a.Must("approval-mode", a.session, "always-approve")
		a.Must("keys", a.session, "BTab")
		a.AwaitOutput(a.session, "Plan mode")
		mustSay(t, a.Must("send", "--wait", a.session, "plan it"), "Paint it.")
		plan := a.awaitKind(harness.PlanRequest)
		mustSay(t, plan.Plan, "Paint it.")
		a.Must("daemon", "restart")
		a.Must("deny", plan.ID, "--reason", "sand it first")
		rig.Await(t, "the second plan", func() (bool, string) {
			plan = a.awaitKind(harness.PlanRequest)
			return strings.Contains(plan.Plan, "Sand it."), plan.Plan
		})
		a.Must("approve", plan.ID)
		a.AwaitOutput(a.session, "Carried out.")
	}, "codex")
}
