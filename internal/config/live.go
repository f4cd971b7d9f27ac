package config

import (
	"sync"
	"sync/atomic"

	"construct/internal/sys/paths"
)

// Live is the settings in force in a long-running process.
type Live struct {
	dirs      paths.Dirs
	current   atomic.Pointer[Config]
	valid     chan struct{}
	markValid func()
}

// NewLive reads the config. If it has a mistake, the defaults are in force until it is fixed.
func NewLive(dirs paths.Dirs) *Live {
	l := &Live{dirs: dirs, valid: make(chan struct{})}
	l.markValid = sync.OnceFunc(func() { close(l.valid) })
	_, _ = l.Reload() // whoever needs a valid config reloads it, and reports the mistake
	return l
}

// Get returns the settings now in force.
func (l *Live) Get() *Config { return l.current.Load() }

// Reload reads the config again. A file with a mistake leaves the earlier settings in force.
func (l *Live) Reload() (*Config, error) {
	c, err := Load(l.dirs)
	if err == nil || l.Get() == nil {
		l.current.Store(c)
	}
	if err == nil {
		l.markValid()
	}
	return l.Get(), err
}

// Valid returns a channel that is closed once the config has been read without a mistake.
func (l *Live) Valid() <-chan struct{} { return l.valid }

// WasValid reports whether that has happened.
func (l *Live) WasValid() bool {
	select {
	case <-l.valid:
		return true
	default:
		return false
	}
}
