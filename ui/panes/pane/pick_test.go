package pane

import (
	"slices"
	"strings"
	"testing"
)

func TestWhatIsWorthPicking(t *testing.T) {
	for line, want := range map[string]string{
		"see (https://go.dev/x_(y)?q=1), then ./cmd/main.go:12:3: undefined": "https://go.dev/x_(y)?q=1 ./cmd/main.go:12:3",
		"acdc504 Fix ~/données/été.txt and README.md.":                       "acdc504 ~/données/été.txt README.md",
		"origin git@host.example:me/shop.git (fetch)":                        "git@host.example:me/shop.git",
		"me@box:~/shop$ ls":           "~/shop",
		"3/4 done in 1.5 s, e.g. now": "",
	} {
		var got []string
		for _, span := range findPicks(line) {
			got = append(got, line[span[0]:span[1]])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gives %q, want %q", line, got, want)
		}
	}
}

func TestNoLabelBeginsAnother(t *testing.T) {
	for _, of := range []int{1, 26, 27, 51, 52, 200, 676} {
		var labels []string
		for n := range of {
			labels = append(labels, pickLabel(n, of))
		}
		slices.Sort(labels)
		for i := 1; i < of; i++ {
			if strings.HasPrefix(labels[i], labels[i-1]) {
				t.Fatalf("of %d labels, %q begins %q", of, labels[i-1], labels[i])
			}
		}
	}
}

func TestALetterCopiesAWrappedPathWhole(t *testing.T) {
	f := newFixture(t, 20, 4)
	f.print("at src/checkout/cart_total.go:7\nin 19ed69d\n")
	f.view.Do("pick-text")
	f.settle()
	f.shows("at src/checkout/cart|_total.go:7|in a9ed69d")
	f.keys("s")
	if got := f.lastCopied(); got != "src/checkout/cart_total.go:7" || f.view.Copying() {
		t.Errorf("copied %q; in copy mode: %v", got, f.view.Copying())
	}
}

func TestJumpingBetweenPrompts(t *testing.T) {
	for name, prompt := range map[string]string{"marked": "\x1b]133;A\aλx ", "by their look": "me@box:~/shop$ "} {
		f := newFixture(t, 40, 4)
		f.print(prompt + "one\n" + numbered(1, 3000) + prompt + "two\n" + numbered(1, 9) + prompt)
		for keys, want := range map[string]string{"[": "two\n", "2 [": "one\n", "[ [ [ ]": "two\n"} {
			f.view.EnterCopyMode()
			f.keys(keys + " V y")
			if got := f.lastCopied(); !strings.HasSuffix(got, want) {
				t.Errorf("%s: %s goes to %q, want %q", name, keys, got, want)
			}
		}
	}
}

func TestSearchTakesRegularExpressionsAndKeysCanBeRebound(t *testing.T) {
	f := newFixture(t, 40, 6)
	f.bound = map[string]string{"copy Y": "copy-and-leave", "copy y": "none"}
	f.print("main(argc)\nERROR 404\nerror: none\nok\n")
	for query, want := range map[string]string{
		`error\s\d+`: "ERROR 404\n", `^(main|x)`: "main(argc)\n", "main(": "main(argc)\n", `ERR\S*`: "ERROR 404\n", "err": "error: none\n",
	} {
		f.view.EnterCopyMode()
		f.keys("? " + query + " Enter V y")
		if !f.view.Copying() {
			t.Fatal("an unbound key left copy mode")
		}
		if f.keys("Y"); f.lastCopied() != want {
			t.Errorf("%s finds %q, want %q", query, f.lastCopied(), want)
		}
	}
}
