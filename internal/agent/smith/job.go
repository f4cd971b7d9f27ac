package smith

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"construct/internal/sys/proc"
)

const (
	// maxCapture is how many bytes of a command's output are kept: half from its start and half from its end.
	maxCapture = 8 << 20
	// lingering is how long output may take to end after its command has; a process left behind holds it open.
	lingering = time.Second
)

// job is a command that was started.
type job struct {
	orphans []proc.Process // set once done is closed
	tree    proc.Tree
	output  capture
	done    chan struct{}
	err     error // how it ended; set before done is closed
}

func (s *shell) start(command string) (*job, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	j := &job{tree: proc.Tree{Marker: "CONSTRUCT_SMITH_JOB=" + rand.Text()}, done: make(chan struct{})}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		defer reader.Close()
		_, _ = io.Copy(&j.output, reader) // neither side can fail
	}()
	cmd := exec.Command(s.program, "-c", command)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.dir, append(slices.Clip(s.env), j.tree.Marker), writer, writer
	proc.Detach(cmd) // away from the pane, where approvals are answered
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting the command in %s: %w", s.dir, err)
	}
	j.tree.Root, _ = proc.Find(cmd.Process.Pid) // it may have ended already
	go func() {
		defer close(j.done)
		j.err = cmd.Wait()
		j.orphans = proc.Orphans(j.tree.Root)
		select {
		case <-drained:
		case <-time.After(lingering):
		}
	}()
	return j, nil
}

// await reports whether the job has ended, waiting for that up to limit.
func (j *job) await(ctx context.Context, limit time.Duration) bool {
	select {
	case <-j.done:
	case <-ctx.Done():
	case <-time.After(limit):
	}
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

// end ends the command and all that it started.
func (j *job) end() error {
	tree := j.tree
	select {
	case <-j.done:
		tree.Orphans = j.orphans
	default:
	}
	if err := proc.End(tree, true); err != nil {
		return err
	}
	<-j.done
	return nil
}

// capture keeps the head and the tail of what is written to it.
type capture struct {
	mu         sync.Mutex
	head, tail []byte
	dropped    int
}

func (c *capture) Write(p []byte) (int, error) {
	const half = maxCapture / 2
	c.mu.Lock()
	defer c.mu.Unlock()
	n := min(len(p), half-len(c.head))
	c.head, c.tail = append(c.head, p[:n]...), append(c.tail, p[n:]...)
	if over := len(c.tail) - half; over > 0 {
		c.tail, c.dropped = c.tail[over:], c.dropped+over
	}
	return len(p), nil
}

// take returns what was written since it was last called.
func (c *capture) take() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	text := string(c.head)
	if c.dropped > 0 {
		text += fmt.Sprintf("\n[… %d bytes were not kept …]\n", c.dropped)
	}
	text += string(c.tail)
	c.head, c.tail, c.dropped = nil, nil, 0
	return text
}
