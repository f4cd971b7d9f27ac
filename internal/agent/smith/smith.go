// Package smith is construct's own coding agent and fleet coordinator, as a harness.Driver.
//
// A turn (turn.go) asks the model, runs the calls in its answer (calls.go), and asks again until there are none.
// The conversation is stored before a call starts and after it ends, so a restart never repeats one.
package smith

import (
	"fmt"
	"strconv"
	"time"

	"construct/harness"
	"construct/harness/provider"
	"construct/internal/agent/smith/llm"
	"construct/internal/agent/tools"
	"construct/internal/api"
	"construct/internal/sys/paths"
)

// agent holds one session's conversation. Its turns come one at a time.
type agent struct {
	spec     harness.Spec
	dirs     paths.Dirs
	host     redactingHost
	settings settings
	kit      *tools.Kit
	shell    *shell
	files    files

	model        llm.Client
	conversation *conversation
	reported     harness.Context
	// These are read when a conversation starts or is compacted and then left alone, as a change voids the
	// provider's cache.
	system    []section
	tools     []tool
	skills    []skill
	badSkills []error
}

// Open starts a conversation, or continues or forks spec.Resume.
func Open(dirs paths.Dirs, spec harness.Spec, host harness.Host) (harness.Driver, error) {
	settings, err := readSettings(spec.Env)
	if err != nil {
		return nil, err
	}
	keys := provider.Redactor(spec.Env)
	a := &agent{
		spec: spec, dirs: dirs, host: redactingHost{host, keys}, settings: settings,
		kit: tools.NewKit(dirs), shell: newShell(spec), files: newFiles(dirs, spec, keys),
	}
	a.files.rules = a.host
	if err := CheckScope(spec.Scope); err != nil {
		return nil, err
	}
	if a.conversation, err = a.openConversation(); err != nil {
		return nil, err
	}
	if err := a.useModel(a.conversation.Model); err != nil {
		return nil, err
	}
	a.host.Identify(a.conversation.id)
	return a, nil
}

// Close ends the commands and the browser that the agent started.
func (a *agent) Close() error {
	a.kit.Close()
	return a.shell.close()
}

func (a *agent) useModel(name string) error {
	model, err := provider.Choose(name, a.spec.Env)
	if err != nil {
		return err
	}
	if a.settings.window > 0 {
		model.Window = a.settings.window
	}
	a.model = llm.Client{Model: model, Stall: a.settings.stall}
	if model.Local() {
		a.model.Load = a.settings.load
	}
	a.conversation.Model = model.String()
	a.host.Emit(harness.Event{Type: harness.ModelReported, Model: model.String()})
	return a.prepare()
}

// prepare reads all that stands before the messages, and stores the conversation.
func (a *agent) prepare() error {
	a.skills, a.badSkills = findSkills(a.spec)
	for _, problem := range a.badSkills {
		a.warn(problem)
	}
	a.tools = a.offeredTools()
	a.system = a.systemPrompt()
	a.conversation.follow(a.request())
	a.reportContext()
	return a.conversation.save()
}

func (a *agent) warn(err error) {
	a.host.Emit(harness.Trouble(err.Error()))
}

// settings are what the environment can tune.
type settings struct {
	steps  int64         // answers of the model in one turn
	window int64         // 0 for the model's own
	stall  time.Duration // how long an endpoint may be silent
	load   time.Duration // how long a local one may take to begin
}

func readSettings(env harness.Env) (settings, error) {
	s := settings{steps: 200, stall: 3 * time.Minute, load: 30 * time.Minute}
	for name, to := range map[string]*int64{"CONSTRUCT_SMITH_MAX_STEPS": &s.steps,
		"CONSTRUCT_SMITH_CONTEXT_WINDOW": &s.window} {
		if text := env.Get(name); text != "" {
			n, err := strconv.ParseInt(text, 10, 64)
			if err != nil || n < 1 {
				return s, fmt.Errorf("%s is %q; write a whole number above 0", name, text)
			}
			*to = n
		}
	}
	const stallVar = "CONSTRUCT_SMITH_STALL_TIMEOUT"
	if text := env.Get(stallVar); text != "" {
		if (*api.Duration)(&s.stall).UnmarshalText([]byte(text)) != nil || s.stall == 0 {
			return s, fmt.Errorf("%s is %q; write a duration like 90s", stallVar, text)
		}
		s.load = s.stall
	}
	return s, nil
}
