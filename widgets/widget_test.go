package widgets

import (
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark/ast"

	"construct/term"
)

func TestFrontMatter(t *testing.T) {
	for _, c := range []struct {
		source, title, body string
		inline              bool
	}{
		{"text", "id", "text", false},
		{"---\ntitle: Plan\nplacement: inline\n---\ntext", "Plan", "text", true},
		{"\r\n--- \r\nTitle : Café\r\nplacement: \"Inline\" # why\r\n---\r\ntext", "Café", "text", true},
		{"---\ntitle: Step 2: fix #12\nplacement: sticky\n---", "Step 2: fix #12", "", false},
		{"---\ntitle: 'it''s'\nother:\n  title: nested\n---\n", "it's", "", false},
		{"---\ntitle: \"a\\e[2J\\nb\"\n---\n", "a␛[2J b", "", false},
		{" ---\n\ttitle\t: Plan\n\tplacement: inline\n ---\ntext", "Plan", "text", true},
		{"---\ntitle: >-\n  Two\n\n  lines\nhint: [a] [b]\n---\n", "Two lines", "", false},
		{"---\ntitle: \"Fast\" it\n  is not\n---\n", `"Fast" it is not`, "", false},
		{"---\n---\ntext", "id", "text", false},
		{"---\ntitle:\u00a0Plan\n---\n-\u00a0[x]\u00a0done", "Plan", "✓ done", false},
		{"---\ntitle: half writ", "id", "────────────────\n\ntitle: half writ", false},
		{"---\njust prose\n\n---", "id", "────────────────\n\njust prose\n\n────────────────", false},
	} {
		w := Parse("id", c.source)
		if body := show(w.Render(16).Rows); w.Title != c.title || w.Inline != c.inline || body != c.body {
			t.Errorf("%q: got title %q, inline %v, body %q", c.source, w.Title, w.Inline, body)
		}
	}
}

func TestButtons(t *testing.T) {
	w := Parse("plan", "日本 [Run **all**](agentd:action/run?key=r&close=1) [Retry](agentd:action/a%20b?key=r)\n"+
		":::timeline\n- [x] [Other label](agentd:action/run) [](agentd:action/z?key=long)\n:::\n"+
		"`[no](agentd:action/code)` [no](agentd:action/) [no](agentd:action/%1b)")
	run, retry, z := Action{"run", "Run all", "r", true}, Action{ID: "a b", Label: "Retry"}, Action{ID: "z", Label: "z"}
	if want := []Action{run, retry, z}; !reflect.DeepEqual(w.Actions, want) {
		t.Errorf("actions: got %+v", w.Actions)
	}
	want := []Button{{5, 0, 13, run}, {0, 1, 7, retry}, {2, 3, 13, run}, {16, 3, 3, z}}
	if r := w.Render(22); !reflect.DeepEqual(r.Buttons, want) {
		t.Errorf("buttons: got %+v in\n%s", r.Buttons, show(r.Rows))
	}
	got := w.Observation(Action{ID: "go", Label: `Say "<hi>"`})
	if want := `OBSERVATION: ui.action {"panel_id":"plan","action_id":"go","label":"Say \"<hi>\""}`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestHTML(t *testing.T) {
	for source, want := range map[string]string{
		"**a** `<b>` &lt;":                     "<p><strong>a</strong> <code>&lt;b&gt;</code> &lt;</p>",
		"<script>x</script>":                   "<pre><code>&lt;script&gt;x&lt;/script&gt;</code></pre>",
		"a <img src=x onerror=y> &#x202e;":     `<p>a &lt;img src=x onerror=y&gt; \u202e</p>`,
		"[a](JavaScript:x) <data:text/html,x>": "<p>a data:text/html,x</p>",
		"![pic](http://a/b\"c)":                `<p><a href="http://a/b%22c" rel="noopener noreferrer" target="_blank">pic</a></p>`,
		`[<i>](agentd:action/a"b?key=")`:       `<p><button type="button" data-action="a&#34;b" data-key="&#34;">&lt;i&gt;</button></p>`,
		":::timeline\n- [~] a\n  - b\n:::":     "<ol class=\"timeline\">\n<li class=\"active\" data-depth=\"0\"><span class=\"mark active\">◐</span> a</li>\n<li class=\"plain\" data-depth=\"1\">b</li>\n</ol>",
		"```\" onclick=\"x\n\x1b\n```":         "<pre><code>␛</code></pre>",
	} {
		if got := strings.TrimSpace(Parse("w", source).HTML()); got != want {
			t.Errorf("%q: got\n%s\nwant\n%s", source, got, want)
		}
	}
}

func TestAnyTextStaysInsideItsPanel(t *testing.T) {
	parts := []string{
		"\n", "\n", "\n\n", " ", "  ", "\t", "\r", "# ", "- ", "1. ", "> ", "```", "`", "**", "_", "~~", "---\n", "|", "a|b\n-|-\n", ":::timeline\n", ":::",
		"[x] ", "[", "]", "(", ")", "[Go on](agentd:action/go?key=g)", "![i](http://a.b)", "<b>", "<script>", "<!--", "&#27;", "\x1b[2J", "\x00", "\xff", "\u202e", "\u00a0",
		"word", "日本語", "👩‍💻", "e\u0301", "www.a.b", "\\", "title: x\n",
	}
	ours := regexp.MustCompile(`</?(p|h[1-6]|ul|ol|li|blockquote|pre|code|em|strong|del|hr|br|table|thead|tbody|tr|th|td|span|a|button)( [a-z-]+="[^"<>]*")*>`)
	random := rand.New(rand.NewPCG(1, 2))
	for range 4000 {
		var source string
		for range random.IntN(30) {
			source += parts[random.IntN(len(parts))]
		}
		w, width := Parse("w", source), 1+random.IntN(40)
		r := w.Render(width)
		for _, row := range r.Rows {
			cells := 0
			for _, span := range row.Spans {
				cells += term.Width(span.Text)
			}
			if text := term.Plain(row.Spans); cells > width || term.Visible(text) != text {
				t.Fatalf("%q at width %d has the row %q", source, width, text)
			}
		}
		for _, b := range r.Buttons {
			if _, listed := w.Action(b.ID); !listed || b.X+b.Width > width {
				t.Fatalf("%q at width %d has the button %+v", source, width, b)
			}
		}
		if text := ours.ReplaceAllString(w.HTML(), ""); strings.ContainsAny(text, "<>") || term.VisibleLines(text) != text {
			t.Fatalf("%q gives the HTML %q", source, w.HTML())
		}
	}
}

func fill(unit string) string { return strings.Repeat(unit, MaxSize/len(unit)) }

var (
	costly = map[string]string{
		"quotes": fill(">"), "bullets": fill("- "), "brackets": fill("[a]("), "emphasis": fill("*a_ "), "lines of brackets": fill("[\n"),
		"references": "[a]: " + strings.Repeat("b", 9000) + strings.Repeat("\n\n[a]", 9000), "empty lines": strings.Repeat("- ", 45) + strings.Repeat("\n", 9000),
		"table": strings.Repeat("|a", 9000) + "\n" + strings.Repeat("|-", 9000) + strings.Repeat("\na", 9000),
	}
	ordinary = map[string]string{
		"checklist": fill("- [x] `step` **done**\n"), "prose": fill("Some *words* and a [link](http://a.b).\n\n"),
		"table": "|a|b|\n|-|-|\n" + strings.Repeat("|`x`|**y**|\n", 9000), "timeline": ":::timeline\n" + strings.Repeat("- [x] step\n", 9000),
		"code": "```\n" + strings.Repeat("\tx_y[i] = *p_q\n", 1000) + "```",
	}
)

func TestOnlyCostlyMarkupIsShownAsPlainText(t *testing.T) {
	for name, source := range costly {
		if Parse("w", source).body.root.FirstChild().Kind() != ast.KindCodeBlock {
			t.Errorf("%s was parsed", name)
		}
	}
	for name, source := range ordinary {
		if !affordable([]byte(source)) {
			t.Errorf("%s was not parsed", name)
		}
	}
}

func BenchmarkLargestWidget(b *testing.B) {
	for kind, sources := range map[string]map[string]string{"costly": costly, "ordinary": ordinary} {
		for name, source := range sources {
			b.Run(kind+"/"+name, func(b *testing.B) {
				for b.Loop() {
					Parse("w", source).Render(40)
				}
			})
		}
	}
}

func TestAPressIsShownInWords(t *testing.T) {
	prompt := (&Widget{ID: "release"}).Observation(Action{ID: "ship", Label: `Ship "it"`})
	if got := describePress(prompt); got != `Pressed [Ship "it"] in the widget release` {
		t.Errorf("got %s", got)
	}
	if odd := prompt + " and more"; describePress(odd) != odd {
		t.Errorf("a prompt that is no press became %s", describePress(odd))
	}
}
