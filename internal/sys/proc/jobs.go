package proc

// stream is the sort of file behind a process's standard input or output.
type stream int

const (
	otherStream stream = iota // a file, /dev/null, or one that cannot be read
	pipeStream                // a pipe or a socket
	terminalStream
)

// Jobs returns the command lines of those of a tree's processes that do work of their own, such as a build or a server.
// The rest only serve the root: they read its terminal, as a wrapped program does, or take requests through a pipe and
// answer through another, as a tool server does.
func Jobs(t Tree) (jobs [][]string, err error) {
	defer forget()
	all, err := (&treeSearch{Tree: t, known: map[int]Process{}}).members()
	for _, p := range all {
		in, out := streamOf(p.PID, 0), streamOf(p.PID, 1)
		wrapped := in == terminalStream && SessionLeader(p.PID) == t.Root.PID
		if argv := Argv(p.PID); p != t.Root && len(argv) > 0 && !wrapped && (in != pipeStream || out != pipeStream) {
			jobs = append(jobs, argv)
		}
	}
	return jobs, err
}
