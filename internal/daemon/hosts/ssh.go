package hosts

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"construct/internal/client"
	"construct/internal/config"
)

// Greeting is the line that `construct __stdio` prints before the first frame. What a login script prints before it
// is passed over.
const Greeting = "\x00construct\n"

const maxChatter = 1 << 20

// pipe is one run of ssh, as a connection.
type pipe struct {
	io.Reader
	io.Writer
	end func()
}

func (p *pipe) Close() error {
	p.end()
	return nil
}

type dialOptions struct {
	agent   bool // with an agent's rights
	noStart bool // do not start the daemon there
}

// dial runs ssh and greets the daemon at its other end. The client lasts as long as that one ssh does.
func (h *host) dial(ctx context.Context, o dialOptions) (*client.Client, error) {
	used := false
	c, err := client.Over(ctx, func(context.Context) (io.ReadWriteCloser, error) {
		if used {
			return nil, client.ErrLost
		}
		used = true
		return h.hosts.connect(h, ctx, o)
	}, o.agent)
	if mismatch, ok := errors.AsType[*client.Mismatch](err); ok {
		err = fmt.Errorf("it runs construct %s, which this one cannot talk to; install the same release on both, "+
			"and run `construct daemon restart` on each", mismatch.Daemon.Version)
	}
	return c, err
}

func sshArgs(settings config.Host, noStart bool) []string {
	words := settings.SSH
	remote := cmp.Or(settings.Command, "construct") + " __stdio"
	if noStart {
		remote += " --no-start"
	}
	// The first value of an option wins, so the user's come first.
	// The daemon has no terminal on which to ask for a password.
	ours := []string{"-T"}
	for _, option := range []string{
		"BatchMode=yes", "ConnectTimeout=10", "ServerAliveInterval=5", "ServerAliveCountMax=3",
		// The user's ssh config is written for their own logins. ssh takes no command beside a RemoteCommand,
		// and a forwarded port can be bound by only one of the connections that construct makes.
		"RemoteCommand=none", "ExitOnForwardFailure=no",
	} {
		ours = append(ours, "-o", option)
	}
	ours = append(ours, "--")
	return slices.Concat(words[:len(words)-1], ours, []string{words[len(words)-1], remote})
}

func (h *host) ssh(ctx context.Context, o dialOptions) (io.ReadWriteCloser, error) {
	ctx, cancel := context.WithCancel(ctx)
	cmd := exec.CommandContext(ctx, "ssh", sshArgs(h.settings, o.noStart)...)
	if _, err := os.Stat(h.hosts.AuthSock); err == nil {
		cmd.Env = append(os.Environ(), "SSH_AUTH_SOCK="+h.hosts.AuthSock)
	}
	var stderr stderrTail
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr, cmd.Start()); err != nil {
		cancel()
		return nil, fmt.Errorf("cannot run ssh (%w); install the OpenSSH client", err)
	}
	wait := sync.OnceValue(cmd.Wait)
	end := func() {
		cancel()
		go func() { _ = wait() }()
	}
	stalled := time.AfterFunc(30*time.Second, cancel)
	defer stalled.Stop()
	frames := bufio.NewReader(out)
	for read := 0; read < maxChatter; {
		line, err := frames.ReadSlice('\n')
		read += len(line)
		if bytes.HasSuffix(line, []byte(Greeting)) {
			return &pipe{frames, in, end}, nil
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			_ = wait() // its status is read below
			cancel()
			return nil, h.explain(cmd.ProcessState.ExitCode(), stderr.String())
		}
	}
	end()
	return nil, h.explain(0, "")
}

// explain says why ssh ended before construct spoke.
func (h *host) explain(status int, said string) error {
	switch {
	case status == 126 || status == 127:
		return fmt.Errorf(
			`construct was not found there (%s); install it, or set command = "/path/to/construct" under [hosts.%s]`,
			said, h.name)
	case strings.Contains(said, client.ErrStopped.Error()):
		return errStoppedThere
	case status == 255 || status < 0:
		return fmt.Errorf("%s; check that `ssh %s true` works without asking anything",
			cmp.Or(said, "ssh got no answer"), strings.Join(h.settings.SSH, " "))
	case strings.HasPrefix(said, "construct: ") && status == 1:
		return errors.New(strings.TrimPrefix(said, "construct: "))
	}
	return fmt.Errorf("the program there is not a construct that this one can talk to (%s); "+
		"install the same release on both", cmp.Or(said, "it said nothing"))
}

var errStoppedThere = errors.New("its daemon was stopped; any command for that host starts it again")

// stderrTail keeps the end of what is written to it.
type stderrTail struct{ text []byte }

func (w *stderrTail) Write(p []byte) (int, error) {
	w.text = append(w.text, p...)
	w.text = w.text[max(0, len(w.text)-1024):]
	return len(p), nil
}

// String returns the last line.
func (w *stderrTail) String() string {
	lines := strings.Split(strings.TrimSpace(string(w.text)), "\n")
	return strings.TrimRight(lines[len(lines)-1], ".\r")
}
