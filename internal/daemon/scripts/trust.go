// Package scripts runs the set-up, teardown and check commands of worktrees. It takes them from the user's config, or
// from a repository's once the user has agreed to those.
package scripts

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/cond"
	"construct/internal/config"
	"construct/internal/daemon/launch"
	"construct/internal/daemon/problem"
	"construct/internal/store"
	"construct/internal/sys/git"
	"construct/internal/sys/paths"
)

// Options are what the service depends on.
type Options struct {
	Dirs     paths.Dirs
	Config   *config.Live
	Problems *problem.List
	Session  func(ref string) (api.Session, error)
	// WorktreeOwner returns the session that has the worktree whose folder has this name.
	WorktreeOwner func(name string) (api.Session, bool)
	// Trusted is called when the user has agreed to a repository's commands.
	Trusted func()
	// Ask puts a request in the approval queue, and waits for the answer.
	Ask func(context.Context, harness.Request) (harness.Decision, error)
	// SetUpLate is called for a session whose worktree was made before its repository was trusted.
	SetUpLate func(id string)
}

const trustVersion = 1

type storedTrust struct {
	Repositories map[string]repository `json:"repositories,omitempty"` // by the root of the checkout
	// Agents holds the digest of each checkout's trusted named agents. It is replaced, never edited.
	Agents map[string]string `json:"agents,omitempty"`
}

type repository struct {
	Trusted config.Scripts `json:"trusted,omitzero"`
	// Asked is what the user was last asked about, so that a refusal is not asked about again.
	Asked   config.Scripts `json:"asked,omitzero"`
	Request string         `json:"request,omitempty"` // the key of the request, until it is answered
	Waiting []string       `json:"waiting,omitempty"` // sessions whose set-up has not run
}

// Service is the commands and the user's trust in them. Its methods may be called from any goroutine.
type Service struct {
	Options
	ctx    context.Context
	writer *store.Writer

	mu       sync.Mutex
	stored   storedTrust
	withdraw map[string]context.CancelFunc // the open request of each repository
	setups   []*setup
	printed  cond.Cond // some set-up has
	changed  cond.Cond // the trust in some repository has
}

// Open loads what the user has trusted. Call Start once requests can be queued.
func Open(ctx context.Context, o Options) *Service {
	s := &Service{Options: o, ctx: ctx, withdraw: map[string]context.CancelFunc{}}
	s.stored.Repositories = map[string]repository{}
	file := store.Open(filepath.Join(o.Dirs.State, "trust.json"), trustVersion)
	_, trouble := file.Restore(&s.stored)
	o.Problems.Add(trouble)
	s.writer = store.NewWriter(func() error {
		s.mu.Lock()
		stored := storedTrust{maps.Clone(s.stored.Repositories), s.stored.Agents}
		s.mu.Unlock()
		return file.Save(stored)
	}, func(err error) { o.Problems.Track("storing the trusted repositories", err) })
	return s
}

// Start asks again what the last daemon had no answer to.
func (s *Service) Start() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for root, r := range s.stored.Repositories {
		if r.Request != "" {
			s.ask(root, r)
		}
	}
}

// Flush returns once every change is on the disk.
func (s *Service) Flush() error { return s.writer.Flush() }

// Commands are what a worktree runs.
type Commands struct {
	config.Scripts
	Root string // the user's checkout
	// Withheld are the repository's commands, if they are not trusted. Scripts then holds only the user's own.
	Withheld config.Scripts
}

// ErrUntrusted says that the repository's commands wait for the user.
func (c Commands) ErrUntrusted() error {
	return api.Errorf(api.NeedsPerson, "the commands in %s are new or have changed, and run only once you agree; "+
		"`construct trust` in that repository shows them and does that", strings.Join(filesOf(c.Root, c.Withheld), " and "))
}

// Checkout returns the user's checkout for a folder. For a session's worktree it is the one that this was made from,
// by construct's own records, since an agent can change everything in its worktree.
func (s *Service) Checkout(dir string) string {
	worktrees := git.Resolve(filepath.Join(s.Dirs.Data, "worktrees")) + "/"
	for range api.MaxLiveSessions {
		inside, ok := strings.CutPrefix(git.Resolve(dir), worktrees)
		if !ok {
			return git.Locate(dir).Root
		}
		name, _, _ := strings.Cut(inside, "/")
		owner, ok := s.WorktreeOwner(name)
		if !ok {
			break
		}
		dir = owner.Worktree.Repo
	}
	return ""
}

// For returns the commands for work in a folder. If the repository has some that are not trusted, the user is asked.
func (s *Service) For(dir string) (c Commands, err error) {
	settings, _ := s.Config.Reload() // a check that was set a moment ago must run; after a mistake the earlier one does
	c.Scripts, c.Root = settings.Worktree.Scripts, s.Checkout(dir)
	if c.Root == "" {
		return c, nil
	}
	own, err := config.LoadRepository(c.Root)
	if err != nil || own == (config.Scripts{}) {
		return c, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.stored.Repositories[c.Root]
	if own == r.Trusted {
		c.Setup, c.Teardown = cmp.Or(own.Setup, c.Setup), cmp.Or(own.Teardown, c.Teardown)
		c.Check, c.Layout = cmp.Or(own.Check, c.Check), own.Layout
		return c, nil
	}
	c.Withheld = own
	if own != r.Asked {
		r.Asked, r.Request = own, rand.Text()
		s.put(c.Root, r)
		s.ask(c.Root, r)
	}
	return c, nil
}

// SetUpOnceTrusted notes a session whose set-up was withheld.
func (s *Service) SetUpOnceTrusted(c Commands, id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.stored.Repositories[c.Root]
	if r.Trusted == c.Withheld { // the user has agreed meanwhile
		s.Problems.Go("setting up the worktree of session "+id, func() { s.SetUpLate(id) })
		return
	}
	r.Waiting = append(slices.Clone(r.Waiting), id)
	s.put(c.Root, r)
}

// put is called with s.mu held.
func (s *Service) put(root string, r repository) {
	s.stored.Repositories[root] = r
	s.changed.Broadcast()
	s.writer.Changed()
}

// ask replaces a repository's open request. The caller holds s.mu.
func (s *Service) ask(root string, r repository) {
	if withdraw := s.withdraw[root]; withdraw != nil {
		withdraw()
	}
	ctx, withdraw := context.WithCancel(s.ctx)
	s.withdraw[root] = withdraw
	var commands []string
	for _, c := range [][2]string{{"setup", r.Asked.Setup}, {"teardown", r.Asked.Teardown}, {"check", r.Asked.Check}} {
		if c[1] != "" {
			commands = append(commands, fmt.Sprintf("%s = %q", c[0], c[1]))
		}
	}
	for _, pane := range panesOf(root, r.Asked) {
		commands = append(commands, "pane = "+pane)
	}
	request := harness.Request{
		Key: r.Request, Tool: "trust", PersonOnly: true,
		Summary: fmt.Sprintf("let %s run %s", paths.Tilde(root), strings.Join(commands, ", ")),
		Detail:  strings.Join(filesOf(root, r.Asked), "\n") + "\n\n" + strings.Join(commands, "\n"),
	}
	s.Problems.Go("asking about the commands of "+root, func() {
		defer withdraw()
		_ = s.writer.Flush() // a failure is listed as a problem
		switch d, err := s.Ask(ctx, request); {
		case err != nil:
			s.Problems.Report(ctx, "asking about the commands of "+root, err)
		case d.Verdict == harness.Approved:
			_ = s.trust(root, r.Asked) // likewise
		default:
			s.mu.Lock()
			defer s.mu.Unlock()
			if now := s.stored.Repositories[root]; now.Request == r.Request {
				now.Request = ""
				s.put(root, now)
			}
		}
	})
}

// trust replaces what a repository may run.
func (s *Service) trust(root string, commands config.Scripts) error {
	s.mu.Lock()
	waiting := s.stored.Repositories[root].Waiting
	s.put(root, repository{Trusted: commands})
	if withdraw := s.withdraw[root]; withdraw != nil {
		withdraw()
	}
	s.mu.Unlock()
	err := s.writer.Flush()
	s.Trusted()
	for _, id := range waiting {
		s.Problems.Go("setting up the worktree of session "+id, func() { s.SetUpLate(id) })
	}
	return err
}

// Get returns a repository's own commands and named agents.
func (s *Service) Get(in api.TrustRequest) (api.Trust, error) {
	_, t, err := s.describe(in)
	return t, err
}

// Set trusts the commands and agents that the user was shown, or takes the trust back.
func (s *Service) Set(in api.TrustRequest) (api.Trust, error) {
	own, t, err := s.describe(in)
	switch {
	case err != nil:
		return t, err
	case in.Revoke:
		own = offer{root: own.root}
	case own.empty():
		return t, api.Errorf(api.NotFound, "%s does not exist or sets no command, so there is nothing to trust", t.File)
	case in.Digest != t.Digest:
		return t, api.Errorf(api.Failure, "the commands in %s have changed since you were shown them; look again", t.File)
	}
	t.Trusted = !in.Revoke
	s.trustAgents(own.root, own.agents)
	return t, s.trust(own.root, own.commands)
}

// offer is what a checkout asks the user to trust.
type offer struct {
	root     string
	commands config.Scripts
	agents   string // their digest
}

func (o offer) empty() bool { return o == offer{root: o.root} }

func (s *Service) describe(in api.TrustRequest) (own offer, t api.Trust, err error) {
	if in.Session != "" {
		owner, err := s.Session(in.Session)
		if err != nil {
			return own, t, err
		}
		in.Dir = owner.Cwd
	}
	root := s.Checkout(in.Dir)
	if root == "" || !filepath.IsAbs(in.Dir) {
		return own, t, api.Errorf(api.Invalid, "name a session, or the absolute path of a folder in your checkout")
	}
	commands, err := config.LoadRepository(root)
	agents, digest := s.repositoryAgents(s.Config.Get(), root)
	own = offer{root, commands, digest}
	var layoutFile string
	if commands.Layout != "" {
		layoutFile = filepath.Join(root, config.RepositoryLayout)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return own, api.Trust{
		File: filepath.Join(root, config.RepositoryFile), Setup: commands.Setup, Teardown: commands.Teardown,
		Check: commands.Check, Agents: launch.Named(agents, ""), LayoutFile: layoutFile, Panes: panesOf(root, commands),
		Digest:  fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q%s", commands, digest))),
		Trusted: !own.empty() && own == offer{root, s.stored.Repositories[root].Trusted, s.stored.Agents[root]},
	}, err
}
