package catalog

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"construct/harness"
)

// replayScript plays the CLI's side of a recording. At each of construct's lines it waits for one, and keeps it.
const replayScript = `while IFS= read -r line <&3; do
	case $line in
	'> '*) IFS= read -r sent && printf '%s\n' "$sent" >>sent ;;
	*) printf '%s\n' "${line#< }" ;;
	esac
done 3<recording
cat >/dev/null`

// recorder is a Host that approves everything.
type recorder struct {
	mu       sync.Mutex
	id       string
	story    []string
	requests []harness.Request
	usage    harness.Usage
	retries  []string
}

func (r *recorder) Ask(_ context.Context, request harness.Request) (harness.Decision, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.requests = append(r.requests, request)
	return harness.Decision{Verdict: harness.Approved}, nil
}

func (r *recorder) Emit(events ...harness.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range events {
		switch e.Type {
		case harness.Message, harness.Reasoning, harness.ToolUse:
			text := strings.TrimPrefix(e.Text, "****") // gemini's empty heading
			r.story = append(r.story, strings.Join(strings.Fields(string(e.Type)+" "+text), " "))
		case harness.ToolResult:
			r.story = append(r.story, fmt.Sprintf("failed=%v ran=%v", *e.IsError, strings.Contains(*e.Output, "ran-it")))
		case harness.UsageReported:
			r.usage = r.usage.Plus(*e.Usage)
		case harness.StateChanged:
			r.retries = append(r.retries, e.Detail)
		}
	}
}

func (r *recorder) Identify(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.id = id
}

func (r *recorder) Delta(harness.EventType, string) {}
func (r *recorder) Retitle(string)                  {}

// TestRecordedConversations gives each protocol's driver what the real CLI said in one conversation.
// docs/adding-a-harness.md says how to record it.
func TestRecordedConversations(t *testing.T) {
	recordings, _ := filepath.Glob("../agents/*/testdata/headless.txt")
	if len(recordings) == 0 {
		t.Fatal("there are no recordings")
	}
	for _, path := range recordings {
		id := filepath.Base(filepath.Dir(filepath.Dir(path)))
		t.Run(id, func(t *testing.T) { replay(t, id, path) })
	}
}

func replay(t *testing.T, id, path string) {
	recording, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	spec := tuiSpec(t)
	spec.Command, spec.Env = []string{"sh", "-c", replayScript}, append(spec.Env, "PATH="+os.Getenv("PATH"))
	putFile(t, spec, "recording", strings.ReplaceAll(string(recording), "/home/user/work", spec.Cwd))
	putFile(t, spec, "a.txt", "two\nthree\n")
	// These two tell of usage, retries and failures only in files of their own, which a recording lacks.
	partial, adapter := id == "kimi" || id == "opencode", Find(id)
	if partial {
		adapter = Find("acp")
	}
	host := new(recorder)
	driver, err := adapter.Run.Open(t.Context(), spec, host)
	if err != nil {
		t.Fatal(err)
	}
	for _, prompt := range []string{"greetings", "an errand", "overwrite it", "keep trying"} {
		if err := driver.Turn(t.Context(), prompt); err != nil {
			t.Errorf("%s: %v", prompt, err)
		}
	}
	failure := driver.Turn(t.Context(), "spend it all")
	if err := driver.Close(); err != nil || failure == nil {
		t.Fatalf("closing gave %v, and the last turn %v", err, failure)
	}

	want := []string{
		"reasoning They greet me.", "message Good day.", "tool_use", "failed=false ran=true", "message Done.",
		"tool_use", "failed=false ran=false", "message Written.", "message At last.",
	}
	if !slices.Equal(host.story, want) || host.id == "" {
		t.Errorf("the conversation %q is\n%q, want\n%q", host.id, host.story, want)
	}
	if len(host.requests) != 2 {
		t.Fatalf("the requests are %+v", host.requests)
	}
	if r := host.requests[0]; r.Kind != harness.CommandRequest || r.Command != "echo ran-it | tee errand.txt" {
		t.Errorf("the command's request is %+v", r)
	}
	if r := host.requests[1]; r.Kind != harness.EditRequest || !slices.Equal(r.Paths, []string{spec.Abs("a.txt")}) ||
		!strings.HasSuffix(r.Detail, "\n-two\n-three\n+new\n") {
		t.Errorf("the write's request is %+v", r)
	}
	sent, _ := os.ReadFile(spec.Abs("sent"))
	approval := regexp.MustCompile(`"behavior":"allow"|"decision":"accept"|"value":"approved"|"optionId":"[a-z_-]*once"`)
	if n := len(approval.FindAll(sent, -1)); n != 2 || bytes.Contains(sent, []byte("reject")) {
		t.Errorf("%d approvals were sent in\n%s", n, sent)
	}
	if partial {
		return
	}
	if u := host.usage; u.Input != 600 || u.Cached != 240 || u.Output != 60 {
		t.Errorf("six calls used %+v", u)
	}
	if len(host.retries) != 1 || !strings.HasPrefix(host.retries[0], "retrying: ") {
		t.Errorf("one retry was told as %q", host.retries)
	}
	if f := harness.FailureOf(failure); f.Cause != harness.CauseQuota {
		t.Errorf("the failure is %+v", f)
	}
}
