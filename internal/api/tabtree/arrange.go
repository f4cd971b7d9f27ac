package tabtree

import (
	"math"
	"slices"

	"construct/internal/api"
)

// mainWeight is the weight of the main pane, against 1 for all the others together.
const mainWeight = 1.5

// Arrange lays out a tab's panes, in their order.
func (t *Tabs) Arrange(req api.ArrangeRequest) {
	i := t.Index(req.Session)
	if i < 0 {
		return
	}
	var panes []*api.Node
	for _, session := range Sessions(t.Tabs[i].Root) {
		panes = append(panes, &api.Node{Session: session})
	}
	root := &api.Node{Stacked: req.Arrangement != api.EvenHorizontal && req.Arrangement != api.MainVertical, Children: panes}
	switch {
	case len(panes) == 1:
	case req.Arrangement == api.MainHorizontal || req.Arrangement == api.MainVertical:
		panes[0].Weight = mainWeight
		root.Children = []*api.Node{panes[0], {Stacked: !root.Stacked, Children: panes[1:]}}
	case req.Arrangement == api.Tiled:
		rows := int(math.Ceil(math.Sqrt(float64(len(panes)))))
		root.Children = nil
		for row := range slices.Chunk(panes, (len(panes)+rows-1)/rows) {
			root.Children = append(root.Children, &api.Node{Children: row})
		}
	}
	tab := &t.Tabs[i]
	tab.Root, tab.Arrangement, tab.Zoomed = normalize(root, everything), req.Arrangement, false
}

// Rotate moves the sessions of a tab round its panes. The focus stays in its place.
func (t *Tabs) Rotate(req api.RotateRequest) {
	i := t.Index(req.Session)
	if i < 0 {
		return
	}
	tab, step := &t.Tabs[i], 1
	if req.Back {
		step = -1
	}
	tab.Focus = Step(tab.Root, tab.Focus, step)
	sessions := Sessions(tab.Root)
	for n, pane := range leaves(tab.Root) {
		pane.Session = sessions[(n+step+len(sessions))%len(sessions)]
	}
}

// Sync has the panes of a tab take the same keys, or not. It takes two panes.
func (t *Tabs) Sync(req api.SyncRequest) {
	if i := t.Index(req.Session); i >= 0 {
		t.Tabs[i].Synced = req.On && len(t.Tabs[i].Root.Children) > 0
	}
}
