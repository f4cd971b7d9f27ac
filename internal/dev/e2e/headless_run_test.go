package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

func TestRunOutlivesItsCallerAndTheDaemon(t *testing.T) {
	t.Parallel()
	s := newSubject(t, "claude")
	s.model.On("the job", model.Shell("echo once >> tally"), model.Say("All done."))
	s.model.On("and then", model.From(func(r model.Request) model.Reply {
		return model.Say(fmt.Sprint(r.Mentions("All done.")))
	}))
	caller := s.Command("run", "claude", "the job")
	wait := s.Start(caller)
	rig.Await(t, "the daemon", func() (bool, string) { return s.Run("daemon", "status").Code == 0, "" })
	asked := s.AwaitApproval("tally")
	_ = caller.Process.Kill()
	wait()
	s.CrashDaemon()

	s.Must("approve", asked.ID)
	if res := rig.JSON[api.Result](s.Rig, "result", asked.Session, "--json"); res.Text != "All done." ||
		res.Usage.CostUSD == 0 || s.read("work/tally") != "once\n" {
		t.Errorf("%+v; the tally is %q", res, s.read("work/tally"))
	}
	s.AwaitSession(asked.Session, "to be archived", func(s api.Session) bool { return s.Archived })
	if got := s.Must("send", asked.Session, "and then?", "--wait"); got != "true" {
		t.Errorf("the follow-up remembers the run: %s", got)
	}
	if got := s.Must("result", asked.Session, "--turn", "1"); got != "All done." {
		t.Errorf("turn 1 answered %q", got)
	}
}

// TestRunLosesAndDoublesNothing crashes the daemon while an agent talks, and reads the stream only afterwards.
func TestRunLosesAndDoublesNothing(t *testing.T) {
	t.Parallel()
	s := fakeSubject(t, "claude", `read -r initialize; read -r prompt
i=0
until [ -e "$HOME/enough" ]; do
	for _ in 1 2 3 4 5 6 7 8 9 10; do
		i=$((i + 1))
		echo '{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"'$i'"}]}}'
	done
	sleep 0.01
done
echo $i >"$HOME/count"
`+claudeResult)
	s.Must("list")
	reader := s.Command("run", "--stream", "claude", "count")
	stream, err := reader.StdoutPipe()
	if err == nil {
		err = reader.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	rig.Await(t, "the run", func() (bool, string) { return len(s.Sessions()) == 1, "" })
	id := s.Sessions()[0].ID
	for crash := 1; crash <= 2; crash++ {
		rig.Await(t, "more events", func() (bool, string) { return len(s.Events(id)) > 500*crash, "" })
		s.CrashDaemon()
	}
	s.Write(s.home("enough"), "")
	s.AwaitState(id, harness.Done)

	var results int
	for lines, seq := json.NewDecoder(stream), int64(1); lines.More(); seq++ {
		var e harness.Event
		if err := lines.Decode(&e); err != nil || e.Seq != seq {
			t.Fatalf("line %d: %+v, %v", seq, e, err)
		}
		if e.Type == harness.ToolResult {
			results++
			if e.ID != strconv.Itoa(results) {
				t.Fatalf("result %d is number %s", results, e.ID)
			}
		}
	}
	if err := reader.Wait(); err != nil || fmt.Sprintln(results) != s.read("count") {
		t.Errorf("read %d of %s results: %v", results, s.read("count"), err)
	}
}

func TestRunDetachedQueuesFollowUpsInOrder(t *testing.T) {
	t.Parallel()
	s := fakeSubject(t, "claude", `read -r initialize; while read -r line; do
	until [ -e "$HOME/go" ]; do sleep 0.05; done
	echo "$line" | sed 's/"user"/"assistant"/g'
	`+claudeResult+`
done`)
	id := strings.TrimSpace(s.Feed("\ufeffone", "run", "--detach", "claude", "-").Stdout)
	second, third := s.send(id, "two"), s.send(id, "three")
	s.Refused(124, "timed out", "result", id, "--timeout", "100ms")
	if res := rig.JSON[api.Result](s.Rig, "result", id, "--json", "--no-wait"); res.Status != harness.Queued ||
		second.Turn != 2 || third.Turn != 3 {
		t.Errorf("%+v, after %+v and %+v", res, second, third)
	}
	s.Write(s.home("go"), "")
	for i, want := range []string{"one", "two", "three"} {
		if got := s.Must("result", id, "--turn", strconv.Itoa(i+1)); got != want {
			t.Errorf("turn %d answered %q", i+1, got)
		}
	}
	s.Refused(2, "quote the prompt", "run", "claude", "two", "words")
	s.Refused(2, "prompt", "run", "claude")
}

func TestRunExec(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	if got := r.Must("run", "exec", "shout\n", "--", "sh", "-c", "[ -t 0 ] || [ -t 1 ] || tr a-z A-Z"); got != "SHOUT" {
		t.Errorf("through pipes: %q", got)
	}
	r.Refused(124, "timed out", "run", "--timeout", "1s", "exec", "--", "sleep", "600")
	r.Refused(1, "no-such-program", "run", "exec", "--", "no-such-program")

	id := r.NewSession("--mode", "headless", "exec", "sh", "-c", "cat; echo out; echo err >&2; exit 42")
	if s := r.AwaitState(id, harness.Errored); *s.ExitCode != 42 {
		t.Errorf("exit code %d", *s.ExitCode)
	}
	if lines := strings.Fields(r.Output(id)); !slices.Contains(lines, "out") || !slices.Contains(lines, "err") {
		t.Errorf("the pane has %q", lines)
	}
	if res := r.Run("result", id); res.Code != 1 || res.Stdout != "out\n" || !strings.Contains(res.Stderr, "status 42") {
		t.Errorf("%+v", res)
	}
}

func TestRunProfilesKeepAccountsApart(t *testing.T) {
	t.Parallel()
	s := newSubject(t, "claude")
	names, gate := []string{"haiku", "sonnet"}, model.NewGate()
	var config string
	for _, name := range names {
		config += fmt.Sprintf("[profiles.%s]\nmodel = %[1]q\naccount_dir = \"~/%[1]s\"\nenv = { ANTHROPIC_API_KEY = "+
			"\"dummy-%[1]s\" }\n", name)
	}
	s.Configure(config)
	s.model.On("as ", model.Say("Hello.").After(gate))
	var ids []string
	for _, name := range names {
		ids = append(ids, s.Must("run", "--detach", "--profile", name, "claude", "as "+name))
	}
	rig.Await(t, "both runs at once", func() (bool, string) { return len(s.model.Asked("as ")) == 2, "" })
	gate.Release()
	for i, name := range names {
		s.Must("result", ids[i])
		r := s.model.Asked("as " + name)[0]
		if _, err := os.Stat(s.home(name + "/projects")); err != nil || r.Header.Get("X-Api-Key") != "dummy-"+name ||
			!strings.Contains(r.Model, name) {
			t.Errorf("%s ran %s with the key %s: %v", name, r.Model, r.Header.Get("X-Api-Key"), err)
		}
	}
}

func TestRunOnZaiSendsNoAnthropicKey(t *testing.T) {
	t.Parallel()
	s := newSubject(t, "zai")
	s.Write(s.home(".claude/settings.json"), anthropicSettings)
	s.Must("run", "zai", "hello")
	wantOnlyKey(t, s.model.Asked("hello")[0], "dummy-zai-key")
}

// anthropicSettings has each way in which Claude's settings can hold a key, or name another server.
const anthropicSettings = `{"permissions": {"defaultMode": "default"}, "apiKeyHelper": "echo secret-1", "env": {"ANTHROPIC_API_KEY": "secret-2",
	"ANTHROPIC_AUTH_TOKEN": "secret-3", "ANTHROPIC_CUSTOM_HEADERS": "X-Mine: secret-4", "ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}}`

func wantOnlyKey(t *testing.T, r model.Request, key string) {
	t.Helper()
	if h := r.Header; h.Get("Authorization") != "Bearer "+key || h.Get("X-Api-Key") != key ||
		strings.Contains(fmt.Sprint(h), "secret") {
		t.Errorf("the request's header is %v", h)
	}
}

func TestRunWaitsForClaudesBackgroundSubagent(t *testing.T) {
	t.Parallel()
	s := newSubject(t, "claude")
	gate := model.NewGate()
	s.model.On("delegate",
		model.Use("Agent", map[string]any{
			"description": "chore", "prompt": "the chore", "subagent_type": "general-purpose", "run_in_background": true,
		}),
		model.Say("Started."))
	s.model.On("the chore", model.Say("The child's own words.").After(gate))
	id := s.Must("run", "--detach", "claude", "delegate")
	s.AwaitOutput(id, "Started.")
	gate.Release()
	res, events := s.result(api.Sent{Session: id, Turn: 1}, harness.Completed)
	if strings.Contains(res.Text, "own words") ||
		!slices.ContainsFunc(events, func(e harness.Event) bool { return strings.Contains(string(e.Raw), "own words") }) {
		t.Errorf("the subagent must finish within the turn, and not speak for its parent: %+v", res)
	}
}

func TestAProfilesAccountOutranksHermesHome(t *testing.T) {
	t.Parallel()
	s := fakeSubject(t, "hermes", `echo "$HERMES_HOME"`)
	s.AddPath(filepath.Dir(rig.Need(t, "sqlite3")))
	s.Configure("[profiles.work]\naccount_dir = '~/account'")
	s.Setenv("CONSTRUCT_HERMES_HOME", s.home("shared"))
	if plain, own := s.Must(s.runLine("hi")...),
		s.Must(s.runLine("hi", "--profile", "work")...); plain != s.home("shared") || own != s.home("account") {
		t.Errorf("its home is %s, and with the profile %s", plain, own)
	}
}
