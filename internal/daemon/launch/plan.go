package launch

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/api"
	"construct/internal/config"
)

// Recipe is what is stored so that a session can be started again in the same way.
type Recipe struct {
	Command []string `json:"command,omitempty"`
	Args    []string `json:"args,omitempty"`
	Env     []string `json:"env,omitempty"` // from --env alone
	// Location holds the variables that say where the CLI keeps its account and conversations, as they were when the
	// session was made. One that was not set has no value.
	Location []string `json:"location,omitempty"`
	Model    string   `json:"model,omitempty"`
	Profile  string   `json:"profile,omitempty"`
	Gate     bool     `json:"gate,omitempty"`
	AllowAll bool     `json:"allow_all,omitempty"`
	// Inside is the harness of the agent that a sandbox runs, whose adapter the session then has.
	Inside string `json:"inside,omitempty"`
}

// Plan is a request that has been checked and filled in.
type Plan struct {
	Recipe
	Adapter *harness.Adapter
	Mode    harness.Mode
	Cwd     string
	Scope   harness.Scope
}

// Decide checks a request, made by a caller with the given environment, and works out what to run.
func Decide(c *config.Config, req api.CreateRequest, inherited harness.Env) (p Plan, err error) {
	if p.Adapter, err = find(c, cmp.Or(req.Harness, c.DefaultHarness)); err != nil {
		return p, err
	}
	if err := checkRequest(req); err != nil {
		return p, err
	}
	own := c.Harness[p.Adapter.ID]
	p.Recipe = Recipe{
		Args: slices.Concat(own.Args, req.Args), Env: req.Env, Profile: req.Profile,
		Model: cmp.Or(req.Model, c.Profiles[req.Profile].Model),
		Gate:  req.Gate || own.Gate, AllowAll: req.AllowAll || own.AllowAll,
		Location: location(p.Adapter, inherited),
	}
	env, err := p.Environ(c, p.Adapter, inherited)
	if err != nil {
		return p, err
	}
	p.Cwd = Absolute(req.Cwd, env, env.Get("HOME"))
	if err := CheckFolder(p.Cwd); err != nil {
		return p, err
	}
	if p.Mode, err = mode(p.Adapter, req, env); err != nil {
		return p, err
	}
	if p.Command, err = command(p.Adapter, c, env, p.Cwd); err != nil {
		return p, err
	}
	if p.Scope, err = Narrow(own.Scope, req.Scope); err != nil {
		return p, err
	}
	for i, dir := range p.Scope.AddDirs {
		p.Scope.AddDirs[i] = Absolute(dir, env, p.Cwd)
		if err := CheckFolder(p.Scope.AddDirs[i]); err != nil {
			return p, err
		}
	}
	if err := p.checkOptions(req); err != nil {
		return p, err
	}
	if err := p.adoptAgent(c, req, env); err != nil {
		return p, err
	}
	if err := catalog.CheckToolNames(p.Adapter, p.Scope); err != nil {
		return p, err
	}
	if err := p.checkGate(req.Gate, env); err != nil {
		return p, err
	}
	return p, p.checkMembers(c, env)
}

func checkRequest(req api.CreateRequest) error {
	if err := CheckPrompt(req.Prompt); err != nil {
		return err
	}
	if s := req.Size; s != (api.Size{}) && (min(s.Cols, s.Rows) < 1 || max(s.Cols, s.Rows) > api.MaxPaneSide) {
		return api.Errorf(api.Invalid, "a size of %dx%d is outside the limits of 1x1 and %[3]dx%[3]d", s.Cols, s.Rows,
			api.MaxPaneSide)
	}
	for _, entry := range req.Env {
		if strings.IndexByte(entry, '=') < 1 {
			return api.Errorf(api.Invalid, "%q does not set a variable; write NAME=VALUE", entry)
		}
	}
	if m := req.ApprovalMode; m != "" && !slices.Contains(api.ApprovalModes, m) {
		return api.Errorf(api.Invalid, "%q is not an approval mode; choose manual, auto-review or always-approve", m)
	}
	if err := req.Check(); err != nil {
		return err
	}
	if req.Autonomy < 0 || req.Autonomy > 2 {
		return api.Errorf(api.Invalid, "autonomy is 0, 1 or 2, not %d", req.Autonomy)
	}
	return nil
}

// CheckPrompt refuses a prompt that is over the limit.
func CheckPrompt(text string) error {
	if len(text) > api.MaxPrompt {
		return api.Errorf(api.TooLarge, "the prompt is over the limit of %d MiB; put it in a file and name that",
			api.MaxPrompt>>20)
	}
	return nil
}

// CheckFolder says why a path is not a folder.
func CheckFolder(path string) error {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return api.Errorf(api.NotFound, "the folder %s does not exist", path)
	case err != nil:
		return err
	case !info.IsDir():
		return api.Errorf(api.Failure, "%s is not a folder", path)
	}
	return nil
}

func mode(a *harness.Adapter, req api.CreateRequest, env harness.Env) (harness.Mode, error) {
	m, source := req.Mode, "the mode"
	if m == "" && !req.Once {
		value, variable := setting(env, a.ID, "MODE")
		m, source = harness.Mode(value), variable
	}
	switch {
	case m == harness.Interactive || m == harness.Headless:
		return m, nil
	case m != "":
		return "", api.Errorf(api.Invalid, "%s is %q; it can be interactive or headless", source, m)
	case !req.Once && (req.Watched || req.Size != api.Size{}):
		return harness.Interactive, nil
	}
	return harness.Headless, nil
}

// Narrow returns a scope that allows no more than either of two.
func Narrow(outer, inner harness.Scope) (harness.Scope, error) {
	s := harness.Scope{
		ReadOnly:     outer.ReadOnly || inner.ReadOnly,
		AllowTools:   inner.AllowTools,
		DenyTools:    slices.Compact(slices.Sorted(slices.Values(slices.Concat(outer.DenyTools, inner.DenyTools)))),
		AddDirs:      slices.Concat(outer.AddDirs, inner.AddDirs),
		SystemPrompt: cmp.Or(inner.SystemPrompt, outer.SystemPrompt),
	}
	s.WorkspaceWrite = (outer.WorkspaceWrite || inner.WorkspaceWrite) && !s.ReadOnly
	if len(s.AllowTools) == 0 {
		s.AllowTools = outer.AllowTools
	}
	for _, tool := range s.AllowTools {
		if len(outer.AllowTools) > 0 && !slices.Contains(outer.AllowTools, tool) {
			return s, api.Errorf(api.Forbidden, "the tool %q is not among those allowed here: %s", tool,
				strings.Join(outer.AllowTools, ", "))
		}
	}
	return s, nil
}

func (p Plan) checkOptions(req api.CreateRequest) error {
	for _, option := range []struct {
		set  bool
		need harness.Capability
	}{
		{req.Prompt != "" && !Driven(p.Adapter, p.Mode), harness.CanPrompt},
		{p.Scope.ReadOnly, harness.CanReadOnly},
		{p.Scope.WorkspaceWrite, harness.CanConfine},
		{len(p.Scope.AllowTools) > 0, harness.CanAllowTool},
		{len(p.Scope.DenyTools) > 0, harness.CanDenyTool},
		{len(p.Scope.AddDirs) > 0, harness.CanAddDir},
		{p.Scope.SystemPrompt != "", harness.CanSystemPrompt},
	} {
		if option.set && !Can(p.Adapter, p.Mode, option.need) {
			return api.Errorf(api.Failure,
				"%s cannot honour --%s in %s mode, so nothing was started; `construct harnesses --json` shows which can",
				p.Adapter.ID, option.need, p.Mode)
		}
	}
	return nil
}

// checkGate refuses a wish for approvals that would not come. Arguments may override the config's wish, but not the flag.
func (p Plan) checkGate(flagged bool, env harness.Env) error {
	if !p.Gate || p.Scope.ReadOnly || p.Adapter.Kind == harness.KindGroup { // its members are checked
		return nil
	}
	spec := harness.Spec{Command: p.Command, Args: p.Args, Cwd: p.Cwd, Env: env, Scope: p.Scope, Gate: true}
	switch {
	case Gate(p.Adapter, p.Mode, spec) == harness.GatedByConstruct:
		return nil
	case !Can(p.Adapter, p.Mode, harness.CanApprove) || Support(p.Adapter, p.Mode).GateFor == nil:
		return api.Errorf(api.Failure, "%s cannot honour --gate in %s mode, "+
			"since its calls do not all reach the approval queue", p.Adapter.ID, p.Mode)
	case flagged:
		return api.Errorf(api.Failure, "the arguments or settings of %s have it pass calls by itself, "+
			"so it cannot honour --gate; leave out one or the other", p.Adapter.ID)
	}
	return nil
}
