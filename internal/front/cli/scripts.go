package cli

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"construct/internal/api"
	"construct/internal/client"
	"construct/term"
)

func (a *app) trustCommand() *cobra.Command {
	var req api.TrustRequest
	var show, yes bool
	cmd := a.command("trust [FOLDER]", "Show the commands and agents in a repository's .construct, and let them run", 0,
		1, func(ctx context.Context, args []string) (err error) {
			if req.Dir, err = filepath.Abs(strings.Join(args, "")); err != nil {
				return err
			}
			t, err := callRetrying(ctx, a, api.GetTrust, req)
			if err != nil {
				return err
			}
			lines := []string{t.File}
			for _, c := range [][2]string{{"setup", t.Setup}, {"teardown", t.Teardown}, {"check", t.Check}} {
				if c[1] != "" {
					lines = append(lines, fmt.Sprintf("  %s = %q", c[0], c[1]))
				}
			}
			if t.LayoutFile != "" {
				lines = append(lines, t.LayoutFile)
			}
			for _, pane := range t.Panes {
				lines = append(lines, "  pane = "+pane)
			}
			for _, agent := range t.Agents {
				lines = append(lines, agent.Source, "  "+cmp.Or(agent.Problem, agent.Harness+" "+agentOptions(agent)))
				if agent.Scope.SystemPrompt != "" {
					lines = append(lines, fmt.Sprintf("  system prompt = %q", agent.Scope.SystemPrompt))
				}
			}
			if err := a.printText(strings.Join(lines, "\n")); err != nil {
				return err
			}
			asks := onTerminal() && !yes && !show && !req.Revoke && !t.Trusted && len(lines) > 1
			if asks && !agrees("Let these commands run as you?") {
				return errors.New("nothing was trusted")
			}
			if !show {
				req.Digest = t.Digest
				if t, err = call(ctx, a, api.SetTrust, req); err != nil {
					return err
				}
			}
			return a.printText(when(!t.Trusted, "not ") + "trusted")
		})
	cmd.Long = "Show the commands in a repository's .construct/config.toml and layout.toml, and the agents in its .construct/agents,\n" +
		"and let them run until they change. " +
		"On a terminal it asks first."
	f := cmd.Flags()
	f.StringVar(&req.Session, "session", "", "the repository of this `session`, which may be on another host")
	f.BoolVar(&show, "show", false, "only show them")
	f.BoolVarP(&yes, "yes", "y", false, "do not ask")
	f.BoolVar(&req.Revoke, "revoke", false, "take the trust back")
	cmd.MarkFlagsMutuallyExclusive("show", "revoke")
	return cmd
}

func agrees(question string) bool {
	fmt.Fprint(os.Stderr, question, " [y/N] ")
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is a no
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}

func (a *app) setupsCommand() *cobra.Command {
	var req api.SetupsRequest
	cmd := a.command("setups", "Follow the output of worktrees' set-up commands", 0, 0,
		func(ctx context.Context, _ []string) error {
			c, err := a.connect(ctx)
			if err != nil {
				return err
			}
			return printSetups(ctx, c, req, a.out)
		})
	cmd.Flags().StringVar(&req.Host, "host", "", "those on this `host` from the config")
	return cmd
}

func printSetups(ctx context.Context, c *client.Client, req api.SetupsRequest, to io.Writer) error {
	var branch string
	return client.Follow(ctx, c, api.WatchSetups, req, func(piece api.SetupOutput) error {
		text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(ansi.Strip(piece.Text))
		if piece.Branch != branch {
			branch, text = piece.Branch, "== setting up "+piece.Branch+"\n"+text
		}
		_, err := io.WriteString(to, term.VisibleLines(text))
		return err
	})
}

// showSetup prints the set-up of a request's worktree on standard error, if that is a terminal, until stop is called.
func (a *app) showSetup(ctx context.Context, req *api.CreateRequest) (stop func()) {
	if !req.Worktree || !isTerminal(os.Stderr) {
		return func() {}
	}
	c, err := a.connect(ctx)
	if err != nil { // the call that follows reports it
		return func() {}
	}
	req.SetupKey = rand.Text()
	watch := api.SetupsRequest{Host: req.Host, Key: req.SetupKey}
	ctx, cancel := context.WithCancel(ctx)
	var printing sync.WaitGroup
	printing.Go(func() { _ = printSetups(ctx, c, watch, os.Stderr) }) // a failed set-up's error has its output too
	return func() {
		cancel()
		printing.Wait()
	}
}

// noteUntrusted says so if a new worktree's set-up waits for the user.
func (a *app) noteUntrusted(ctx context.Context, s api.Session) {
	if s.Worktree == nil {
		return
	}
	t, err := call(ctx, a, api.GetTrust, api.TrustRequest{Target: target(s.ID)})
	if err == nil && !t.Trusted && t.Setup != "" {
		notef("the set-up in %s has not run, since it is not trusted; `construct trust` shows it, and runs it if "+
			"you agree", t.File)
	}
}
