package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/dev/e2e/rig"
)

// awaitProblem waits until the daemon tells the user of a problem that mentions each of the parts.
func awaitProblem(r *rig.Rig, parts ...string) {
	r.T.Helper()
	rig.Await(r.T, "a problem with "+strings.Join(parts, ", "), func() (bool, string) {
		problems := r.Status().Problems
		for _, problem := range problems {
			lacks := func(part string) bool { return !strings.Contains(problem, part) }
			if !slices.ContainsFunc(parts, lacks) {
				return true, ""
			}
		}
		return false, strings.Join(problems, "\n")
	})
}

// storedSession runs a command to its end, so that each kind of file is there.
func storedSession(r *rig.Rig, title string) string {
	r.T.Helper()
	id := r.NewSession("--size", "80x24", "--title", title, "exec", "seq", "30000")
	r.AwaitState(id, harness.Done)
	return id
}

// rewriteStored changes the first of a session's files that matches, and returns its path and new content.
func rewriteStored(r *rig.Rig, id, pattern string, edit func(string) string) (path, text string) {
	r.T.Helper()
	matches, _ := filepath.Glob(filepath.Join(r.Dirs.Session(id), pattern))
	if len(matches) == 0 {
		r.T.Fatalf("no file matches %s", pattern)
	}
	old, _ := os.ReadFile(matches[0])
	text = edit(string(old))
	return r.Write(matches[0], text), text
}

func TestStorageSurvivesDamagedFiles(t *testing.T) {
	r := rig.New(t)
	damaged := map[string]string{}
	for _, pattern := range []string{"meta.json", "transcript.jsonl", "history/screen.json", "history/*.pack"} {
		damaged[pattern] = storedSession(r, pattern)
	}
	whole, shell := storedSession(r, "whole"), r.Shell()
	want := r.Output(whole)
	r.Must("daemon", "stop")
	for pattern, id := range damaged {
		rewriteStored(r, id, pattern, func(text string) string { return text[:len(text)-20] })
	}
	r.Must("daemon", "start")

	for pattern, id := range damaged {
		if s := r.Session(id); s.Title != pattern || s.State != harness.Done || len(r.Events(id)) == 0 {
			t.Errorf("%s: %+v", pattern, s)
		}
		if output := r.Output(id); pattern != "history/screen.json" && !strings.Contains(output, "\n30000") {
			t.Errorf("%s: the output is lost", pattern)
		}
		awaitProblem(r, id, filepath.Ext(pattern))
	}
	if aside, _ := filepath.Glob(filepath.Join(r.Dirs.Session(damaged["meta.json"]), "meta.json.damaged*")); len(aside) != 1 {
		t.Errorf("set aside: %v", aside)
	}
	if r.AwaitState(shell, harness.Idle); r.Output(whole) != want {
		t.Error("another session's output changed")
	}
}

func TestStorageLeavesNewerFormatsAlone(t *testing.T) {
	r := rig.New(t)
	ids := map[string]string{}
	for _, name := range []string{"meta.json", "transcript.jsonl", "history/screen.json"} {
		ids[name] = storedSession(r, name)
	}
	r.Must("daemon", "stop")
	files := map[string]string{}
	for name, id := range ids {
		path, text := rewriteStored(r, id, name, func(text string) string {
			return regexp.MustCompile(`"version": ?\d+`).ReplaceAllString(text, `"version":99`)
		})
		files[path] = text
	}
	const layout = `{"version":99}`
	files[r.Write(filepath.Join(r.Dirs.State, "layout.json"), layout)] = layout

	r.Shell()
	for _, id := range ids {
		for _, args := range [][]string{{"output", id}, {"rename", id, "new"}, {"restart", id}} {
			r.Run(args...)
		}
	}
	for path := range files {
		awaitProblem(r, path, "newer construct")
	}
	r.Must("daemon", "stop")
	for path, want := range files {
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("%s was rewritten", path)
		}
	}
}

func TestStorageIsPrivate(t *testing.T) {
	r := rig.New(t)
	storedSession(r, "finished")
	r.Shell()
	err := filepath.WalkDir(filepath.Dir(r.Dirs.Data), func(path string, e os.DirEntry, _ error) error {
		if info, err := e.Info(); err == nil && info.Mode().Perm()&0o077 != 0 && e.Type() != os.ModeSymlink {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestStorageKeepsOutputOffTheDiskIfAsked(t *testing.T) {
	r := rig.New(t)
	r.Configure("[history]\ndisk = false\n")
	expectNone := func(when string) {
		t.Helper()
		err := filepath.WalkDir(filepath.Dir(r.Dirs.Data), func(path string, _ os.DirEntry, _ error) error {
			if ext := filepath.Ext(path); ext == ".pack" || ext == ".stage" || filepath.Base(path) == "screen.json" || ext == ".log" && path != r.Dirs.Log() {
				return fmt.Errorf("%s is on disk", path)
			}
			return nil
		})
		if err != nil {
			t.Errorf("%s: %v", when, err)
		}
	}
	live, finished, archived := r.Shell(), storedSession(r, "finished"), r.Shell()
	r.Must("send", archived, "exit")
	r.AwaitState(archived, harness.Done)
	r.Must("send", live, "seq 30000")
	r.AwaitOutput(live, "\n30000")
	expectNone("while running")

	r.Must("daemon", "restart")
	expectNone("after a restart")
	for _, id := range []string{live, finished} {
		if output := "\n" + r.Output(id); !strings.Contains(output, "\n1\n2\n") || !strings.Contains(output, "\n30000") {
			t.Errorf("a restart lost the history of %s", r.Session(id).Title)
		}
	}
	shutDown(r)
	expectNone("after a shutdown")
}
