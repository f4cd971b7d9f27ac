package main

import (
	"strings"
	"testing"
)

func TestReport(t *testing.T) {
	r := report{
		{"flood", "%.0f MB/s", values{"construct": 50, "tmux": 10, "zellij": 30}, fasterThanPeers(2)},
		{"echo", "%.1f ms", values{"construct": 0.5, "tmux": 0.4}, timesTmux(1.5)},
		{"alone", "%.0f", values{"construct": 1}, timesTmux(1)},
		{"failed", "%.0f", nil, below(0.5, "%")},
	}
	var got strings.Builder
	r.print(&got, []kind{{name: "construct"}, {name: "tmux", version: "3"}})
	const want = `| Work | construct | tmux 3 | Target | Result |
| --- | --- | --- | --- | --- |
| flood | 50 MB/s | 10 MB/s | 2 times the faster peer | miss |
| echo | 0.5 ms | 0.4 ms | at most 1.5 times tmux | pass |
| alone | 1 |  | at most tmux | not judged |
| failed |  |  | under 0.5% | not judged |
`
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}

func TestALostLineEndsTheIntactHistory(t *testing.T) {
	sent, got := numberedLines("1 a\n2 b\n3 c\n4 d\n"), numberedLines("1 a\n3 c  \n4 d\n"+mark(1)+"\n")
	if n := commonTail(got, sent); n != 2 {
		t.Errorf("%d lines are intact, want 2", n)
	}
}
