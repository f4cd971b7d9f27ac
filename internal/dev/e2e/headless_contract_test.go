package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

// TestHeadlessContract holds one conversation with every adapter, and asks the same of each.
func TestHeadlessContract(t *testing.T) {
	for _, id := range headlessAgents() {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			s := newSubject(t, id)
			if id == "opencode" || id == "pi" {
				s.options = append(s.options, "--gate")
			}
			s.model.On("greetings", model.Think("They greet me.", "Good day."))
			s.model.On("do you recall our first words", model.From(func(r model.Request) model.Reply {
				if !r.Mentions("Good day.") {
					return model.Say("Who are you?")
				}
				return model.Say("We have met.")
			}))
			c := contract{s, s.converse()}
			t.Cleanup(func() {
				if t.Failed() {
					t.Log(s.Run("events", c.session).Stdout, s.Run("approvals").Stdout)
				}
			})
			c.answers()
			c.usesTools()
			c.obeysDenial()
			c.reachesTheFleet()
			c.writesAWidget()
			c.isInterrupted()
			c.fails()
			c.survivesDeathAndNoise()
			c.forks()
			for i, e := range s.Events(c.session) {
				if e.Seq != int64(i+1) {
					t.Fatalf("event %d has seq %d", i+1, e.Seq)
				}
			}
		})
	}
}

type contract struct {
	*subject
	session string
}

// checkUsage checks that a turn counts its own calls to the model, and no others.
func (c contract) checkUsage(res api.Result, calls int64) {
	c.T.Helper()
	res.Usage.CostUSD = 0
	if want := (harness.Usage{Input: 100 * calls, Cached: 40 * calls, Output: 10 * calls}); c.can(harness.CanUsage) &&
		res.Usage != want {
		c.T.Errorf("turn %d used %+v, want %+v", res.Turn, res.Usage, want)
	}
}

func (c contract) answers() {
	const prompt = "--greetings, \"café\" $HOME\nand a second line"
	res, events := c.result(c.send(c.session, prompt), harness.Completed)
	if res.Text != "Good day." || res.ProviderSessionID == "" || res.Turn != 1 {
		c.T.Errorf("first turn: %+v", res)
	}
	c.checkUsage(res, 1)
	if said := eventsOfType(events, harness.Message); len(said) != 2 || said[0].Text != prompt ||
		len(eventsOfType(events, harness.TurnEnded)) != 1 {
		c.T.Errorf("want the prompt, the answer and one end in %+v", events)
	}
	c.AwaitOutput(c.session, "Good day.")
	if c.standIn {
		return
	}
	if len(c.model.Asked(prompt)) == 0 || strings.Contains(c.read("argv"), "greetings") {
		c.T.Errorf("the prompt must reach the model unchanged, and not through the arguments: %s", c.read("argv"))
	}
	if thoughts := eventsOfType(events, harness.Reasoning); len(thoughts) != 1 ||
		!strings.Contains(thoughts[0].Text, "They greet me.") {
		c.T.Errorf("reasoning: %+v", thoughts)
	}
}

func (c contract) answer(about string, approve bool) {
	rig.Call(c.Rig, api.Answer, api.AnswerRequest{ID: c.AwaitApproval(about).ID, Approve: approve})
}

func (c contract) usesTools() {
	if c.id == "aider" || c.id == "muse" { // they tell of no tools
		return
	}
	c.model.On("an errand", model.ShellEscalated("echo ran-it | tee errand.txt"), model.Say("Done."))
	sent, calls := c.send(c.session, "an errand"), int64(1)
	if !c.standIn {
		calls++
		c.answer("errand.txt", true)
	}
	res, events := c.result(sent, harness.Completed)
	c.checkUsage(res, calls)
	uses, results := eventsOfType(events, harness.ToolUse), eventsOfType(events, harness.ToolResult)
	if len(uses) != 1 || len(results) != 1 || uses[0].ID != results[0].ID || uses[0].Name == "" ||
		!strings.Contains(string(uses[0].Input), "errand") || !strings.Contains(*results[0].Output, "ran-it") ||
		*results[0].IsError {
		c.T.Fatalf("want one call and its result, got %+v and %+v", uses, results)
	}
	if asked := eventsOfType(events, harness.ApprovalRequested); !c.standIn &&
		(len(asked) != 1 || asked[0].Seq < uses[0].Seq) {
		c.T.Errorf("want one approval, after its call: %+v", asked)
	}
}

func (c contract) obeysDenial() {
	if c.standIn {
		return
	}
	c.model.On("some mischief", model.ShellEscalated("echo x > mischief.txt"), model.Say("Very well."))
	sent := c.send(c.session, "some mischief")
	c.answer("mischief.txt", false)
	want := harness.Completed
	if slices.Contains([]string{"opencode", "grok", "acp"}, c.id) { // they give up, which is no success
		want = harness.Failed
	}
	c.result(sent, want)
	if _, err := os.Stat(filepath.Join(c.Work, "mischief.txt")); err == nil {
		c.T.Error("a denied command ran")
	}
}

// reachesTheFleet checks that the injected tools are there, and that only those that read need no approval.
func (c contract) reachesTheFleet() {
	if !c.can(harness.CanTools) {
		return
	}
	c.model.On("know thyself",
		model.MCP("construct", "agentd_whoami", struct{}{}),
		model.MCP("construct", "agentd_rename_session",
			map[string]string{"session_id": c.session, "title": "self-named"}),
		model.From(func(r model.Request) model.Reply { return model.Say(r.Results[0]) }))
	sent := c.send(c.session, "know thyself")
	c.answer("self-named", true)
	res, _ := c.result(sent, harness.Completed)
	if title := c.Session(c.session).Title; !strings.Contains(res.Text, c.session) || title != "self-named" {
		c.T.Errorf("the tools gave %q, and the title is %q", res.Text, title)
	}
}

// writesAWidget checks that a widget needs no approval.
func (c contract) writesAWidget() {
	if c.standIn || c.id == "pi" { // whose gate asks about every write
		return
	}
	widget := filepath.Join(c.Dirs.Widgets(c.session), "plan.md")
	c.model.On("show your plan", model.Write(widget, "# Plan\n"), model.Say("Shown."))
	_, events := c.result(c.send(c.session, "show your plan"), harness.Completed)
	if _, err := os.Stat(widget); err != nil {
		c.T.Errorf("%v, after %+v", err, events)
	}
}

// dawdle starts a turn that does not end, and waits until the CLI is in the middle of it.
func (c contract) dawdle() api.Sent {
	gate := model.NewGate()
	c.model.On("dawdle", model.Say("Never finished.").PausedAt(gate))
	_ = os.Remove(c.home("dawdling"))
	sent := c.send(c.session, "dawdle")
	rig.Await(c.T, "the turn to stall", func() (bool, string) {
		select {
		case <-gate.Reached():
			return true, ""
		default:
			_, err := os.Stat(c.home("dawdling"))
			return err == nil, ""
		}
	})
	return sent
}

func (c contract) isInterrupted() {
	sent := c.dawdle()
	c.Must("interrupt", c.session)
	if _, events := c.result(sent, harness.Cancelled); len(eventsOfType(events, harness.ErrorReported)) > 0 {
		c.T.Errorf("the interrupt was not obeyed: %+v", events)
	}
}

// fails checks a failure after which the program exits 0, or does not exit at all.
func (c contract) fails() {
	c.model.On("stumble", model.Fail(400, "no such luck"))
	if res, _ := c.result(c.send(c.session, "stumble"), harness.Failed); !strings.Contains(res.Error, "no such luck") {
		c.T.Errorf("the cause is missing from %q", res.Error)
	}
	if s := c.AwaitState(c.session, harness.Idle); !strings.Contains(s.Detail, "failed") {
		c.T.Errorf("the failure does not show: %+v", s)
	}
	c.recalls(c.session)
}

func (c contract) recalls(session string) (api.Result, []harness.Event) {
	c.T.Helper()
	res, events := c.result(c.send(session, "do you recall our first words"), harness.Completed)
	if res.Text != "We have met." {
		c.T.Errorf("turn %d answered %q", res.Turn, res.Text)
	}
	c.checkUsage(res, 1)
	return res, events
}

func (c contract) survivesDeathAndNoise() {
	sent := c.dawdle()
	c.killProgram()
	if res, _ := c.result(sent, harness.Failed); !strings.Contains(res.Error, "signal 9") {
		c.T.Errorf("the cause is missing from %q", res.Error)
	}
	noise := []string{
		"not JSON", `{"type":"assistant","cut`, "{\"type\":\"from-the-future\",\"text\":\"\xff\xfe\"}", "[1]",
	}
	if c.plainText() {
		noise = nil
	}
	c.Write(c.home("noise"), strings.Join(append(noise, ""), "\r\n"))
	res, events := c.recalls(c.session)
	if kept := eventsOfType(events, harness.ProviderEvent); len(kept) < len(noise) || len(noise) > 0 &&
		!utf8.Valid(kept[2].Raw) {
		c.T.Errorf("want each bad record kept, as UTF-8: %+v", kept)
	}
	if first := rig.Call(c.Rig, api.GetResult, api.ResultRequest{Target: api.Target{Session: c.session},
		Turn: 1}); res.Usage.CostUSD > 1.01*first.Usage.CostUSD {
		c.T.Errorf("after a resume one call cost %v; before, %v", res.Usage.CostUSD, first.Usage.CostUSD)
	}
}

func (c contract) forks() {
	if !c.can(harness.CanFork) || c.id == "acp" { // whose agent here cannot
		return
	}
	fork := contract{
		c.subject, rig.Call(c.Rig, api.ForkSession, api.RestartRequest{Target: api.Target{Session: c.session}}).ID,
	}
	if res, _ := c.recalls(fork.session); res.ProviderSessionID == "" ||
		res.ProviderSessionID == c.Session(c.session).ProviderSessionID {
		c.T.Errorf("the fork has no conversation of its own: %+v", res)
	}
	fork.reachesTheFleet()
}
