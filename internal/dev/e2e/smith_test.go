package e2e

import (
	"io/fs"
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

const smithKey = "sk-ant-not-a-real-key"

// smithRig is a user who has nothing but a key.
func smithRig(t *testing.T) (*rig.Rig, *model.Server) {
	m := model.Start(t)
	r := rig.New(t)
	r.Setenv("ANTHROPIC_BASE_URL", m.URL)
	r.Setenv("ANTHROPIC_API_KEY", smithKey)
	return r, m
}

// sayResults has the model answer with all that its tools told it.
func sayResults() model.Reply {
	return model.From(func(r model.Request) model.Reply { return model.Say(strings.Join(r.Results, "\n")) })
}

func mustSay(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestSmithWithoutAModelSaysWhatToSet(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	res := r.Run("run", "smith", "hello")
	mustSay(t, res.Stderr, "ANTHROPIC_API_KEY", "ollama:NAME")
	if left := r.Sessions(); res.Code == 0 || len(left) > 0 {
		t.Errorf("it exited with %d and left %+v", res.Code, left)
	}
}

func TestSmithStoresNoKey(t *testing.T) {
	t.Parallel()
	r, m := smithRig(t)
	r.Write(".env", "KEY="+smithKey)
	m.On("peek", model.Use("read_file", toolArgs{"path": ".env"}), model.Fail(401, "bad key "+smithKey))
	r.Refused(1, "bad key [redacted]; check ANTHROPIC_API_KEY", "run", "smith", "peek")
	r.Must("daemon", "stop")
	err := filepath.WalkDir(filepath.Dir(r.Dirs.Data), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || entry.Name() == "construct" {
			return err
		}
		data, err := os.ReadFile(path)
		if strings.Contains(string(data), smithKey) {
			t.Errorf("the key is in %s", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestSmithTakesAProfilesEndpoint(t *testing.T) {
	t.Parallel()
	m, r := model.Start(t), rig.New(t)
	r.Configure("[profiles.lab]\nmodel = 'openai:mine'\nenv = { OPENAI_BASE_URL = '" + m.URL + "/v1' }\n")
	m.On("hello", model.Say("Hi."))
	res := rig.JSON[api.Result](r, "run", "--json", "--profile", "lab", "smith", "hello")
	if res.Text != "Hi." || res.Usage.Output != 10 || res.ProviderSessionID == "" || m.Requests()[0].Model != "mine" {
		t.Errorf("got %+v", res)
	}
}

func TestSmithResumesInTheMiddleOfACallAndForks(t *testing.T) {
	t.Parallel()
	r, m := smithRig(t)
	m.On("build it", model.Shell("echo ran >> log; construct rename $CONSTRUCT_SESSION_ID building; sleep 1000"))
	id := r.NewSession("--prompt", "build it", "smith")
	r.Must("approve", r.AwaitApproval("echo ran").ID)
	r.AwaitSession(id, "the command to run", func(s api.Session) bool { return s.Title == "building" })
	r.Must("kill", id)
	r.Must("restart", id)

	m.On("what happened", model.From(func(q model.Request) model.Reply { return model.Say(q.Messages[2].Text) }))
	mustSay(t, r.Must("send", "--wait", id, "what happened"), "may or may not have run")
	fork := r.Must("fork", id)
	r.Must("send", "--wait", fork, "only in the fork")
	r.Must("send", "--wait", id, "only here")
	if q := m.Asked("only in the fork")[0]; !q.Mentions("what happened") || m.Asked("only here")[0].Mentions("only in the fork") {
		t.Errorf("the fork was asked %+v", q.Messages)
	}
	if log, _ := os.ReadFile(filepath.Join(r.Work, "log")); string(log) != "ran\n" {
		t.Errorf("the command wrote %q", log)
	}
}

func TestSmithsApprovalModes(t *testing.T) {
	t.Parallel()
	r, m := smithRig(t)
	id := r.NewSession("smith")
	m.On("plan", model.Write(filepath.Join(r.Dirs.Widgets(id), "plan.md"), "# Plan"), sayResults())
	mustSay(t, r.Must("send", "--wait", id, "plan"), "Created")

	r.Must("approval-mode", id, "auto-review")
	m.On(`"summary":"touch fine"`, model.Say("PASS: routine"))
	m.On(`"summary":"touch odd"`, model.Say("ASK: unclear"))
	m.On(`"summary":"touch unjudged"`, model.Fail(400, "no"))
	m.On("make three", model.Together(model.Shell("touch fine"), model.Shell("touch odd"), model.Shell("touch unjudged")), sayResults())
	r.Must("send", id, "make three")
	r.Must("deny", r.AwaitApproval("touch odd").ID, "--reason", "too odd")
	r.Must("approve", r.AwaitApproval("touch unjudged").ID)
	mustSay(t, r.Must("result", id), "too odd")

	r.Must("approval-mode", id, "always-approve")
	m.On("one more", model.Shell("touch last; ls"), sayResults())
	if listed := strings.Fields(r.Must("send", "--wait", id, "one more")); !slices.Equal(listed, []string{"fine", "last", "unjudged"}) {
		t.Errorf("the folder holds %q", listed)
	}
}

func TestAnAgentDelegatesButCannotEndItself(t *testing.T) {
	t.Parallel()
	r, m := smithRig(t)
	r.Setenv("CONSTRUCT_SMITH_AUTOMODE", "1")
	me := toolArgs{"session_id": "boss"}
	m.On("second opinion", model.Use("write_file", toolArgs{"path": "opinion", "content": "x"}), sayResults())
	m.On("manage",
		model.Together(model.Use("agentd_kill_session", me), model.Use("agentd_delete_session", me), model.Use("agentd_wait", me),
			model.Use("agentd_send_keys", toolArgs{"session_id": "boss", "keys": []string{"C-d"}})),
		model.Use("agentd_run", toolArgs{"harness": "smith", "prompt": "second opinion", "read_only": true, "title": "critic"}),
		model.Use("agentd_get_transcript", toolArgs{"session_id": "critic", "after": 0}),
		model.Use("agentd_context", nil),
		sayResults())
	id := r.NewSession("--title", "boss", "--prompt", "manage", "smith")
	answer := r.Must("result", id)
	mustSay(t, answer, `"text":"write_file is outside this session's scope`, "user: second opinion", "turn 1 completed", r.Dirs.Widgets(id))
	if refusals := strings.Count(answer, "is your own session"); refusals != 4 || strings.Contains(answer, "Deleted") || r.Session("critic").Parent != id {
		t.Errorf("%d refusals, and the fleet is %+v", refusals, r.Sessions())
	}

	m.On("go away", model.Use("agentd_stop_session", toolArgs{"session_id": "boss", "confirm_self": true}))
	r.Must("send", id, "go away")
	r.AwaitState(id, harness.Done)
}

func TestSmithWaitsThroughADaemonCrashWithAFollowUpQueued(t *testing.T) {
	t.Parallel()
	r, m := smithRig(t)
	r.Setenv("CONSTRUCT_SMITH_AUTOMODE", "1")
	slow := model.NewGate()
	m.On("slow job", model.Say("Finally.").After(slow))
	m.On("delegate", model.Use("agentd_run", toolArgs{"harness": "smith", "prompt": "slow job"}), sayResults())
	m.On("and next", model.Say("Next."))
	id := r.NewSession("--prompt", "delegate", "smith")
	rig.Await(t, "the child to ask its model", func() (bool, string) { return len(m.Asked("slow job")) > 0, r.Output(id) })
	r.Must("send", id, "and next")
	r.CrashDaemon()
	slow.Release()
	mustSay(t, r.Must("result", id, "--turn", "1"), `"text":"Finally."`)
	mustSay(t, r.Must("result", id, "--turn", "2"), "Next.")
}

func TestSmithCountsDownARateLimitUntilItIsInterrupted(t *testing.T) {
	t.Parallel()
	r, m := smithRig(t)
	m.On("soon", model.Fail(429, "Slow down. Please try again in 4m."))
	m.On("tomorrow", model.Fail(429, "Daily limit.").Retry("86400"))
	id := r.NewSession("--prompt", "soon", "smith")
	r.AwaitSession(id, "the countdown", func(s api.Session) bool {
		return s.State == harness.Working && strings.HasPrefix(s.Detail, "retrying in ") && strings.Contains(s.Detail, "Slow down")
	})
	r.Must("interrupt", id)
	mustSay(t, r.Run("result", id, "--json").Stdout, `"cancelled"`)
	mustSay(t, r.Run("send", "--wait", "--json", id, "tomorrow").Stdout, `"failed"`, `"quota"`, `"retry_at"`)
}
