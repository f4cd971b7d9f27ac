package sidebar

import (
	"fmt"

	"construct/internal/api"
	"construct/term"
	"construct/ui/text"
)

// workMarks say how a session's work stands: its landing, or else its check and its pull request.
func workMarks(t text.Theme, s *api.Session) term.Line {
	switch landing := s.Landing; {
	case landing.Status == api.Landed:
		return text.New("landed", t.Success)
	case landing.Status.Pending():
		return text.New("landing", t.Accent)
	case landing.CameBack() && landing.Status == api.LandingConflict:
		return text.New("conflict", t.Failure)
	case landing.CameBack():
		return text.New("not landed", t.Failure)
	case s.PullRequest.URL != "":
		return pullMark(t, s.PullRequest)
	}
	return checkMark(t, "check", s.Check.Status)
}

func checkMark(t text.Theme, label string, status api.CheckStatus) term.Line {
	switch status {
	case api.CheckRunning:
		return text.New(label+"…", t.Accent)
	case api.CheckPassed:
		return text.New(label+"✓", t.Success)
	case api.CheckFailed:
		return text.New(label+"✗", t.Failure)
	case api.CheckStale:
		return muted(label + "?")
	}
	return nil
}

func pullMark(t text.Theme, p api.PullRequest) term.Line {
	number := fmt.Sprint("#", p.Number)
	switch {
	case p.Problem != "":
		return muted(number + "?")
	case p.State != api.PullOpen:
		return muted(number + " " + p.State)
	}
	mark := checkMark(t, number, p.Checks)
	if mark == nil {
		mark = muted(number)
	}
	switch p.Review {
	case "approved":
		return text.Words(mark, text.New("approved", t.Success))
	case "changes_requested":
		return text.Words(mark, text.New("changes", t.Attention))
	}
	return mark
}
