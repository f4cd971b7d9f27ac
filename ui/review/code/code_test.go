package code

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestScan(t *testing.T) {
	for _, c := range []struct{ file, source, want string }{
		{"a.go", `if x.range(0x1f) { // "no"`, `K:if F:range N:0x1f C:// "no"`},
		{"a.go", "s := `a\\\nb` + \"\\\"/*\"", "S:`a\\ S:b` S:\"\\\"/*\""},
		{"a.ts", "/* one\n\nreturn */ let", "C:/* one C:return */ K:let"},
		{"a.py", "'''doc\ndef''' # é\n'open\ndef", "S:'''doc S:def''' C:# é S:'open K:def"},
		{"a.rs", "fn f<'a>(x: &'a str) { '\\n' }", `K:fn S:'\n'`},
		{"Makefile", "echo $# it's # note", "C:# note"},
		{"A.SQL", "SELECT 1 -- x", "K:SELECT N:1 C:-- x"},
		{"notes.txt", "if 1", ""},
	} {
		var got []string
		var state State
		for line := range strings.SplitSeq(c.source, "\n") {
			tokens, next := LanguageOf(c.file).Scan(line, state)
			if skipped := LanguageOf(c.file).Skip(line, state); skipped != next {
				t.Errorf("%q: Skip gives state %d, and Scan %d", line, skipped, next)
			}
			for _, token := range tokens {
				got = append(got, "TKSNCF"[token.Kind:token.Kind+1]+":"+line[token.Start:token.End])
			}
			state = next
		}
		if got := strings.Join(got, " "); got != c.want {
			t.Errorf("%s: %q gives\n%s, want\n%s", c.file, c.source, got, c.want)
		}
	}
}

func TestChangedWords(t *testing.T) {
	for _, c := range [][4]string{
		{"total := price * count", "total := price * amount + tax", "count", "amount + tax"},
		{"f(naïve, b)", "f(naive, b, c)", "naïve", "naive|, c"},
		{"x = 1", "    x = 1", "", "    "},
		{"return nil", "log.Fatal(err)", "", ""},
	} {
		removed, added := ChangedWords(c[0], c[1])
		for i, ranges := range [][]Range{removed, added} {
			var got []string
			for _, r := range ranges {
				got = append(got, c[i][r.Start:r.End])
			}
			if strings.Join(got, "|") != c[2+i] {
				t.Errorf("%q to %q: %q, want %q", c[0], c[1], got, c[2+i])
			}
		}
	}
}

func TestTokensAreInOrderAndCutNoCharacter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := strings.Fields("\" ' ` \\ /* */ // # -- é 日 if 1 ( \"\"\" <!-- -->")
	for name, l := range languages() {
		var state State
		for range 100 {
			var line string
			for range random.IntN(8) {
				line += pieces[random.IntN(len(pieces))]
			}
			tokens, next := l.Scan(line, state)
			at := 0
			for _, token := range tokens {
				if token.Start < at || token.End > len(line) || !utf8.ValidString(line[token.Start:token.End]) {
					t.Fatalf("%s: %q gives %v", name, line, tokens)
				}
				at = token.End
			}
			state = next
		}
	}
}
