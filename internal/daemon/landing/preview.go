package landing

import (
	"context"
	"fmt"
	"path"
	"strings"

	"construct/internal/api"
	"construct/internal/daemon/access"
	"construct/internal/daemon/prompts"
	"construct/internal/daemon/session"
	"construct/internal/sys/git"
	"construct/term"
)

// Preview says what a merge or a landing would do now.
func (s *Service) Preview(ctx context.Context, _ access.Caller, in api.PreviewRequest) (api.Preview, error) {
	owner, err := s.withWorktree(access.Caller{}, in.Session)
	if err != nil {
		return api.Preview{}, err
	}
	work, err := s.Files.Work(ctx, owner)
	if err != nil {
		return api.Preview{}, err
	}
	p := work.Preview
	p.Message, p.AgentStops = s.propose(ctx, owner, work, in.Squash), !owner.State.Ended()
	p.Dirty = git.DirtyTarget(ctx, *owner.Worktree)
	c, err := s.Scripts.For(owner.Worktree.Repo)
	p.Check = c.Check
	switch {
	case err != nil:
		p.Problem = err.Error()
	case c.Withheld.Check != "":
		p.Check, p.Problem = "", c.ErrUntrusted().Error()
	case session.InTurn(owner):
		p.Problem = "the agent is still working"
	}
	s.noteLanded(ctx, owner, work)
	return p, nil
}

// Detect marks a session as landed if its target has all of its work, as after a merge or a squash by hand.
func (s *Service) Detect(ctx context.Context, owner api.Session) {
	if work, err := s.Files.Work(ctx, owner); err == nil { // `construct diff` says why it fails
		s.noteLanded(ctx, owner, work)
	}
}

func (s *Service) noteLanded(ctx context.Context, owner api.Session, work git.Work) {
	if r := s.records.Get(owner.ID); work.Landed && r.Status != api.Landed && r.Entry == nil {
		s.MarkLanded(ctx, owner, "", work.Target+" has all of this work")
	}
}

// Message proposes a commit message for a session's uncommitted work, or for all of it.
func (s *Service) Message(ctx context.Context, owner api.Session, all bool) (string, error) {
	work, err := s.Files.Work(ctx, owner)
	return s.propose(ctx, owner, work, all), err
}

func (s *Service) propose(ctx context.Context, owner api.Session, work git.Work, all bool) string {
	var answer string
	if session.RunsAgent(owner) && owner.Turn > 0 {
		last := api.ResultRequest{Target: api.Target{Session: owner.ID}, Turn: owner.Turn, NoWait: true}
		result, _ := s.Sessions.Result(ctx, access.Caller{}, last) // the files say enough without it
		answer = result.Text
	}
	return propose(work, answer, owner.Title, all)
}

// propose writes a message from the work's own commits, or else from the agent's account of it, or else from its files.
func propose(work git.Work, answer, title string, all bool) string {
	files := work.Uncommitted
	if all || len(files) == 0 {
		files = work.Changes
		if len(work.Messages) == 1 {
			return work.Messages[0]
		}
		var subjects []string
		for _, message := range work.Messages {
			subject, _, _ := strings.Cut(message, "\n")
			subjects = append(subjects, subject)
		}
		if len(subjects) > 1 {
			return subjects[0] + "\n\n* " + strings.Join(subjects, "\n* ")
		}
	}
	if len(files) == 0 {
		return title
	}
	const mostListed = 20
	var listed []string
	for _, f := range files[:min(len(files), mostListed)] {
		listed = append(listed, "* "+term.Visible(verb(f)+" "+f.Path))
	}
	if len(files) > mostListed {
		listed = append(listed, fmt.Sprintf("* and %d more", len(files)-mostListed))
	}
	subject := firstSentence(answer)
	if subject == "" {
		subject = term.Visible(summary(files))
	}
	return subject + "\n\nTask: " + title + "\n\n" + strings.Join(listed, "\n")
}

// firstSentence returns the start of an agent's answer, if that can stand as a subject.
func firstSentence(answer string) string {
	const leastWords, longest = 3, 72
	line, _, _ := strings.Cut(strings.TrimSpace(answer), "\n")
	line = strings.NewReplacer("**", "", "`", "").Replace(strings.TrimPrefix(line, "Done. "))
	line, _, _ = strings.Cut(line, ". ")
	line = strings.TrimRight(strings.TrimLeft(line, "#*- "), ".! ")
	for _, pronoun := range []string{"I've ", "I have ", "I "} {
		line = strings.TrimPrefix(line, pronoun)
	}
	letters := []rune(line)
	if len(strings.Fields(line)) < leastWords || len(letters) > longest || strings.ContainsAny(line, "?:") {
		return ""
	}
	return strings.ToUpper(string(letters[0])) + string(letters[1:])
}

func verb(f api.FileDiff) string {
	verbs := map[api.FileStatus]string{
		api.FileAdded:   "Add",
		api.FileDeleted: "Remove",
		api.FileRenamed: "Rename " + f.OldPath + " to",
	}
	if v, ok := verbs[f.Status]; ok {
		return v
	}
	return "Update"
}

func summary(files []api.FileDiff) string {
	first, action := files[0], verb(files[0])
	for _, f := range files[1:] {
		if verb(f) != action {
			action = "Update"
		}
	}
	switch len(files) {
	case 1:
		return action + " " + first.Path
	case 2:
		return fmt.Sprintf("%s %s and %s", action, path.Base(first.Path), path.Base(files[1].Path))
	}
	return fmt.Sprintf("%s %s and %d other files", action, path.Base(first.Path), len(files)-1)
}

// HandConflict merges the target into a session's worktree, and has its agent resolve the conflicts there.
func (s *Service) HandConflict(ctx context.Context, by access.Caller, in api.HandRequest) (api.Sent, error) {
	owner, err := s.withWorktree(by, in.Session)
	if err == nil {
		err = prompts.Possible(owner)
	}
	if err != nil {
		return api.Sent{}, err
	}
	ctx = context.WithoutCancel(ctx)
	conflicts, err := s.beginMerge(ctx, owner, in.Inherit)
	if err != nil {
		return api.Sent{}, err
	}
	prompt := fmt.Sprintf("Your work conflicts with the branch %s. It has been committed, and a merge of %[1]s has been "+
		"started in your worktree. These files have conflicts:\n%s\n\nResolve them so that both sides' changes keep "+
		"working, `git add` them, and finish the merge with `git commit --no-edit`.",
		owner.Worktree.Target, prompts.Fenced(strings.Join(conflicts, "\n")))
	return prompts.Send(ctx, s.Sessions, by, owner, prompt, in.Inherit)
}

func (s *Service) beginMerge(ctx context.Context, owner api.Session, env []string) (conflicts []string, err error) {
	_, release, err := s.Sessions.Reserve(owner.ID, "merge")
	if err != nil {
		return nil, err
	}
	defer release()
	if len(env) == 0 {
		env = s.Sessions.Env(owner.ID)
	}
	work, err := s.Files.Work(ctx, owner)
	if err != nil {
		return nil, err
	}
	if len(work.Conflicts) == 0 && !work.Merging {
		return nil, api.Errorf(api.Failure, "session %s has no conflict with %s", owner.ID, work.Target)
	}
	conflicts, err = git.BeginMerge(ctx, *owner.Worktree, s.propose(ctx, owner, work, false), env)
	if err == nil && len(conflicts) == 0 {
		err = api.Errorf(api.Failure, "%s is now merged into the worktree, and left no conflict to hand over", work.Target)
	}
	return conflicts, err
}
