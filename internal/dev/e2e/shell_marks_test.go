package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/rig"
)

func TestAPromptMarkedBehindACommandIsIdle(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	far := r.Write("far", "#!/bin/sh\nprintf '\\033]133;A\\afar> '; read line; read line; printf '\\033]133;A\\a'; read line\n")
	id := r.Shell()
	bySignal := func(state harness.State, signal string) {
		t.Helper()
		rig.Await(t, string(state)+" by "+signal, func() (bool, string) {
			said := r.Must("explain", id)
			return strings.Contains(said, string(state)) && strings.Contains(said, signal), said
		})
	}
	r.Must("send", id, far)
	bySignal(harness.Idle, "OSC 133")
	r.Must("send", id, "a command there")
	bySignal(harness.Working, "foreground process")
	r.Must("keys", id, "Enter")
	bySignal(harness.Idle, "OSC 133")
	r.Must("interrupt", id)
	bySignal(harness.Idle, "foreground process")
}

func TestAShellsFolderGoesByTheNameThatItGives(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	folder, link := filepath.Dir(r.Write("deep/folder/file", "")), filepath.Join(r.Work, "link")
	if err := os.Symlink(folder, link); err != nil {
		t.Fatal(err)
	}
	id := r.Shell()
	r.Must("send", id, `cd link; printf '\033]7;file://here%s\a' "$PWD"`)
	r.AwaitSession(id, "the link's name", func(s api.Session) bool { return s.Cwd == link })
	r.Must("send", id, `printf '\033]7;file://elsewhere/usr\a'`)
	r.AwaitSession(id, "the true folder", func(s api.Session) bool { return s.Cwd == folder })
}
