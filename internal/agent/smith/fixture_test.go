package smith

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"construct/harness"
	"construct/internal/dev/e2e/model"
	"construct/internal/sys/paths"
)

const testKey = "sk-test-0123456789abcdef"

// fixture is one smith session on a scripted model, and the Host that it reports to.
type fixture struct {
	*testing.T
	model  *model.Server
	dirs   paths.Dirs
	spec   harness.Spec
	driver harness.Driver
	// decide answers approvals; all are approved if it is nil.
	decide func(context.Context, harness.Request) harness.Decision

	mu       sync.Mutex
	id       string
	events   []harness.Event
	asked    []harness.Request
	streamed string
}

func newFixture(t *testing.T, name string) *fixture {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	d := &fixture{T: t, model: model.Start(t), dirs: paths.Under(filepath.Join(home, "construct"))}
	url := d.model.URL
	d.spec = harness.Spec{
		SessionID: "s1", Dir: d.dirs.Session("s1"), Cwd: filepath.Join(home, "work"), ConfigDir: d.dirs.Config, Model: name,
		Env: []string{
			"HOME=" + home, "PATH=/usr/bin:/bin", "ANTHROPIC_API_KEY=" + testKey, "OPENAI_API_KEY=" + testKey,
			"ANTHROPIC_BASE_URL=" + url, "OPENAI_BASE_URL=" + url + "/v1", "GEMINI_BASE_URL=" + url, "DEEPSEEK_BASE_URL=" + url,
		},
	}
	if err := os.Mkdir(d.spec.Cwd, 0o700); err != nil {
		t.Fatal(err)
	}
	return d
}

// onEveryWire runs a test once for each API.
func onEveryWire(t *testing.T, test func(*fixture)) {
	t.Parallel()
	for _, provider := range []string{"anthropic", "openai", "openai-responses"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			test(newFixture(t, provider+":m1"))
		})
	}
}

func (d *fixture) Emit(events ...harness.Event) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.events = append(d.events, events...)
}

func (d *fixture) Delta(_ harness.EventType, text string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.streamed += text
}

func (d *fixture) Identify(id string) { d.id = id }
func (d *fixture) Retitle(string)     {}

func (d *fixture) Ask(ctx context.Context, r harness.Request) (harness.Decision, error) {
	d.asked = append(d.asked, r)
	if d.decide != nil {
		return d.decide(ctx, r), nil
	}
	return harness.Decision{Verdict: harness.Approved}, nil
}

func (d *fixture) setenv(entries ...string) { d.spec.Env = append(d.spec.Env, entries...) }

func (d *fixture) open() {
	d.Helper()
	driver, err := Open(d.dirs, d.spec, d)
	if err != nil {
		d.Fatal(err)
	}
	d.driver = driver
	d.Cleanup(func() {
		if err := driver.Close(); err != nil {
			d.Error(err)
		}
	})
}

// try scripts a turn and runs it.
func (d *fixture) try(ctx context.Context, prompt string, replies ...model.Reply) error {
	if d.driver == nil {
		d.open()
	}
	if len(replies) > 0 {
		d.model.On(prompt, replies...)
	}
	return d.driver.Turn(ctx, prompt)
}

// turn runs a turn that has to succeed, and returns the last request that the model got.
func (d *fixture) turn(prompt string, replies ...model.Reply) (last model.Request) {
	d.Helper()
	if err := d.try(d.Context(), prompt, replies...); err != nil {
		d.Fatalf("%s: %v", prompt, err)
	}
	if requests := d.model.Requests(); len(requests) > 0 {
		last = requests[len(requests)-1]
	}
	return last
}

func (d *fixture) fails(prompt, says string, replies ...model.Reply) {
	d.Helper()
	if err := d.try(d.Context(), prompt, replies...); err == nil || !strings.Contains(err.Error(), says) {
		d.Fatalf("%s: got %v; want an error with %q", prompt, err, says)
	}
}

type args = map[string]any

// use has the model make one call, and returns what it is told.
func (d *fixture) use(tool string, arguments args) string {
	d.Helper()
	return d.turn("use a tool", model.Use(tool, arguments), model.Say("ok")).LastResult()
}

func (d *fixture) all(kind harness.EventType) []harness.Event {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(d.events), func(e harness.Event) bool { return e.Type != kind })
}

func (d *fixture) last(kind harness.EventType) harness.Event {
	d.Helper()
	all := d.all(kind)
	if len(all) == 0 {
		d.Fatalf("there is no %s event", kind)
	}
	return all[len(all)-1]
}

func (d *fixture) path(name string) string { return filepath.Join(d.spec.Cwd, name) }

func (d *fixture) write(name, text string) {
	d.Helper()
	d.must(os.MkdirAll(filepath.Dir(d.path(name)), 0o700))
	d.must(os.WriteFile(d.path(name), []byte(text), 0o600))
}

const absent = "(absent)"

func (d *fixture) read(name string) string {
	data, err := os.ReadFile(d.path(name))
	if err != nil {
		return absent
	}
	return string(data)
}

func (d *fixture) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *fixture) equal(got, want any) {
	d.Helper()
	if got != want {
		d.Errorf("got %#v; want %#v", got, want)
	}
}

func (d *fixture) has(text string, parts ...string) {
	d.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			d.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

func (d *fixture) lacks(text string, parts ...string) {
	d.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			d.Errorf("%q is in:\n%.3000s", part, text)
		}
	}
}

func (d *fixture) json(v any) string {
	data, err := json.Marshal(v)
	d.must(err)
	return string(data)
}

func (*fixture) Check(context.Context, harness.Request) (harness.Ruling, error) {
	return harness.Ruling{}, nil
}
