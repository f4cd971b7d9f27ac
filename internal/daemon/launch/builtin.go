package launch

import (
	"errors"
	"fmt"
	"strings"

	"construct/harness"
	"construct/internal/agent/smith"
	"construct/internal/api"
	"construct/internal/config"
)

// checkBuiltIn refuses what smith or a group would otherwise find wrong only once it had started.
func (p Plan) checkBuiltIn(c *config.Config, env harness.Env) error {
	switch p.Adapter.ID {
	case "smith":
		return smith.CheckScope(p.Scope)
	case harness.Group:
		if err := p.Adapter.Run.Check(harness.Spec{Args: p.Args}); err != nil {
			return err
		}
		for _, arg := range p.Args {
			name, _, _ := strings.Cut(arg, ":")
			member := api.CreateRequest{Harness: name, Mode: harness.Headless, Cwd: p.Cwd, Scope: p.Scope, Gate: p.Gate, AllowAll: p.AllowAll}
			plan, err := Decide(c, member, env)
			if err == nil && !plan.Adapter.Agent {
				err = errors.New("it is not an agent")
			}
			if err != nil {
				return fmt.Errorf("the group cannot have %s: %w", arg, err)
			}
		}
	}
	return nil
}
