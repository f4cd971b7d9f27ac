package room

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"construct/internal/api"
	"construct/internal/sys/git"
	"construct/internal/sys/proc"
	"construct/internal/sys/textfile"
)

const (
	repoPrefix   = "repo:"
	sharedPrefix = "shared:"
	maxRooms     = 64 // of one member
	maxListSize  = 64 << 10
)

// SharedIn returns the shared rooms that an environment names, with commas between them.
func SharedIn(env []string) string {
	var lists []string
	for _, v := range env {
		if name, list, _ := strings.Cut(v, "="); name == "CONSTRUCT_ROOM_SHARED" || name == "AGENTS_ROOM_SHARED" {
			lists = append(lists, list)
		}
	}
	return strings.Join(lists, ",")
}

// Self describes this process as a caller.
func Self(via api.Via) api.RoomCaller {
	cwd, _ := os.Getwd() // a caller whose folder is gone can still use the rooms that it is in
	return api.RoomCaller{Via: via, Cwd: cwd, Shared: SharedIn(os.Environ())}
}

// Discover returns the rooms of an agent in cwd: the one that is named, or else its repository's
// followed by those in the list shared and in the project's files.
func Discover(cwd, shared, named string) ([]string, error) {
	if name := fullName(named); name != "" {
		return []string{name}, nil
	}
	if !filepath.IsAbs(cwd) {
		return nil, api.Errorf(api.Invalid, "no room is known for this folder; name one")
	}
	c := git.Locate(cwd)
	names := strings.FieldsFunc(shared, func(r rune) bool { return r == ',' || r == '\n' })
	// A worktree lacks the file if it is not committed, so the main checkout is asked too.
	main := cmp.Or(strings.TrimSuffix(c.Common, "/.git"), c.Root)
	for _, dir := range slices.Compact([]string{git.Resolve(cwd), c.Root, main}) {
		for _, file := range []string{".construct/shared-rooms", ".agents-room/shared-rooms"} {
			text, err := textfile.Read(filepath.Join(dir, file), maxListSize)
			if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, proc.ErrNotFolder) {
				return nil, api.Errorf(api.Failure, "reading the shared rooms of %s: %v", dir, err)
			}
			for line := range strings.Lines(text) {
				name, _, _ := strings.Cut(line, "#")
				names = append(names, name)
			}
		}
	}
	rooms := withShared([]string{repoPrefix + c.ProjectID()}, names)
	if len(rooms) > maxRooms {
		return nil, api.Errorf(api.TooLarge, "%s names more than %d shared rooms; shorten the list", cwd, maxRooms)
	}
	return rooms, nil
}

// folderRooms is what the files say of a caller's folder.
type folderRooms struct {
	rooms        []string
	err          error
	inRepository bool
}

// located reads the rooms of the caller's folder, so that nothing need be read under the store's lock.
func (c Caller) located() Caller {
	if c.folder == nil {
		c.folder = &folderRooms{inRepository: filepath.IsAbs(c.Cwd) && git.Locate(c.Cwd).GitDir != ""}
		c.folder.rooms, c.folder.err = Discover(c.Cwd, c.Shared, "")
	}
	return c
}

// discover is Discover for a located caller.
func (c Caller) discover(named string) ([]string, error) {
	if name := fullName(named); name != "" {
		return []string{name}, nil
	}
	return c.folder.rooms, c.folder.err
}

func withShared(rooms, names []string) []string {
	rooms = slices.Clone(rooms)
	for _, name := range names {
		name = fullName(name)
		if name != "" && !slices.Contains(rooms, name) {
			rooms = append(rooms, name)
		}
	}
	return rooms
}

// fullName adds the prefix of a shared room where there is none. An accent is the same however it was typed.
func fullName(name string) string {
	name = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(name), sharedPrefix))
	if name == "" || strings.HasPrefix(name, repoPrefix) {
		return name
	}
	return sharedPrefix + norm.NFC.String(name)
}
