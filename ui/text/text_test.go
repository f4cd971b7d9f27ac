package text

import (
	"flag"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"construct/term"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // a flag on the command line still wins
	m.Run()
}

func anyLine(t *rapid.T, label string) (line term.Line) {
	for _, s := range rapid.SliceOfN(rapid.StringOfN(rapid.SampledFrom([]rune("ab 日\x1b\u202e")), 0, 8, -1), 0, 4).Draw(t, label) {
		line = Concat(line, New(s, Plain))
	}
	return line
}

func TestLinesFitTheirWidthAndMarkACut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		left, right, width := anyLine(t, "left"), anyLine(t, "right"), rapid.IntRange(1, 60).Draw(t, "width")
		fitted := term.Plain(Fit(left, width))
		if cut := term.LineWidth(left) > width; term.Width(fitted) > width || strings.HasSuffix(fitted, "…") != cut {
			t.Fatalf("%q at %d is %q", term.Plain(left), width, fitted)
		}
		for _, line := range []term.Line{Spread(left, right, width), Rule(left, right, width, Plain)} {
			if term.LineWidth(line) != width {
				t.Fatalf("%q is not %d wide", term.Plain(line), width)
			}
		}
	})
}

func TestAge(t *testing.T) {
	for _, c := range []struct {
		elapsed time.Duration
		busy    bool
		want    string
		holds   time.Duration
	}{
		{-time.Hour, true, "0s", time.Second}, {1500 * time.Millisecond, true, "1s", 500 * time.Millisecond},
		{10 * time.Second, false, "now", 50 * time.Second}, {90 * time.Second, true, "1m", 30 * time.Second},
		{150 * time.Minute, false, "2h", 30 * time.Minute}, {49 * time.Hour, false, "2d", 23 * time.Hour},
	} {
		if got, holds := Age(c.elapsed, c.busy); got != c.want || holds != c.holds {
			t.Errorf("age(%v, %v) = %q for %v, want %q for %v", c.elapsed, c.busy, got, holds, c.want, c.holds)
		}
	}
}

func TestCount(t *testing.T) {
	for n, want := range map[int64]string{999: "999", 1000: "1k", 1250: "1.2k", 9999: "10k", 999_499: "999k", 999_999: "1M", 2_540_000: "2.5M"} {
		if got := Count(n); got != want {
			t.Errorf("count(%d) = %q, want %q", n, got, want)
		}
	}
}
