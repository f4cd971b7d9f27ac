package observe

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"construct/harness"
)

// child is a subagent that is, or was, followed.
type child struct {
	Child
	transcript *transcript
	shown      harness.Subagent
	ended      time.Time // when it was said to have ended; its last records may come a little later
}

// adopt takes in news of subagents. Those that name no parent are children of parent.
func (a *Agent) adopt(parent string, news []Child) {
	for _, n := range news {
		c := a.children[n.ID]
		if n.IfOwn && (c == nil || c.Parent != parent) {
			continue
		}
		if c == nil {
			c = &child{}
			a.children[n.ID] = c
		}
		c.ID, c.State = n.ID, cmp.Or(n.State, harness.Working)
		c.Parent, c.Title = cmp.Or(c.Parent, n.Parent, parent), cmp.Or(c.Title, n.Title)
		c.Path = cmp.Or(n.Path, c.Path)
		if !c.State.Ended() {
			c.ended = time.Time{}
		}
	}
}

func (a *Agent) readChildren() {
	lively := a.shows != harness.Idle || len(a.mem.Children) > 0 || time.Since(a.active) < lateRecordTime
	if lively && a.dialect.Subagents != nil && a.mem.Path != "" {
		a.adopt("", a.dialect.Subagents(a.mem.Path, func(id string, changed time.Time) bool {
			c := a.children[id]
			return changed.Before(a.mem.Began) || c != nil && c.State.Ended()
		}))
	}
	live := map[string]Child{}
	for _, id := range slices.Sorted(maps.Keys(a.children)) {
		c := a.children[id]
		if parent := a.children[c.Parent]; parent != nil && parent.shown.ID == "" {
			a.readChild(parent) // a row needs the one that it goes under
		}
		a.readChild(c)
		if !c.shown.State.Ended() {
			live[id] = c.Child
		}
	}
	a.mem.Children = live
}

func (a *Agent) readChild(c *child) {
	if c.shown.State.Ended() && c.State.Ended() {
		return
	}
	if c.Path == "" && a.dialect.Locate != nil {
		c.Path = a.dialect.Locate(a.watch.Spec, c.ID)
	}
	if c.transcript == nil && c.Path != "" {
		c.transcript = a.open(c.Path)
	}
	var news []harness.Record
	if c.transcript != nil {
		c.transcript.path = c.Path // it may have moved
		c.transcript.read(func(entry Entry, records []harness.Record) {
			a.active = time.Now()
			a.adopt(c.ID, entry.Children)
			for _, r := range records {
				a.trackCall(r.Event)
				switch {
				case r.Type == harness.StateChanged:
				case r.Type == harness.TurnEnded && r.Status == harness.Failed:
					c.State = harness.Errored
				case r.Type == harness.TurnEnded && r.Status == harness.Cancelled:
					c.State = harness.Done
				case r.Type != harness.TurnStarted && r.Type != harness.TurnEnded:
					news = append(news, r)
				}
			}
		})
	}
	row := c.Subagent
	if row.State.Ended() {
		if c.ended.IsZero() {
			c.ended, a.active = time.Now(), time.Now()
		}
		if time.Since(c.ended) < lastRecordTime {
			row.State = harness.Working
		}
	}
	if row != c.shown || len(news) > 0 {
		c.shown = row
		a.pane.Subagent(row, news...)
	}
}

// endChildren ends the subagents of an agent that has exited.
func (a *Agent) endChildren() {
	for _, c := range a.children {
		if !c.shown.State.Ended() {
			if !c.State.Ended() {
				c.State = harness.Done
			}
			a.pane.Subagent(c.Subagent)
		}
	}
}
