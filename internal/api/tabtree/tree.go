package tabtree

import (
	"cmp"
	"slices"

	"construct/internal/api"
)

// maxWeight keeps the sums of weights exact, whatever a stored layout holds.
const maxWeight = 1e6

func leaves(n *api.Node) []*api.Node {
	if len(n.Children) == 0 {
		return []*api.Node{n}
	}
	var all []*api.Node
	for _, child := range n.Children {
		all = append(all, leaves(child)...)
	}
	return all
}

func leaf(root *api.Node, session string) *api.Node {
	for _, n := range leaves(root) {
		if n.Session == session {
			return n
		}
	}
	return nil
}

// Sessions returns the sessions of a tree, in reading order.
func Sessions(root *api.Node) (sessions []string) {
	for _, n := range leaves(root) {
		sessions = append(sessions, n.Session)
	}
	return sessions
}

// normalize returns a copy of a tree with only the panes to keep, or nil if there are none. Every split in
// it has two children or more and runs the other way from its parent, and every weight is positive.
func normalize(n *api.Node, keep func(session string) bool) *api.Node {
	if n == nil {
		return nil
	}
	out := &api.Node{Weight: weightOf(n)}
	if len(n.Children) == 0 {
		if !keep(n.Session) {
			return nil
		}
		out.Session = n.Session
		return out
	}
	out.Stacked = n.Stacked
	kept := make([]*api.Node, len(n.Children))
	for i, child := range n.Children {
		kept[i] = normalize(child, keep)
	}
	for i, child := range n.Children {
		if heir := heirOf(n.Children, kept, i); heir != nil {
			heir.Weight = min(heir.Weight+weightOf(child), maxWeight)
		}
	}
	for _, child := range kept {
		switch {
		case child == nil:
		case len(child.Children) > 0 && child.Stacked == n.Stacked:
			var total float64
			for _, inner := range child.Children {
				total += inner.Weight
			}
			for _, inner := range child.Children {
				inner.Weight *= child.Weight / total
			}
			out.Children = append(out.Children, child.Children...)
		default:
			out.Children = append(out.Children, child)
		}
	}
	switch len(out.Children) {
	case 0:
		return nil
	case 1:
		out.Children[0].Weight = out.Weight
		return out.Children[0]
	}
	return out
}

func weightOf(n *api.Node) float64 {
	if n.Weight > 0 && n.Weight <= maxWeight {
		return n.Weight
	}
	return 1
}

// heirOf returns which of the kept children of a split gets the space of child i, if that was closed. A new pane lies
// after the one that it was split from, so it is the one before, unless only the one after is its other half.
func heirOf(children, kept []*api.Node, i int) *api.Node {
	if kept[i] != nil || children[i] == nil || children[i].Weight <= 0 {
		return nil
	}
	var before, after *api.Node
	for j, child := range kept {
		if j < i {
			before = cmp.Or(child, before)
		} else {
			after = cmp.Or(after, child)
		}
	}
	twin := func(n *api.Node) bool { return n != nil && n.Weight == children[i].Weight }
	if twin(after) && !twin(before) {
		return after
	}
	return cmp.Or(before, after)
}

func everything(string) bool { return true }

// evenOut gives the children of every split equal shares.
func evenOut(n *api.Node) {
	n.Weight = 1
	for _, child := range n.Children {
		evenOut(child)
	}
}

// Step returns the session so many panes on from another, going round.
func Step(root *api.Node, session string, steps int) string {
	all := Sessions(root)
	return all[(slices.Index(all, session)+steps+len(all))%len(all)]
}
