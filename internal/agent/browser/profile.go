package browser

import (
	"fmt"
	"os"
	"path/filepath"

	"construct/internal/sys/proc"
)

// profileName holds the id of the process that a profile serves.
const profileName = "browser-%d"

// newProfile makes an empty profile in a folder, and clears away those of processes that were killed.
func newProfile(parent string) (string, error) {
	entries, _ := os.ReadDir(parent) // it may not exist yet
	for _, entry := range entries {
		var pid int
		if _, err := fmt.Sscanf(entry.Name(), profileName, &pid); err != nil {
			continue
		}
		if _, alive := proc.Find(pid); !alive || pid == os.Getpid() {
			removeProfile(filepath.Join(parent, entry.Name()))
		}
	}
	profile := filepath.Join(parent, fmt.Sprintf(profileName, os.Getpid()))
	return profile, os.MkdirAll(profile, 0o700)
}

// removeProfile also removes the socket that a killed browser leaves among the temporary files.
// What cannot be removed now is tried again by the next newProfile.
func removeProfile(profile string) {
	if socket, err := os.Readlink(filepath.Join(profile, "SingletonSocket")); err == nil {
		dir := filepath.Dir(socket)
		for _, name := range []string{"SingletonSocket", "SingletonCookie", ""} {
			_ = os.Remove(filepath.Join(dir, name))
		}
	}
	_ = os.RemoveAll(profile)
}
