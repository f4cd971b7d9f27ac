package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"construct/internal/api"
	"construct/internal/daemon/access"
	"construct/internal/sys/git"
	"construct/term"
)

const maxRedo = 100

// redo is an undo or a revert that can be taken back.
type redo struct {
	What  string     `json:"what"` // such as "turn 3"
	Root  string     `json:"root"`
	Steps []git.Step `json:"steps"` // that were applied
	Turns []int      `json:"turns,omitempty"`
	Note  string     `json:"note,omitempty"` // what the agent is, or was, told of it
}

// rewrite runs a change of a session's files while no turn can start.
func (s *Service) rewrite(
	ctx context.Context, by access.Caller, ref, action string,
	do func(context.Context, api.Session, *git.Files) (api.Restored, error),
) (done api.Restored, err error) {
	owner, err := s.Sessions.Permit(by, ref)
	if err != nil {
		return done, err
	}
	owner, release, err := s.Sessions.Reserve(owner.ID, action)
	if err != nil {
		return done, err
	}
	defer release()
	if owner, err = s.Settled(ctx, owner.ID); err != nil {
		return done, err
	}
	err = s.WithFiles(ctx, owner, func(ctx context.Context, f *git.Files) (err error) {
		if done, err = do(ctx, owner, f); err != nil {
			return err
		}
		if now, err := s.snapshot(ctx, owner.ID, f); err == nil { // the files are restored either way
			s.records.Note(owner.ID, func(r *record) { r.Latest = latest{f.Root, now} })
		}
		return nil
	})
	if err == nil && owner.Worktree != nil {
		_, _ = s.WholeDiff(ctx, owner, git.DiffOptions{CountsOnly: true}) // it counts the session's lines again
	}
	return done, err
}

// Undo restores the files to how they were before a turn.
func (s *Service) Undo(ctx context.Context, by access.Caller, in api.UndoRequest) (api.Restored, error) {
	apply := func(ctx context.Context, owner api.Session, f *git.Files) (api.Restored, error) {
		turns, err := s.records.Get(owner.ID).toUndo(owner, in.Turn)
		if err != nil {
			return api.Restored{}, err
		}
		entry := redo{What: fmt.Sprint("turn ", turns[0].Turn), Root: f.Root}
		if len(turns) > 1 {
			entry.What = fmt.Sprintf("turns %d to %d", turns[0].Turn, turns[len(turns)-1].Turn)
		}
		for _, t := range slices.Backward(turns) {
			if err := s.checkUndo(owner, t, f.Root); err != nil {
				return api.Restored{}, err
			}
			entry.Steps = append(entry.Steps, git.Step{From: t.After, To: t.Before})
			entry.Turns = append(entry.Turns, t.Turn)
		}
		files, err := f.Apply(ctx, entry.Steps)
		if err != nil {
			return api.Restored{}, fmt.Errorf("cannot undo %s: %w", entry.What, err)
		}
		entry.Note = note("undid the file changes of your "+entry.What, files)
		s.records.Note(owner.ID, func(r *record) { r.push(entry) })
		return api.Restored{Text: "undid " + entry.What + "; " + counted(files), Files: files}, nil
	}
	return s.rewrite(ctx, by, in.Session, "undo", apply)
}

// toUndo returns the turns from n on whose changes still stand, or only the latest such turn if n is 0.
func (r record) toUndo(owner api.Session, n int) (turns []turn, err error) {
	stands := func(t turn) bool { return !t.Undone && (t.Files > 0 || t.Problem != "" || t.Running) }
	if n == 0 {
		for _, t := range r.Turns {
			if stands(t) {
				n = t.Turn
			}
		}
		if n == 0 {
			return nil, api.Errorf(api.Failure, "no turn of session %s has changes to undo", owner.ID)
		}
	}
	if _, err := r.recorded(owner, n); err != nil {
		return nil, err
	}
	for _, t := range r.Turns {
		if t.Turn < n || !stands(t) {
			continue
		}
		if _, err := r.recorded(owner, t.Turn); err != nil {
			return nil, err
		}
		turns = append(turns, t)
	}
	if len(turns) == 0 {
		return nil, api.Errorf(api.Failure, "from turn %d on, session %s has no changes to undo", n, owner.ID)
	}
	return turns, nil
}

// checkUndo refuses a turn whose changes are not this session's alone, or were made somewhere else.
func (s *Service) checkUndo(owner api.Session, t turn, root string) error {
	if t.Running {
		return api.Errorf(api.Failure, "turn %d has not ended; interrupt it, and undo again", t.Turn)
	}
	if t.Root != root {
		return api.Errorf(api.Failure, "turn %d changed the files in %s, where the session no longer works", t.Turn, t.Root)
	}
	for _, id := range s.records.IDs() {
		if other, err := s.Sessions.Get(id); err != nil || id == owner.ID || other.Parent == owner.ID {
			continue
		}
		for _, o := range s.records.Get(id).Turns {
			if o.Root == root && o.Started.Before(t.Ended) && (o.Running || o.Files > 0 && o.Ended.After(t.Started)) {
				return api.Errorf(api.Failure, "session %s worked in %s during turn %d, so undoing it could lose that "+
					"session's edits; nothing was changed", id, root, t.Turn)
			}
		}
	}
	return nil
}

func (r *record) push(entry redo) {
	r.Redo = append(r.Redo[max(0, len(r.Redo)-maxRedo+1):], entry)
	r.Notes = append(r.Notes, entry.Note)
	r.setUndone(entry.Turns, true)
}

func (r *record) setUndone(turns []int, undone bool) {
	for _, n := range turns {
		if t := r.turn(n); t != nil {
			t.Undone = undone
		}
	}
}

// Redo takes back the latest undo or revert.
func (s *Service) Redo(ctx context.Context, by access.Caller, in api.Target) (api.Restored, error) {
	apply := func(ctx context.Context, owner api.Session, f *git.Files) (api.Restored, error) {
		stack := s.records.Get(owner.ID).Redo
		if len(stack) == 0 || stack[len(stack)-1].Root != f.Root {
			return api.Restored{}, api.Errorf(api.Failure, "session %s has nothing to redo", owner.ID)
		}
		entry := stack[len(stack)-1]
		files, err := f.Apply(ctx, git.Reversed(entry.Steps))
		if err != nil {
			return api.Restored{}, fmt.Errorf("cannot bring back %s: %w", entry.What, err)
		}
		s.records.Note(owner.ID, func(r *record) {
			r.Redo = r.Redo[:len(r.Redo)-1]
			r.setUndone(entry.Turns, false)
			if i := slices.Index(r.Notes, entry.Note); i >= 0 { // the agent never heard of it
				r.Notes = slices.Delete(r.Notes, i, i+1)
			} else {
				r.Notes = append(r.Notes, note("brought back the file changes that they had taken out", files))
			}
		})
		return api.Restored{Text: "brought back " + entry.What + "; " + counted(files), Files: files}, nil
	}
	return s.rewrite(ctx, by, in.Session, "redo", apply)
}

// Revert takes one file's change, or one hunk of it, out of the session's files.
func (s *Service) Revert(ctx context.Context, by access.Caller, in api.RevertRequest) (api.Restored, error) {
	apply := func(ctx context.Context, owner api.Session, f *git.Files) (api.Restored, error) {
		diff, err := s.between(ctx, owner, f, in.DiffRequest)
		if err != nil {
			return api.Restored{}, err
		}
		i := slices.IndexFunc(diff.Files, func(file api.FileDiff) bool { return file.Path == in.Path })
		if i < 0 || diff.Files[i].ContentID != in.ContentID {
			return api.Restored{}, api.Errorf(api.Failure,
				"%s has changed since that diff was made; nothing was reverted", in.Path)
		}
		file, entry := diff.Files[i], redo{What: "the change to " + in.Path, Root: f.Root}
		var hunk *api.Hunk
		if in.Hunk != nil {
			if *in.Hunk < 0 || *in.Hunk >= len(file.Hunks) {
				return api.Restored{}, api.Errorf(api.Invalid, "%s has no hunk %d", in.Path, *in.Hunk)
			}
			hunk = &file.Hunks[*in.Hunk]
			entry.What += fmt.Sprint(" in the hunk from line ", max(1, hunk.NewStart))
		}
		step, err := f.PlanRevert(ctx, git.Step{From: diff.From, To: diff.Snapshot}, file, hunk)
		if err != nil {
			return api.Restored{}, err
		}
		entry.Steps, entry.Note = []git.Step{step}, note("reverted "+entry.What, []string{in.Path})
		// Nothing else knows the text that is about to go, so it is on record first.
		if err := s.records.Commit(owner.ID, func(r *record) error { r.push(entry); return nil }); err != nil {
			return api.Restored{}, err
		}
		files, err := f.Apply(ctx, entry.Steps)
		if err != nil {
			s.records.Note(owner.ID, func(r *record) { r.Redo = r.Redo[:len(r.Redo)-1] })
			s.dropNotes(owner.ID, []string{entry.Note})
			return api.Restored{}, err
		}
		return api.Restored{Text: "reverted " + entry.What, Files: files}, nil
	}
	return s.rewrite(ctx, by, in.Session, "revert", apply)
}

func note(did string, files []string) string {
	const most = 30
	names := strings.Join(files[:min(len(files), most)], ", ")
	if len(files) > most {
		names += fmt.Sprintf(" and %d more", len(files)-most)
	}
	return term.Visible(fmt.Sprintf(
		"[construct] The user %s. Read these files again before you rely on them: %s.", did, names))
}

func counted(files []string) string {
	if len(files) == 1 {
		return "1 file changed"
	}
	return fmt.Sprint(len(files), " files changed")
}
