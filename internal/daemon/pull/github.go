package pull

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/launch"
	"construct/internal/daemon/prompts"
)

const ghTime = 2 * time.Minute

// gh runs the GitHub CLI in the user's checkout.
type gh struct {
	dir string
	env harness.Env
}

func (g gh) run(ctx context.Context, stdin string, args ...string) ([]byte, error) {
	program, err := launch.LookPath("gh", g.env, g.dir)
	if err != nil {
		return nil, errors.New("pull requests need gh, the GitHub CLI; install it, and run `gh auth login`")
	}
	ctx, cancel := context.WithTimeout(ctx, ghTime)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr, cmd.WaitDelay = g.dir, strings.NewReader(stdin), &stderr, time.Second
	cmd.Env = g.env.Without("GH_FORCE_TTY", "CLICOLOR_FORCE").Merge("GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1")
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("gh %s: %s", args[0], cmp.Or(strings.Join(strings.Fields(stderr.String()), " "), err.Error()))
	}
	return out, nil
}

// details is what `gh pr view --json` prints for detailFields.
type details struct {
	Number            int
	URL               string
	State             string
	IsDraft           bool
	ReviewDecision    string
	HeadRefOid        string
	StatusCheckRollup []rollup
	Reviews, Comments []remark
}

const detailFields = "number,url,state,isDraft,reviewDecision,headRefOid,statusCheckRollup,reviews,comments"

// rollup is a check run, or a commit status, which has Context, State and TargetURL.
type rollup struct {
	Name, Status, Conclusion, DetailsURL string
	Context, State, TargetURL            string
}

func (r rollup) status() api.CheckStatus {
	switch cmp.Or(r.State, r.Conclusion) {
	case "SUCCESS", "NEUTRAL", "SKIPPED":
		return api.CheckPassed
	case "", "PENDING", "EXPECTED":
		return api.CheckRunning
	}
	return api.CheckFailed // a cancelled one too
}

type remark struct {
	ID, Body string
	Author   struct{ Login string }
}

// lineComment is a reviewer's comment on some lines, from the REST API.
type lineComment struct {
	ID           int64
	Path, Body   string
	Line         int
	StartLine    int    `json:"start_line"`
	OriginalLine int    `json:"original_line"`
	DiffHunk     string `json:"diff_hunk"`
	User         struct{ Login string }
}

// feedback is a failed check or a reviewer's comment, worded for the agent.
type feedback struct{ id, text string }

// view reads a pull request, which is named by its URL or its branch.
func (g gh) view(ctx context.Context, name string) (d details, err error) {
	out, err := g.run(ctx, "", "pr", "view", "--json", detailFields, "--", name)
	if err != nil {
		return d, err
	}
	return d, json.Unmarshal(out, &d)
}

func (g gh) lineComments(ctx context.Context, d details) (all []lineComment, err error) {
	address, err := url.Parse(d.URL)
	if err != nil {
		return nil, err
	}
	repository, _, _ := strings.Cut(address.Path, "/pull/")
	endpoint := fmt.Sprintf("repos%s/pulls/%d/comments", repository, d.Number)
	out, err := g.run(ctx, "", "api", "--paginate", "--hostname", address.Hostname(), endpoint)
	for pages := json.NewDecoder(bytes.NewReader(out)); err == nil; {
		var page []lineComment
		if err = pages.Decode(&page); errors.Is(err, io.EOF) {
			return all, nil
		}
		all = append(all, page...)
	}
	return nil, err
}

func (d details) summary() api.PullRequest {
	p := api.PullRequest{
		Number: d.Number,
		URL:    d.URL,
		State:  strings.ToLower(d.State),
		Draft:  d.IsDraft,
		Review: strings.ToLower(d.ReviewDecision),
	}
	for _, status := range []api.CheckStatus{api.CheckPassed, api.CheckRunning, api.CheckFailed} { // the last one wins
		if slices.ContainsFunc(d.StatusCheckRollup, func(r rollup) bool { return r.status() == status }) {
			p.Checks = status
		}
	}
	return p
}

func (d details) feedback(comments []lineComment) (all []feedback) {
	for _, r := range d.StatusCheckRollup {
		if name := cmp.Or(r.Name, r.Context); r.status() == api.CheckFailed {
			all = append(
				all,
				feedback{"check " + d.HeadRefOid + " " + name, fmt.Sprintf("## The check %q ended with %s\n%s",
					name, strings.ToLower(cmp.Or(r.State, r.Conclusion)), cmp.Or(r.DetailsURL, r.TargetURL))},
			)
		}
	}
	for _, r := range slices.Concat(d.Reviews, d.Comments) {
		if strings.TrimSpace(r.Body) != "" {
			all = append(all, feedback{"remark " + r.ID, fmt.Sprintf("## From %s\n%s", r.Author.Login, prompts.Fenced(r.Body))})
		}
	}
	for _, c := range comments {
		last := cmp.Or(c.Line, c.OriginalLine)
		place := api.Comment{Path: c.Path, Line: cmp.Or(c.StartLine, last), EndLine: last}.Place()
		all = append(all, feedback{fmt.Sprint("line ", c.ID), fmt.Sprintf("## %s, from %s\n%s\n%s",
			place, c.User.Login, prompts.Fenced(c.DiffHunk), prompts.Fenced(c.Body))})
	}
	return all
}
