package smith

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/agent/smith/llm"
	"construct/internal/agent/tools"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
	"construct/internal/sys/proc"
)

func TestATurnWithTools(t *testing.T) {
	onEveryWire(t, func(d *fixture) {
		d.write("a.txt", "one\n")
		last := d.turn("copy it",
			model.Together(model.Think("Hm.", "Reading."), model.Use("read_file", args{"path": "a.txt"})),
			model.Use("write_file", args{"path": "new/b.txt", "content": "two\n"}),
			model.Say("Copied."))
		d.equal(strings.Join(last.Results, "|"), "1\tone\n|Created new/b.txt.")
		d.equal(d.read("new/b.txt"), "two\n")
		d.equal(d.streamed, "Hm.Reading.Copied.")
		d.equal(d.last(harness.Reasoning).Text, "Hm.")
		d.equal(d.last(harness.Message).Text, "Copied.")
		d.equal(*d.last(harness.UsageReported).Usage, harness.Usage{Input: 100, Cached: 40, Output: 10})
		d.equal(d.last(harness.ContextReported).Context.Used, int64(150))
		d.equal(d.last(harness.ToolResult).ID, d.last(harness.ToolUse).ID)
		d.equal(len(d.asked), 1)
		d.has(d.asked[0].Summary+d.asked[0].Detail, "new/b.txt", "+two")
		d.has(d.json(last.Header), testKey)
		d.equal(last.Offers("agentd_create_session") && last.Offers("browser_open"), true)
		d.has(string(last.Tools[0].Schema), `"required":["command"]`)
		d.equal(d.turn("and then?", model.Say("Nothing.")).Mentions("Copied."), true)
	})
}

func TestCallsOverlapButEditsKeepTheirOrder(t *testing.T) {
	onEveryWire(t, func(d *fixture) {
		d.use("shell", args{"command": "mkfifo pipe"})
		last := d.turn("meet", model.Together(
			model.Use("shell", args{"command": "cat pipe"}),
			model.Use("shell", args{"command": "echo hello > pipe; echo sent"}),
			model.Use("write_file", args{"path": "f", "content": "a"}),
			model.Use("edit_file", args{"path": "f", "old_string": "a", "new_string": "b"}),
			model.Use("read_file", args{"path": "f"}),
		), model.Say("Met."))
		d.equal(strings.Join(last.Results, "|"), "hello\n|sent\n|Created f.|Changed f.|1\tb\n")
	})
}

func TestAWrongKeyFailsAtOnce(t *testing.T) {
	onEveryWire(t, func(d *fixture) {
		err := d.try(d.Context(), "hi", model.Fail(401, "Incorrect key "+testKey+"."))
		d.has(err.Error(), "HTTP 401: Incorrect key [redacted]; check ", "_API_KEY")
		d.equal(len(d.model.Requests()), 1)
	})
}

func TestPassingFaultsAreRetried(t *testing.T) {
	onEveryWire(t, func(d *fixture) {
		d.turn("hi", model.Fail(429, "slow down").Retry("1"), model.Fail(500, "oops"), model.Say("There."))
		d.equal(d.last(harness.Message).Text, "There.")
		notices := d.all(harness.ErrorReported)
		d.equal(len(notices), 2)
		d.has(notices[0].Message, "HTTP 429: slow down; trying again in 1s")
		d.has(d.all(harness.StateChanged)[0].Detail, "retrying in 1s", "slow down")
		d.fails("later", "asks to try again in 1h0m0s", model.Fail(429, "quota").Retry("3600"))
	})
}

func TestRetriesEnd(t *testing.T) {
	t.Parallel()
	d := newFixture(t, "openai:m1")
	d.fails("hi", "HTTP 500: oops; gave up after 5 attempts", model.Fail(500, "oops"))
	d.equal(len(d.model.Requests()), 5)
}

func TestABrokenStreamRunsNoCall(t *testing.T) {
	onEveryWire(t, func(d *fixture) {
		d.setenv("CONSTRUCT_SMITH_STALL_TIMEOUT=2s")
		touch := model.Use("shell", args{"command": "touch half"})
		d.turn("go", touch.Cut(), touch.Stalled(), model.Say("Never mind."))
		d.has(d.json(d.all(harness.ErrorReported)), "broke off", "nothing arrived for 2s")
		d.equal(len(d.all(harness.ToolUse)), 0)
		d.equal(d.read("half"), absent)
	})
}

func TestBadCallsGoBackToTheModel(t *testing.T) {
	onEveryWire(t, func(d *fixture) {
		last := d.turn("go", model.Together(
			model.UseRaw("list_dir", `{"path": "`),
			model.Use("teleport", args{}),
			model.Use("shell", args{"cmd": "ls"}),
			model.Use("shell", args{"command": "ls", "timeout": "soon"}),
			model.UseRaw("list_dir", ""),
		), model.Say("Sorry."))
		for i, says := range []string{"not one JSON object", `no tool "teleport"`, "takes: command, timeout?, background?", "like 90s", "empty"} {
			d.has(last.Results[i], says)
		}
		d.equal(len(d.asked), 0)
		d.has(d.json(d.all(harness.ToolUse)), `{\"path\": \"`)
	})
}

func TestADenialGoesBackWithItsReason(t *testing.T) {
	onEveryWire(t, func(d *fixture) {
		d.decide = func(context.Context, harness.Request) harness.Decision {
			return harness.Decision{Verdict: harness.Denied, Reason: "not on a Friday"}
		}
		d.has(d.use("shell", args{"command": "touch x"}), "denied", "not on a Friday")
		d.equal(d.read("x"), absent)
		d.use("agentd_create_session", args{"prompt": strings.Repeat("long ", 20), "harness": "codex", "worktree": true, "deny_tools": []string{"a"}})
		d.has(d.asked[1].Summary, `harness="codex" worktree=true deny_tools=["a"] prompt="long long`)
	})
}

func (d *fixture) interrupted(prompt string, once func() bool, replies ...model.Reply) {
	d.Helper()
	d.open()
	ctx, cancel := context.WithCancel(d.Context())
	defer cancel()
	ended := make(chan error)
	go func() { ended <- d.try(ctx, prompt, replies...) }()
	rig.Await(d, "the moment to interrupt", func() (bool, string) { return once(), "" })
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		d.Fatalf("the turn ended with %v", err)
	}
}

func (d *fixture) running(pidFile string) bool {
	pid, _ := strconv.Atoi(strings.TrimSpace(d.read(pidFile)))
	_, alive := proc.Find(pid)
	return pid > 0 && alive
}

func TestInterruptingAnAnswerKeepsWhatWasSaid(t *testing.T) {
	onEveryWire(t, func(d *fixture) {
		d.interrupted("talk", func() bool {
			d.mu.Lock()
			defer d.mu.Unlock()
			return d.streamed != ""
		}, model.Say("first.later.").Stalled())
		d.equal(d.last(harness.Message).Text, "first.")
		d.equal(d.turn("go on", model.Say("ok")).Mentions("first."), true)
	})
}

func TestInterruptingCallsEndsThemAndAnswersEach(t *testing.T) {
	onEveryWire(t, func(d *fixture) {
		d.decide = func(ctx context.Context, r harness.Request) harness.Decision {
			if r.Summary == "touch waiting" {
				<-ctx.Done()
			}
			return harness.Decision{Verdict: harness.Approved}
		}
		d.interrupted("work", func() bool { return d.running("pid") }, model.Together(
			model.Use("shell", args{"command": "sleep 1000 & echo $! > pid; wait"}),
			model.Use("shell", args{"command": "touch waiting"}),
		))
		d.equal(d.running("pid"), false)
		d.equal(d.read("waiting"), absent)
		d.has(string(d.turn("what now", model.Say("ok")).Body), "stopped part way", "not run: the turn was interrupted")
	})
}

func TestStepsAreCapped(t *testing.T) {
	d := newFixture(t, "anthropic:m1")
	d.setenv("CONSTRUCT_SMITH_MAX_STEPS=2")
	look := model.Use("list_dir", args{})
	d.fails("spin", "stopped after 2 steps", look, look, look)
	d.equal(len(d.model.Requests()), 2)
}

func TestLongOutputIsWholeInTheTranscriptAlone(t *testing.T) {
	d := newFixture(t, "openai:m1")
	told := d.use("shell", args{"command": "seq 100000"})
	d.has(told, "1\n2\n", "bytes left out", "\n100000\n")
	d.equal(len(told) <= tools.MaxOutput, true)
	d.equal(strings.Count(*d.last(harness.ToolResult).Output, "\n"), 100000)
}

func TestKeysAppearNowhere(t *testing.T) {
	d := newFixture(t, "anthropic:m1")
	d.write(".env", "KEY="+testKey+"\nDEBUG=0\n")
	d.write("AGENTS.md", testKey)
	d.lacks(d.use("shell", args{"command": "env"}), "_API_KEY")
	d.has(d.use("shell", args{"command": "cat .env"}), "KEY=[redacted]")
	d.has(d.use("write_file", args{"path": ".env", "content": "KEY=[redacted]\nDEBUG=1\n"}), "hidden from you")
	d.use("edit_file", args{"path": ".env", "old_string": "DEBUG=0", "new_string": "DEBUG=1"})
	d.equal(d.read(".env"), "KEY="+testKey+"\nDEBUG=1\n")
	d.model.On("my key", model.Say(testKey+strings.Repeat(" is a key", 9)))
	last := d.turn("my key is " + testKey)
	stored, _ := filepath.Glob(filepath.Join(d.spec.Dir, "*.json"))
	conversation, err := os.ReadFile(stored[0])
	d.must(err)
	d.lacks(d.json(d.events)+d.json(d.asked)+d.streamed+string(last.Body)+string(conversation), testKey)
}

func TestACallThatTheOutputLimitCutIsNotRun(t *testing.T) {
	d := newFixture(t, "openai:m1")
	d.open()
	calls := []llm.Call{{ID: "1", Name: "shell", Arguments: `{"command": "touch half"}`}}
	d.must(d.driver.(*agent).runCalls(d.Context(), calls, true))
	d.has(calls[0].Result.Text, "not run", "smaller pieces")
	d.equal(len(d.asked), 0)
}
