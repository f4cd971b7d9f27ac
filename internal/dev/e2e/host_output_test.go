package e2e

import (
	"strings"
	"testing"

	"construct/internal/dev/e2e/rig"
)

func TestTwoClientsNeverMeanTwoReplies(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	file := r.Write("input", "")
	id := r.NewSession("exec", "sh", "-c", `stty raw -echo; printf 'wait%s' ing; dd bs=1 count=1 >/dev/null 2>&1
		printf '\033[H\033[6n\033[?u\033[cask%s' ed; exec cat >input`)
	first, second := r.Open(100, 24, "attach", id), r.Open(100, 24, "attach", id)
	first.Await("waiting")
	second.Await("waiting")
	first.Type("?")

	// Had a client's terminal answered, that would come before what is typed there next.
	want := "\x1b[1;1R\x1b[?0u\x1b[?62;22;52c"
	for _, host := range []*rig.Terminal{first, second} {
		host.Await("asked")
		host.Type(".")
		want += "."
		inputRecorder{host, r, file}.awaitInput(want)
	}
}

func TestAHiddenFloodIsNotDrawnAndTypingGoesOn(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	hidden := r.NewSession("exec", "sh", "-c", `exec yes "$(printf 'un%s' watched)"`)
	host := r.Open(100, 24, "attach", r.NewSession("exec", "sh", "-c", `printf 'read%s' y; exec cat`))
	r.AwaitOutput(hidden, "unwatched")
	typed := "ready"
	host.Await(typed)
	for _, key := range strings.Split("abcdefghij", "") {
		host.Type(key)
		typed += key
		host.Await(typed)
	}
	if strings.Contains(host.Raw(), "unwatched") {
		t.Errorf("the hidden session was drawn:\n%s", host.Screen())
	}
}
