package sandbox

import (
	"slices"
	"strings"
	"testing"

	"construct/internal/config"
)

func TestContainerArgs(t *testing.T) {
	b := box{
		Request: Request{Argv: []string{"claude", "--model", "x"}, Home: "/u/.data/s/home"},
		Sandbox: config.Sandbox{Image: "--privileged", Engine: "podman"},
		env:     []string{"API_KEY=secret", "PATH=bin", "JAVA_HOME=/opt/java", "CONSTRUCT_SESSION_ID=a", "SSH_AUTH_SOCK=x"},
		folders: []string{"/u", "/a,readonly=false,\"b"},
		secrets: []string{"/u/.state/run", "/u/.state", "/elsewhere"},
	}
	args := b.containerArgs("n", 1000, 100)
	want := []string{
		"--user=1000:100", "--workdir=/u", "--userns=keep-id", "--network=none",
		"--mount=type=bind,source=/u,destination=/u",
		"--mount=type=bind,source=/u/.data/s/empty,destination=/u/.state,readonly=true",
		"--mount=type=bind,source=/u/.data/s/home,destination=/home/sandbox",
		`--mount=type=bind,"source=/a,readonly=false,""b","destination=/a,readonly=false,""b"`,
		"--env=API_KEY", "--env=HOME=/home/sandbox", "--entrypoint=claude", "--", "--privileged", "--model", "x",
	}
	if got := args[slices.Index(args, want[0]):]; !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
