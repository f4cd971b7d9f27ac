package hosts

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/feed"
)

// Mirrors is what is known of the other hosts' fleets. Their ids begin with the host's name.
type Mirrors struct {
	feed *feed.Feed

	mu    sync.Mutex
	named map[string]*mirror
}

type mirror struct {
	api.Host
	sessions  map[string]mirrored
	order     []string
	approvals []api.Approval
	tasks     []api.Task
}

type mirrored struct {
	api.Session
	revision uint64
}

// disconnect records that a host is not connected, and why. Its sessions stay listed, in an unknown state.
func (ms *Mirrors) disconnect(h api.Host) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	if ms.named[h.Name] == nil {
		ms.named[h.Name] = &mirror{sessions: map[string]mirrored{}}
	}
	m := ms.named[h.Name]
	if m.Host == h {
		return
	}
	m.Host, m.approvals = h, nil
	revision := ms.feed.Touch(feed.Hosts, feed.Approvals, feed.Tasks)
	for id, s := range m.sessions {
		if !s.State.Ended() {
			s.State, s.Detail, s.revision = harness.Unknown, "the link to "+h.Name+" is down", revision
			m.sessions[id] = s
		}
	}
}

// drop forgets a host.
func (ms *Mirrors) drop(name string) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	delete(ms.named, name)
	ms.feed.Touch(feed.Hosts, feed.Order, feed.Approvals, feed.Tasks)
}

// apply takes in an update from a host, which is therefore connected.
func (ms *Mirrors) apply(host string, u api.Update) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	m := ms.named[host]
	if !m.Connected {
		m.Host = api.Host{Name: host, Connected: true}
		ms.feed.Touch(feed.Hosts)
	}
	for _, s := range u.Sessions {
		m.sessions[s.ID] = mirrored{s, ms.feed.Touch()}
	}
	if u.Order != nil {
		kept := map[string]mirrored{}
		for _, id := range *u.Order {
			kept[id] = m.sessions[id]
		}
		m.order, m.sessions = *u.Order, kept
		ms.feed.Touch(feed.Order)
	}
	if u.Approvals != nil {
		m.approvals = *u.Approvals
		for i, a := range m.approvals {
			m.approvals[i].Kind = cmp.Or(a.Kind, harness.ToolRequest) // an older release sends none
		}
		ms.feed.Touch(feed.Approvals)
	}
	if u.Tasks != nil {
		m.tasks = u.Tasks.Tasks
		ms.feed.Touch(feed.Tasks)
	}
}

// sorted is called with ms.mu held.
func (ms *Mirrors) sorted() (mirrors []*mirror) {
	for _, name := range slices.Sorted(maps.Keys(ms.named)) {
		mirrors = append(mirrors, ms.named[name])
	}
	return mirrors
}

// Sessions returns the sessions of the other hosts.
func (ms *Mirrors) Sessions(archived bool) (list []api.Session) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	for _, m := range ms.sorted() {
		for _, id := range m.order {
			if s := m.sessions[id].Session; archived || !s.Archived {
				list = append(list, s)
			}
		}
	}
	return list
}

// Links says how the link to each host is.
func (ms *Mirrors) Links() []api.Host {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	links := []api.Host{}
	for _, m := range ms.sorted() {
		links = append(links, m.Host)
	}
	return links
}

// WithApprovals adds the other hosts' approvals to a queue, oldest first.
func (ms *Mirrors) WithApprovals(queue []api.Approval) []api.Approval {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	for _, m := range ms.named {
		queue = append(queue, m.approvals...)
	}
	slices.SortStableFunc(queue, func(a, b api.Approval) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return queue
}

// WithTasks adds the other hosts' tasks to a queue.
func (ms *Mirrors) WithTasks(queue api.TaskQueue) api.TaskQueue {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	for _, m := range ms.sorted() {
		for _, t := range m.tasks {
			if !m.Connected && !t.State.Closed() {
				t.Detail = "as last seen; the link to " + m.Name + " is down"
			}
			queue.Tasks = append(queue.Tasks, t)
		}
	}
	return queue
}

// Fill is the hosts' feed.Source. It comes after those of the local sessions, tasks and approvals, and adds to them.
func (ms *Mirrors) Fill(u *api.Update, c feed.Changes) {
	if u.Approvals != nil {
		*u.Approvals = ms.WithApprovals(*u.Approvals)
	}
	if u.Tasks != nil {
		*u.Tasks = ms.WithTasks(*u.Tasks)
	}
	if c.Has(feed.Hosts) {
		u.Hosts = new(ms.Links())
	}
	ms.mu.Lock()
	defer ms.mu.Unlock()
	for _, m := range ms.sorted() {
		for _, s := range m.sessions {
			if s.revision > c.Since {
				u.Sessions = append(u.Sessions, s.Session)
			}
		}
		if u.Order != nil {
			*u.Order = append(*u.Order, m.order...)
		}
	}
}
