package room

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"construct/internal/api"
	"construct/internal/sys/git"
)

// keepNotes is how many files a member's reading is remembered for.
const keepNotes = 200

// note is how a file was when a member read it.
type note struct {
	File   string    `json:"file"`
	Digest string    `json:"digest"` // empty if there was no such file
	At     time.Time `json:"at"`
}

// NoteRead remembers how a file is now.
func (s *Store) NoteRead(c Caller, r api.LeaseRequest) (api.Drift, error) {
	return s.onFile(c, r, func(v viewpoint, now note, path string) (api.Drift, error) {
		m := v.member
		m.Notes = slices.DeleteFunc(m.Notes, func(n note) bool { return n.File == now.File })
		m.Notes, s.dirty = append(last(m.Notes, keepNotes-1), now), true
		return api.Drift{Path: path, NotedAt: now.At}, nil
	})
}

// Drift says whether a file has changed since the caller noted it, and who has held it meanwhile.
func (s *Store) Drift(c Caller, r api.LeaseRequest) (api.Drift, error) {
	return s.onFile(c, r, func(v viewpoint, now note, path string) (api.Drift, error) {
		i := slices.IndexFunc(v.member.Notes, func(n note) bool { return n.File == now.File })
		if i < 0 {
			return api.Drift{}, api.Errorf(api.NotFound, "you have not noted reading %s; read it and call note_read first", path)
		}
		then := v.member.Notes[i]
		drift := api.Drift{Path: path, NotedAt: then.At, Changed: then.Digest != now.Digest}
		for _, l := range slices.Concat(s.Ended, s.Leases) {
			if l.Room == v.rooms[0] && l.Holder != v.member.ID && l.ExpiresAt.After(then.At) && overlap(l.Path, path) {
				drift.Leases = append(drift.Leases, l.Lease)
			}
		}
		return drift, nil
	})
}

// onFile reads the file before it takes the lock.
func (s *Store) onFile(
	c Caller, r api.LeaseRequest, op func(v viewpoint, now note, path string) (api.Drift, error),
) (api.Drift, error) {
	path, err := pattern(c.Cwd, r.Path)
	if err != nil {
		return api.Drift{}, err
	}
	now := note{File: absolute(c.Cwd, r.Path), At: s.now()}
	if c.Sandboxed && !strings.HasPrefix(now.File, git.Resolve(c.Cwd)+"/") {
		return api.Drift{}, api.Errorf(api.Forbidden, "%s lies outside your sandbox's folder", r.Path)
	}
	if now.Digest, err = digest(now.File); err != nil {
		return api.Drift{}, err
	}
	return asMember(s, c, r.Room, func(v viewpoint) (api.Drift, error) { return op(v, now, path) })
}

func digest(path string) (string, error) {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err == nil && !info.Mode().IsRegular():
		return "", api.Errorf(api.Invalid, "%s is not a regular file; name one", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, f)
	return fmt.Sprintf("%x", sum.Sum(nil)[:16]), err
}
