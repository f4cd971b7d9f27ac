package api

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"construct/harness"
)

// ProjectKey identifies the project that a session works in: its folder, after "HOST:" on another host.
func (s *Session) ProjectKey() string {
	dir := cmp.Or(s.ProjectDir, s.Cwd) // an older daemon reports no project
	if s.Host != "" {
		return s.Host + ":" + dir
	}
	return dir
}

// SplitProject returns the host and the folder in a ProjectKey.
func SplitProject(key string) (host, dir string) {
	if host, dir, remote := strings.Cut(key, ":"); remote && !strings.Contains(host, "/") {
		return host, dir
	}
	return "", key
}

// ProjectName is the name of the folder in a ProjectKey, before "@HOST" on another host.
func ProjectName(key string) string {
	host, dir := SplitProject(key)
	if host != "" {
		return filepath.Base(dir) + "@" + host
	}
	return filepath.Base(dir)
}

// WorktreeDir returns the session's own worktree or else the one that it works in, as a shell beside an agent does.
// It is empty if there is neither.
func (s *Session) WorktreeDir() string {
	if s.Worktree != nil {
		return s.Worktree.Path
	}
	return s.InWorktree
}

// CommandEnv describes a session to one of the user's commands, which runs on the session's own host.
func (s *Session) CommandEnv() []string {
	return []string{
		"CONSTRUCT_SESSION=" + strings.TrimPrefix(s.ID, s.Host+":"), "CONSTRUCT_TITLE=" + s.Title, "CONSTRUCT_FOLDER=" + s.Cwd,
		"CONSTRUCT_WORKTREE=" + s.WorktreeDir(), "CONSTRUCT_BRANCH=" + s.Branch, "CONSTRUCT_PROJECT_DIR=" + s.ProjectDir,
	}
}

// StateWords is what people are shown for a state.
func StateWords(state harness.State) string {
	if state == harness.Blocked {
		return "needs you"
	}
	return string(state)
}

var sessionMention = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\bsession ((?:[^\s:]+:)?[a-z0-9]{8})\b( \(")?`)
})

// NameSessions adds the title and the project to each "session ID" in a message that lacks them.
// find returns nil for an unknown id.
func NameSessions(message string, find func(id string) *Session) string {
	return sessionMention().ReplaceAllStringFunc(message, func(mention string) string {
		parts := sessionMention().FindStringSubmatch(mention)
		switch s := find(parts[1]); {
		case s == nil || parts[2] != "":
			return mention
		case s.Project == "":
			return fmt.Sprintf("%s (%q)", mention, s.Title)
		default:
			return fmt.Sprintf("%s (%q in %s)", mention, s.Title, s.Project)
		}
	})
}
