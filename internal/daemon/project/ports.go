package project

import (
	"sync"

	"construct/internal/api"
	"construct/internal/sys/proc"
)

// Worktrees get blocks of ports from below the range that systems hand out by themselves.
const (
	portsPerWorktree = 10
	firstPort        = 20000
	lastPort         = 32000
)

// ports are the blocks that are taken by worktrees which no session has on record yet.
type ports struct {
	mu       sync.Mutex
	reserved map[int]bool
}

// reservePorts returns the first port of a block that no worktree has and no program listens on.
// Call release once a session has the block on record, or the worktree is gone.
func (s *Service) reservePorts() (first int, release func(), err error) {
	p := &s.ports
	p.mu.Lock()
	defer p.mu.Unlock()
	taken := map[int]bool{}
	for _, other := range s.Sessions.List(true) {
		if other.Worktree != nil {
			taken[other.Worktree.Port] = true
		}
	}
	for first = firstPort; first < lastPort; first += portsPerWorktree {
		if !taken[first] && !p.reserved[first] && !anyInUse(first) {
			p.reserved[first] = true
			return first, func() {
				p.mu.Lock()
				defer p.mu.Unlock()
				delete(p.reserved, first)
			}, nil
		}
	}
	return 0, nil, api.Errorf(api.TooLarge, "every block of ports from %d to %d is taken; delete some sessions that have "+
		"worktrees", firstPort, lastPort)
}

func anyInUse(first int) bool {
	for port := first; port < first+portsPerWorktree; port++ {
		if proc.PortInUse(port) {
			return true
		}
	}
	return false
}
