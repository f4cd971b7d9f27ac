package pane

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"construct/keymap"
	"construct/term"
)

func TestCopyModeKeys(t *testing.T) {
	const text = "alpha beta.gamma delta\n  indented 世界\n\nlast Alpha one\n$ "
	for keys, want := range map[string]string{
		"vi g v e y":                                "alpha",
		"vi g w v E Enter":                          "beta.gamma",
		"vi g 3 w Space $ y":                        "gamma delta",
		"vi g V y":                                  "alpha beta.gamma delta\n",
		"vi g 2 j ^ v $ y":                          "indented 世界",
		"vi g v } y":                                "alpha beta.gamma delta\n  indented 世界\n",
		"vi g f . v t d y":                          ".gamma ",
		"vi g $ v 2 F a y":                          "amma delta",
		"vi k 0 v e o l y":                          "ast",
		"vi k $ v b b y":                            "Alpha one",
		"vi g 2 l C-v 2 j l y":                      "ph\nde\nin",
		"vi ? alpha Enter v e y":                    "Alpha",
		"vi ? alpha Enter n v e y":                  "alpha",
		"vi ? Alpha Enter n v e y":                  "Alpha",
		"vi / amma Space d Enter v 6 l y":           "amma de",
		"vi g * v $ y":                              "Alpha one",
		"vi k 0 ? beta Escape v e y":                "last",
		"vi g v e Escape y":                         "",
		"emacs M-< C-Space M-f M-w":                 "alpha",
		"emacs C-r inden Enter C-Space C-e C-w":     "indented 世界",
		"emacs C-r alpha C-r Enter C-Space C-f M-w": "a",
		"emacs C-p C-a C-Space C-n M-w":             "last Alpha one\n",
	} {
		f := newFixture(t, 15, 3)
		set, words, _ := strings.Cut(keys, " ")
		f.emacs = set == "emacs"
		f.print(text)
		f.view.EnterCopyMode()
		f.keys(words + " z") // typed ahead of the history, and on past the end of copy mode
		if got := f.lastCopied(); got != want || string(f.sent) != "z" {
			t.Errorf("%s copies %q, want %q; the child got %q", keys, got, want, f.sent)
		}
	}
}

func TestSearchIsIncrementalAndFetchesOnlyWhatItNeeds(t *testing.T) {
	f := newFixture(t, 40, 4)
	f.print("the needle\n" + numbered(1, 30000))
	f.view.EnterCopyMode()
	f.keys("? line Space 2950")
	f.shows("line 29507 [491/1000+]|line 29508|line 29509|Search up: line 2950")
	if got := f.marked(func(s term.Style) bool { return s.Attr == term.Bold }); got != "line 2950" || f.fetched > 2*smallPage {
		t.Errorf("the match on show is %q, after fetching %d lines", got, f.fetched)
	}
	f.keys("C-u needle")
	f.shows("the needle [29998/29998]|line 1|line 2|Search up: needle")
	f.keys("s")
	f.shows("the needle [29998/29998]|line 1|line 2|Search up (no match): needles")
	f.keys("BSpace Enter V G y")
	if got := f.lastCopied(); got != "the needle\n"+numbered(1, 30000) {
		t.Errorf("copied %d bytes", len(got))
	}
}

func TestACountReachesPastTheFetchedLines(t *testing.T) {
	f := newFixture(t, 30, 3)
	f.print(numbered(1, 4000))
	f.view.EnterCopyMode()
	f.keys("3500 k V y")
	if got := f.lastCopied(); got != "line 501\n" {
		t.Errorf("copied %q", got)
	}
}

func TestCopyModeKeepsItsPlaceInALineThatStartsAboveTheScreenAndThroughAResize(t *testing.T) {
	f := newFixture(t, 10, 2)
	f.print("0123456789abcdefghijKLM")
	f.view.EnterCopyMode()
	f.settle()
	f.shows("abcde[0/0]|KLM")
	f.keys("k v")
	f.child.Resize(7, 2)
	f.print("")
	f.keys("$ y")
	if got := f.lastCopied(); got != "defghijKLM" {
		t.Errorf("copied %q", got)
	}
}

func TestWithoutHistoryTheScreenCanStillBeCopied(t *testing.T) {
	f := newFixture(t, 20, 3)
	f.print(numbered(1, 9))
	f.broken = errors.New("the host is unreachable")
	f.view.EnterCopyMode()
	f.settle()
	if hint := f.view.Hint(); !strings.Contains(hint, "unreachable") {
		t.Errorf("the hint is %q", hint)
	}
	if f.keys("g V y"); f.lastCopied() != "line 8\n" {
		t.Errorf("copied %q", f.copied)
	}
}

// Whatever the user and the child do, nothing is drawn outside the pane, and what is copied is whole characters.
func TestRandomUseStaysInsideThePane(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	words := strings.Fields("h j k l w b e W $ ^ 0 { } g G H L M C-u C-d C-y C-e PgUp PgDn v V C-v o y ? / n N * f t ; , 3 a 世 Enter Esc BSpace")
	output := []string{"a word ", "世界", "👩‍💻", "\n", "\n\n", "\x1b[41m  \x1b[m", "\x1b[H", "\x1b[2J", "\x1b[3J", "\x1b[?1049h", "\x1b[?1049l"}
	f := newFixture(t, 12, 5)
	for step := range 5000 {
		switch n := random.IntN(20); {
		case n < 4:
			f.print(output[random.IntN(len(output))])
		case n < 8:
			button := []keymap.Button{keymap.LeftButton, keymap.LeftButton, keymap.WheelUp, keymap.WheelDown}[random.IntN(4)]
			f.mouse(button, []keymap.Action{keymap.Press, keymap.Motion, keymap.Release}[random.IntN(3)], random.IntN(16)-2, random.IntN(9)-2)
		case n == 8:
			f.child.Resize(2+random.IntN(14), 1+random.IntN(7))
			f.print("")
		case n == 9:
			f.view.EnterCopyMode()
		default:
			f.keys(words[random.IntN(len(words))])
		}
		f.settle()
		f.draw()
		for y, row := range f.host.Rows() {
			text := term.Plain(row.Spans)
			if text != "" && (y < originY || y >= originY+5 || !strings.HasPrefix(text, "   ") || term.Width(text) > originX+12) {
				t.Fatalf("step %d: row %d is %q", step, y, text)
			}
		}
	}
	all := strings.Join(f.copied, "")
	if rest := strings.Trim(strings.ReplaceAll(all, "👩‍💻", ""), "a word世界\n"); all == "" || rest != "" {
		t.Errorf("of %d bytes copied, this is broken: %q", len(all), rest)
	}
}
