package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/api"
	"construct/internal/dev/e2e/agents"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

// subject is a harness whose headless mode is under test. Its program runs behind a script that
// notes its pid and arguments, writes to stderr, and first prints the file "noise" if there is one.
type subject struct {
	*rig.Rig
	id      string
	model   *model.Server
	standIn bool
	options []string // of `new` and `run`
	args    []string // of the harness
}

// headlessAgents lists the harnesses that run some other agent's CLI headless.
func headlessAgents() (ids []string) {
	for _, a := range catalog.All() {
		if a.Agent && a.Run != nil && a.Run.Open != nil {
			ids = append(ids, a.ID)
		}
	}
	return ids
}

// newSubject sets up the real CLI of a harness on a scripted model or, if it cannot be had, a stand-in.
func newSubject(t *testing.T, id string) *subject {
	s := &subject{model: model.Start(t), id: id}
	s.Rig = rig.New(t)
	program := id
	switch id {
	case "zai":
		program = "claude"
		s.Setenv("ZAI_API_KEY", "dummy-zai-key")
		s.Setenv("ZAI_BASE_URL", s.model.URL)
	case "acp":
		program, s.args = "grok", []string{"agent", "stdio"}
	case "hermes":
		s.AddPath(filepath.Dir(rig.Need(t, "sqlite3")))
	}
	s.standIn = !slices.Contains(agents.IDs, program)
	if s.standIn {
		dir, err := filepath.Abs("testdata/standins")
		if err != nil {
			t.Fatal(err)
		}
		s.pretend(fmt.Sprintf(". '%s/common.sh'\n. '%[1]s/%s.sh'", dir, id))
		return s
	}
	agents.Use(t, s.Rig, s.model.URL, program)
	s.pretend(`exec ` + program + ` "$@"`)
	return s
}

// fakeSubject sets up a harness whose program is the given shell script.
func fakeSubject(t *testing.T, id, script string) *subject {
	s := &subject{Rig: rig.New(t), id: id, standIn: true}
	s.Setenv("ZAI_API_KEY", "dummy-zai-key")
	s.pretend(script)
	return s
}

func (s *subject) pretend(script string) {
	if s.id == "antigravity" || s.id == "aider" || s.id == "muse" {
		s.options = []string{"--allow-all"}
	}
	s.Setenv("CONSTRUCT_"+strings.ToUpper(strings.ReplaceAll(s.id, "-", "_"))+"_BIN", s.Write(s.home("cli"), `#!/bin/sh
echo $$ >"$HOME/pid"
echo "$@" >>"$HOME/argv"
echo 'a grumble on stderr' >&2
cat "$HOME/noise" 2>/dev/null
`+script+"\n"))
}

func (s *subject) home(name string) string { return filepath.Join(s.Home, name) }

func (s *subject) read(name string) string {
	data, _ := os.ReadFile(s.home(name))
	return string(data)
}

func (s *subject) can(c harness.Capability) bool {
	return slices.Contains(catalog.Find(s.id).Run.Capabilities, c)
}

// plainText reports whether the CLI's output is its answer, rather than records.
func (s *subject) plainText() bool {
	return s.id == "aider" || s.id == "antigravity" || s.id == "hermes"
}

// converse starts a conversation.
func (s *subject) converse(options ...string) string {
	return s.NewSession(slices.Concat([]string{"--mode", "headless"}, s.options, options, []string{s.id}, s.args)...)
}

// runLine returns the arguments of a `construct run`.
func (s *subject) runLine(prompt string, options ...string) []string {
	return slices.Concat([]string{"run"}, s.options, options, []string{s.id, prompt, "--"}, s.args)
}

func (s *subject) send(id, prompt string) api.Sent {
	return rig.Call(s.Rig, api.Send, api.SendRequest{Target: api.Target{Session: id}, Text: prompt})
}

// result waits for a turn, checks how it ended, and returns its events too.
func (s *subject) result(sent api.Sent, want harness.Status) (api.Result, []harness.Event) {
	s.T.Helper()
	res := rig.Call(s.Rig, api.GetResult, api.ResultRequest{Target: api.Target{Session: sent.Session}, Turn: sent.Turn})
	if res.Status != want {
		s.T.Fatalf("turn %d is %s, want %s: %+v\n%s", sent.Turn, res.Status, want, res, s.Output(sent.Session))
	}
	return res, slices.DeleteFunc(s.Events(sent.Session), func(e harness.Event) bool { return e.Turn != sent.Turn })
}

// killProgram kills the CLI that the session started last, with its children.
func (s *subject) killProgram() {
	pid, err := strconv.Atoi(strings.TrimSpace(s.read("pid")))
	if err != nil || pid <= 1 {
		s.T.Fatalf("no pid was noted: %v", err)
	}
	if err := syscall.Kill(-pid, syscall.SIGKILL); err != nil {
		s.T.Fatal(err)
	}
}

func eventsOfType(events []harness.Event, kind harness.EventType) []harness.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e harness.Event) bool { return e.Type != kind })
}
