package review

import (
	"fmt"
	"image"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"construct/internal/api"
	"construct/keymap"
	"construct/term"
	"construct/ui/canvas"
	"construct/ui/screen/screentest"
	"construct/ui/state"
	"construct/ui/text"
)

// fixture is the view on an emulated terminal, with no daemon.
type fixture struct {
	*view
	host *screentest.Host
	area image.Rectangle
}

func newFixture(t testing.TB, cols, rows int, files []api.FileDiff, comments ...api.Comment) fixture {
	host := screentest.New(t, cols, rows)
	st := state.New(t.Context(), nil, host.Screen, state.Hooks{Changed: func() {}, Redraw: func() {}})
	f := fixture{&view{st: st, session: "s", anchor: -1, side: newSide, loaded: true}, host, image.Rect(0, 0, cols, rows)}
	f.change(func() {
		f.setDiff(api.Diff{Base: "main", Files: files}, false)
		f.setComments(comments)
	})
	f.draw()
	return f
}

func (f fixture) draw() {
	c := &canvas.Canvas{Screen: f.host.Screen}
	c.Begin()
	f.Draw(c, f.area)
	f.host.Screen.Show()
}

func (f fixture) press(names ...string) string {
	for _, name := range names {
		key, err := keymap.ParseKey(name)
		if err != nil {
			panic(err)
		}
		f.Handle(keymap.Event{Kind: keymap.KeyEvent, Key: key})
		f.draw()
	}
	return f.host.Text()
}

func hunk(start int, lines ...string) api.Hunk {
	h := api.Hunk{OldStart: start, NewStart: start, Lines: lines}
	for _, line := range lines {
		if line[0] == ' ' || line[0] == '-' {
			h.OldLines++
		}
		if line[0] == ' ' || line[0] == '+' {
			h.NewLines++
		}
	}
	return h
}

var sampleFiles = []api.FileDiff{
	{Path: "src/deep/logo.png", Binary: true, Status: api.FileAdded},
	{Path: "src/cart.go", Status: api.FileModified, Added: 3, Removed: 2, Hunks: []api.Hunk{
		hunk(10, " func total() {", "-\treturn price * count", "+\treturn price * amount", "+\t// \x1b[31m 日本語", " }"),
		hunk(40, "-gone", "+"+strings.Repeat("long ", 60), `\ No newline at end of file`),
	}},
	{Path: "go.sum", Generated: true, Status: api.FileModified, Added: 1, Hunks: []api.Hunk{hunk(1, "+checksum")}},
	{Path: "run.sh", OldPath: "start.sh", Status: api.FileRenamed, OldMode: "100644", NewMode: "100755"},
}

var sampleComments = []api.Comment{
	{ID: "1", Path: "src/cart.go", Line: 11, EndLine: 12, Text: "Why amount?", State: api.CommentOpen},
	{ID: "2", Path: "old.go", Line: 3, Text: "Rename it", State: api.CommentSent, Round: 1, Outdated: true, Quote: []string{"var x"}, Now: []string{"var total"}},
}

func mustShow(t *testing.T, screen string, texts ...string) {
	t.Helper()
	for _, want := range texts {
		if !strings.Contains(strings.Join(strings.Fields(screen), " "), want) {
			t.Errorf("%q is missing from:\n%s", want, screen)
		}
	}
}

func TestEveryKindOfChangeIsShownOrSaid(t *testing.T) {
	f := newFixture(t, 110, 40, sampleFiles, sampleComments...)
	screen := f.press()
	mustShow(t, screen, "4 files changed against main +4 -2", "cart.go ┃ +3 -2", "A binary file, added.", "Renamed from start.sh.",
		"Made executable.", "A generated file, folded.", "9 unchanged lines", "10 10 func total() {", "11 - return price * count",
		"12 + // ␛[31m 日本語", "you · lines 11-12 · not sent", "was: var x", "now: var total", "(no newline at the end)")
	if strings.Contains(screen, "checksum") || !strings.Contains(f.press("Enter"), "checksum") {
		t.Error("a generated file does not start folded, or does not unfold")
	}
	mustShow(t, f.press("|"), "11 - return price * count 11 + return price * amount")
}

func TestACommentGoesOnTheSelectedLines(t *testing.T) {
	for keys, want := range map[string]string{
		"":                 "the file",
		"] j":              "line 10",
		"] j j":            "old line 11",
		"] j v j j j":      "lines 10-12",
		"] j j j j v k k":  "lines 11-12",
		"| ] j j h":        "old line 11",
		"| ] j j j h":      "line 12",
		"] j j j | l":      "line 11",
		"] j v Tab k Down": "the file",
	} {
		f := newFixture(t, 110, 30, sampleFiles[:2])
		f.press(strings.Fields(keys)...)
		if got := linesOf(f.selected()); got != want {
			t.Errorf("after %q a comment is on %s, want %s", keys, got, want)
		}
	}
}

func TestChangedWordsAndKeywordsHaveTheirOwnStyles(t *testing.T) {
	colours := text.CodeColours{Keyword: text.Strong, Changed: term.Style{Bg: term.Indexed(1)}}
	line := newFile(sampleFiles[1]).source(0, cell{number: 11, index: 2, partner: 1}, newSide, colours)
	want := term.Line{{Text: "    "}, {Text: "return", Style: text.Strong}, {Text: " price * "}, {Text: "amount", Style: colours.Changed}}
	if !slices.Equal(line, want) {
		t.Errorf("the line is %+v", line)
	}
}

func TestTheCursorIsAlwaysOnTheScreen(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	keys := strings.Fields("j j j k ] [ } { Tab BTab Space b g G | T v h l C-d C-u")
	files := append(largeDiff(3, 40), sampleFiles...)
	for range 40 {
		cols, rows := 1+random.IntN(200), 1+random.IntN(40)
		f := newFixture(t, cols, rows, files, sampleComments...)
		var pressed []string
		for range 40 {
			pressed = append(pressed, keys[random.IntN(len(keys))])
			if screen := f.press(pressed[len(pressed)-1]); cols > 40 && rows > 4 && !strings.Contains(screen, "▌") {
				t.Fatalf("at %dx%d after %v:\n%s", cols, rows, pressed, screen)
			}
		}
	}
}

func TestPagingSkipsNoLine(t *testing.T) {
	f := newFixture(t, 60, 14, largeDiff(2, 60))
	var seen strings.Builder
	for range 40 {
		seen.WriteString(f.press() + f.press("Space"))
	}
	for _, file := range f.files {
		for n := range 60 {
			mustShow(t, seen.String(), fmt.Sprintf("value%d_%s ", n, file.ContentID))
		}
	}
}

func largeDiff(files, lines int) (diff []api.FileDiff) {
	for i := range files {
		var body []string
		for n := range lines {
			body = append(body, fmt.Sprintf("%c\tvalue%d_%d := compute(\"item\", %d) // with a remark", " -+ +"[n%5], n, i, n))
		}
		path := fmt.Sprintf("pkg%d/file%d.go", i/20, i)
		diff = append(diff, api.FileDiff{Path: path, Status: api.FileModified, ContentID: fmt.Sprint(i), Hunks: []api.Hunk{hunk(1, body...)}})
	}
	return diff
}

// BenchmarkScroll is the time from a key to its frame, in a diff of 1,000 files and 100,000 lines.
func BenchmarkScroll(b *testing.B) {
	f := newFixture(b, 200, 50, largeDiff(1000, 100))
	page := keymap.Event{Kind: keymap.KeyEvent, Key: keymap.Key{Code: ' '}}
	for b.Loop() {
		if f.Handle(page); f.cursor == len(f.rows)-1 {
			f.goToFile(0)
		}
		f.draw()
		f.host.TakeOutput()
	}
}
