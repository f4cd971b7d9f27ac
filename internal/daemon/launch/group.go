package launch

import (
	"errors"
	"fmt"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/config"
)

// checkMembers refuses a group that would otherwise find a member wrong only once it had started.
func (p Plan) checkMembers(c *config.Config, env harness.Env) error {
	if p.Adapter.Kind != harness.KindGroup {
		return nil
	}
	if err := p.Adapter.Run.Check(harness.Spec{Args: p.Args}); err != nil {
		return err
	}
	for _, arg := range p.Args {
		req := api.CreateRequest{Cwd: p.Cwd, Scope: p.Scope, Gate: p.Gate, AllowAll: p.AllowAll}.ForMember(arg)
		var plan Plan
		_, err := Resolve(c, &req)
		if err == nil {
			plan, err = Decide(c, req, env)
		}
		if err == nil && !plan.Adapter.Agent {
			err = errors.New("it is not an agent")
		}
		if err != nil {
			return fmt.Errorf("the group cannot have %s: %w", arg, err)
		}
	}
	return nil
}
