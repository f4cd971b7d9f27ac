package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"construct/internal/api"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

// gitHub stands in for the API of one repository, as the proxy through which gh reaches github.localhost.
type gitHub struct {
	t *testing.T

	mu      sync.Mutex
	created []pullInput
	state   string
	checks  string // JSON nodes
	lines   string // JSON comments
}

type pullInput struct {
	Title, Body, BaseRefName, HeadRefName string
	Draft                                 bool
}

const pullURL = "http://github.localhost/o/r/pull/7"

func (g *gitHub) set(fn func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	fn()
}

func (g *gitHub) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	var call struct {
		Query     string
		Variables struct{ Input pullInput }
	}
	_ = json.NewDecoder(req.Body).Decode(&call) // a REST call has no body
	w.Header().Set("Content-Type", "application/json")
	pull := fmt.Sprintf(`{"id":"P","number":7,"url":%q,"state":%q,"isDraft":true,"headRefOid":"abc","reviewDecision":"CHANGES_REQUESTED",
		"reviews":{"nodes":[{"id":"R1","author":{"login":"ann"},"body":"Needs a test."}]},"comments":{"nodes":[]},
		"statusCheckRollup":{"nodes":[{"commit":{"statusCheckRollup":{"contexts":{"nodes":[%s]}}}}]}}`, pullURL, g.state, g.checks)
	switch {
	case req.URL.Path == "/repos/o/r/pulls/7/comments":
		fmt.Fprintf(w, "[%s]", g.lines)
	case strings.Contains(call.Query, "createPullRequest"):
		g.created = append(g.created, call.Variables.Input)
		fmt.Fprintf(w, `{"data":{"createPullRequest":{"pullRequest":{"id":"P","url":%q}}}}`, pullURL)
	case strings.Contains(call.Query, "pullRequests("):
		fmt.Fprint(w, `{"data":{"repository":{"pullRequests":{"nodes":[]},"defaultBranchRef":{"name":"main"}}}}`)
	case strings.Contains(call.Query, "pullRequest("):
		fmt.Fprintf(w, `{"data":{"repository":{"pullRequest":%s}}}`, pull)
	case strings.Contains(call.Query, "RepositoryInfo"):
		fmt.Fprint(w, `{"data":{"repository":{"id":"R","name":"r","owner":{"login":"o"},"defaultBranchRef":{"name":"main"},"viewerPermission":"WRITE"}}}`)
	default:
		g.t.Logf("gh asked for %s %s", req.URL, call.Query)
		fmt.Fprint(w, `{"data":{}}`)
	}
}

func TestAPullRequestIsOpenedFollowedAndMerged(t *testing.T) {
	t.Parallel()
	rig.Need(t, "gh")
	r, m := smithInRepository(t)
	hub := &gitHub{t: t, state: "OPEN", checks: `{"__typename":"CheckRun","name":"test","status":"IN_PROGRESS"}`}
	server := httptest.NewServer(hub)
	defer server.Close()
	r.Setenv("HTTP_PROXY", server.URL)
	r.Setenv("HTTPS_PROXY", server.URL)
	r.Setenv("GH_HOST", "github.localhost")
	r.Setenv("GH_TOKEN", "dummy")
	origin := filepath.Join(r.Home, "origin.git")
	r.Git("init", "-q", "--bare", origin)
	r.Git("remote", "add", "origin", "http://github.localhost/o/r.git")
	r.Git("config", "remote.origin.pushurl", origin)
	r.Git("push", "-q", "origin", "main")
	m.On("Your pull request", model.Say("On it."))
	s := worker(r, "feature")
	r.Refused(1, "has no pull request", "pr", "--status", s.ID)
	r.Write(filepath.Join(s.Cwd, "feature.go"), "package main\n")

	if url := r.Must("pr", "--draft", s.ID); url != pullURL || r.Session(s.ID).PullRequest.Checks != api.CheckRunning {
		t.Errorf("it printed %q, and the session has %+v", url, r.Session(s.ID).PullRequest)
	}
	r.Write(filepath.Join(s.Cwd, "more.go"), "package main\n")
	r.Must("pr", s.ID)
	mustSay(t, r.Git("-C", origin, "ls-tree", "construct/feature"), "feature.go", "more.go")
	hub.set(func() {
		if c := hub.created; len(c) != 1 || c[0].Title != "Add feature.go" || !c[0].Draft || c[0].BaseRefName != "main" ||
			c[0].HeadRefName != "construct/feature" {
			t.Errorf("these were opened: %+v", c)
		}
		hub.checks = `{"__typename":"CheckRun","name":"test","status":"COMPLETED","conclusion":"CANCELLED","detailsUrl":"http://ci/1"},
			{"__typename":"StatusContext","context":"lint","state":"SUCCESS"}`
		hub.lines = `{"id":5,"path":"feature.go","line":1,"body":"Wrong package.","diff_hunk":"+package main","user":{"login":"bob"}}`
	})
	mustSay(t, r.Must("pr", "--status", s.ID), "open, draft, checks failed, changes requested, 3 to hand")
	r.Open(140, 30).Await("#7✗ changes")
	r.Must("pr", "--send", s.ID)
	r.Must("result", s.ID)
	mustSay(t, m.Asked("Your pull request")[0].Prompt, `"test" ended with cancelled`, "Needs a test.", "feature.go:1, from bob", "Wrong package.")
	r.Refused(1, "no new failure or comment", "pr", "--send", s.ID)

	hub.set(func() { hub.state = "MERGED" })
	r.Must("pr", "--status", s.ID)
	mustSay(t, r.Must("inbox"), "merged, so it can be archived")
	r.Must("archive", s.ID)
	r.Must("delete", s.ID)
}
