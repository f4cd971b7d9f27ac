// Package access says who calls an operation, and whether they may.
package access

import (
	"strings"

	"construct/internal/api"
)

// Caller is who asks for an operation. The zero value is the user, or the daemon acting for them.
type Caller struct {
	PID     int
	Session string // the session that its process is in, if any
	Agent   bool   // it is an agent, or an agent started it
	Scoped  bool   // it is an agent whose scope takes tools away
	// Sandboxed says that it may reach nothing outside its session's sandbox. Runner says that the session is headless.
	Sandboxed, Runner bool
}

// Check returns a refusal that says why, unless the caller may call the operation.
func (by Caller) Check(op api.Spec) error {
	action := strings.ToLower(op.Summary[:1]) + op.Summary[1:]
	if by.Sandboxed && (!op.InSandbox() || by.Session == "" || op.ForOwnChat() && !by.Runner) {
		return api.Errorf(api.Forbidden, "a sandboxed session may not %s; ask the user to do it", action)
	}
	switch op.Access {
	case api.Anyone:
		return nil
	case api.People:
		return by.MustBePerson(action)
	case api.Unscoped:
		if by.Scoped {
			return api.Errorf(api.Forbidden, "your scope does not let you %s; ask the user to do it", action)
		}
		return nil
	case api.InSession:
		if by.Session == "" {
			return api.Errorf(api.Forbidden, "this works only inside a construct session")
		}
		return nil
	}
	return api.Errorf(api.Forbidden, "nobody may %s", action)
}

// MustBePerson refuses an agent. The action is worded like "stop the daemon".
func (by Caller) MustBePerson(action string) error {
	if by.Agent {
		return api.Errorf(api.Forbidden,
			"only a person may %s, and this call comes from an agent's session; ask the user to do it", action)
	}
	return nil
}
