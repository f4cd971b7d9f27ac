package proc

import (
	"sync"
	"time"
)

// table is the running processes at one moment.
type table struct {
	taken    time.Time
	byPID    map[int]status
	children map[int][]int
	// carriers maps each K=V of any environment to the processes that have it.
	carriers func() map[string][]int
}

var latest struct {
	sync.Mutex
	*table
}

// scan returns a table taken after the call began. Callers that arrive together share one.
func scan() (*table, error) {
	asked := time.Now()
	latest.Lock()
	defer latest.Unlock()
	if latest.table != nil && latest.taken.After(asked) {
		return latest.table, nil
	}
	t := &table{taken: time.Now(), byPID: map[int]status{}, children: map[int][]int{}}
	all, err := inspectAll()
	if err != nil {
		return nil, err
	}
	for _, s := range all {
		if !s.zombie {
			t.byPID[s.PID] = s
			t.children[s.parent] = append(t.children[s.parent], s.PID)
		}
	}
	t.carriers = sync.OnceValue(func() map[string][]int {
		carriers := map[string][]int{}
		for pid := range t.byPID {
			for _, variable := range Environ(pid) {
				carriers[variable] = append(carriers[variable], pid)
			}
		}
		return carriers
	})
	latest.table = t
	return t, nil
}

// forget lets go of the last table, which holds every process's environment.
func forget() {
	latest.Lock()
	defer latest.Unlock()
	latest.table = nil
}
