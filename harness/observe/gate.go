package observe

import "construct/harness"

// Regate says who stops a risky write, now that the CLI has said which mode it is in.
func (a *Agent) Regate(g harness.Gate) { a.locked(func() { a.regate(g) }) }

func (a *Agent) regate(g harness.Gate) {
	g = g.Within(a.watch.Spec.Scope)
	if g != "" && g != a.gate {
		a.gate = g
		a.pane.Regate(g)
	}
}

// followGate reads the permission mode, which a key can change at any time, from the label by the input box.
func (a *Agent) followGate() {
	if !a.box.shown {
		return
	}
	for _, r := range a.rules.Gates {
		if r.Screen.matches(a.screen.text) {
			a.regate(r.By)
			return
		}
	}
}
