package e2e

import (
	"bytes"
	"context"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"construct/harness"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

// serveShop serves a page on loopback, and makes sure that there is a browser for it.
func serveShop(r *rig.Rig, pinged func()) string {
	if !rig.Isolated() {
		rig.Missing(r.T, "a browser is started only in a network namespace")
	}
	rig.Need(r.T, "chromium")
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/ping" {
			pinged()
		}
		_, _ = io.WriteString(w, `<!doctype html><meta charset="utf-8"><title>Café</title><body style="height:9000px;background:red">
			<h1>Menu</h1><p hidden>secret</p><a href="/tea">Tea</a>
			<button onclick="alert('!'); this.textContent = 'Ordered'">Order</button>`)
	}))
	r.T.Cleanup(site.Close)
	return site.URL
}

func TestBrowserTools(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	spinning, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	url := serveShop(r, giveUp)
	temporary := filepath.Dir(r.Write("tmp/keep", ""))
	r.Setenv("TMPDIR", temporary)
	c := connectTools(r)

	c.refused("browser_inspect", nil, "browser_open first")
	c.refused("browser_open", toolArgs{"url": "chrome://settings"}, "not an http")
	c.refused("browser_open", toolArgs{"url": "127.0.0.1:1"}, "opening http://127.0.0.1:1")
	c.must("browser_open", toolArgs{"url": url}, `"title":"Café"`, `"status":200`)
	c.must("browser_inspect", nil, `"text":"Menu\nTea Order"`, url+"/tea")
	c.must("browser_eval", toolArgs{"expression": `document.querySelector("button").click()`}, "undefined")
	c.must("browser_inspect", toolArgs{"selector": "button"}, "Ordered")
	c.refused("browser_inspect", toolArgs{"selector": `a[title="\"); ("]`}, "nothing on the page matches")
	c.must("browser_eval", toolArgs{"expression": "Promise.resolve({n: 1 + 1})"}, `{"n":2}`)
	c.refused("browser_eval", toolArgs{"expression": "nope()"}, "nope is not defined")

	picture := c.call("browser_screenshot", toolArgs{"full_page": true}, false).Content[1].(*mcp.ImageContent)
	if size, err := png.DecodeConfig(bytes.NewReader(picture.Data)); err != nil || size.Width != 1280 || size.Height != 7000 {
		t.Errorf("the picture is %+v, %v", size, err)
	}

	const spin = `const x = new XMLHttpRequest(); x.open("GET", "/ping", false); x.send(); for (;;);`
	if _, err := c.CallTool(spinning, &mcp.CallToolParams{Name: "browser_eval", Arguments: toolArgs{"expression": spin}}); err == nil {
		t.Error("an endless script ended")
	}
	c.must("browser_inspect", nil, "Ordered")

	_, pid := browserIn(r, r.Dirs.State)
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	c.refused("browser_inspect", nil, "browser_open")
	c.must("browser_open", toolArgs{"url": url}, `"title":"Café"`)
	profile, _ := browserIn(r, r.Dirs.State)

	if err := c.Close(); err != nil {
		t.Fatal(err)
	}
	if left, _ := filepath.Glob(filepath.Join(temporary, "*")); len(left) != 1 {
		t.Errorf("the browser left %q", left)
	}
	if _, err := os.Stat(profile); err == nil {
		t.Error("the browser left its profile")
	}
}

func TestBrowserWaitsForItsPageAndNotForTheOneBefore(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	shop := serveShop(r, func() {})
	// Each script holds up the parser for a round trip, so the title comes late.
	late := r.Write("late.html", strings.Repeat(`<script>document.write('<script src="`+shop+`/' + Math.random() + '"><\/script>')</script>`, 10)+"<title>Late</title>")
	c := connectTools(r)
	for range 8 {
		c.refused("browser_open", toolArgs{"url": "127.0.0.1:1"}, "opening")
		c.must("browser_open", toolArgs{"url": "file://" + late}, `"title":"Late"`)
	}
}

// browserIn returns the one profile in a folder, and the browser that has locked it.
func browserIn(r *rig.Rig, dir string) (profile string, pid int) {
	r.T.Helper()
	profiles, _ := filepath.Glob(filepath.Join(dir, "browser-*"))
	if len(profiles) != 1 {
		r.T.Fatalf("the profiles are %q", profiles)
	}
	lock, _ := os.Readlink(filepath.Join(profiles[0], "SingletonLock")) // HOST-PID
	pid, err := strconv.Atoi(lock[strings.LastIndex(lock, "-")+1:])
	if err != nil || pid <= 1 {
		r.T.Fatalf("the profile's lock is %q", lock)
	}
	return profiles[0], pid
}

func TestBrowserMissing(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Setenv("PATH", r.Work)
	if runtime.GOOS == "darwin" {
		t.Skip("a browser is found in /Applications whatever PATH is")
	}
	connectTools(r).refused("browser_open", toolArgs{"url": "http://127.0.0.1:1"}, "no browser", "install")
}

func TestBrowserPreviewReachesTheTranscriptAndThePictureTheModel(t *testing.T) {
	t.Parallel()
	r, m := smithRig(t)
	url := serveShop(r, func() {})
	r.Setenv("CONSTRUCT_SMITH_AUTOMODE", "1")
	m.On("look", model.Together(model.Use("browser_open", toolArgs{"url": url}), model.Use("browser_screenshot", nil)), model.Say("Red."))
	id := r.NewSession("--model", "claude-opus-5", "--prompt", "look", "smith")
	r.Must("result", id)

	events := r.Events(id)
	at := slices.IndexFunc(events, func(e harness.Event) bool { return e.Type == harness.BrowserPreview })
	if at < 0 || events[at].Text != "Café" {
		t.Fatalf("no preview in %+v", events)
	}
	thumbnail, err := png.Decode(bytes.NewReader(events[at].Image))
	if err != nil {
		t.Fatal(err)
	}
	if red, green, _, _ := thumbnail.At(80, 50).RGBA(); thumbnail.Bounds().Dx() != 160 || red < 0xf000 || green > 0 {
		t.Errorf("the thumbnail is %v and %v", thumbnail.Bounds(), thumbnail.At(80, 50))
	}
	if !bytes.Contains(m.Requests()[1].Body, []byte(`"media_type":"image/png"`)) {
		t.Error("the model was not shown the picture")
	}

	first, _ := browserIn(r, r.Dirs.Session(id))
	r.Must("kill", id)
	r.Must("send", "--wait", id, "look again")
	if second, _ := browserIn(r, r.Dirs.Session(id)); second == first {
		t.Error("the killed session's profile is in use again")
	}
}

func TestBrowserReadsFramesAndShadowsAndFollowsTabs(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	shop := serveShop(r, func() {})
	otherSite := strings.Replace(shop, "127.0.0.1", "localhost", 1)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/faulty" {
			_, _ = io.WriteString(w, `<!doctype html>Faulty<script>console.error("from afar")</script>`)
			return
		}
		if request.URL.Path != "/" {
			http.NotFound(w, request)
			return
		}
		faulty := "http://" + strings.Replace(request.Host, "127.0.0.1", "localhost", 1) + "/faulty"
		_, _ = io.WriteString(w, `<!doctype html><title>Outer</title><h1>Top</h1><img src="/lost.png">
			<x-card><template shadowrootmode="open"><style>p {}</style><p id="deep">Shaded <slot></slot></p>
				<p hidden>secret</p><a href="/within">Within</a></template>slotted</x-card>
			<iframe srcdoc="<p>Same site</p>"></iframe><iframe src="`+otherSite+`"></iframe><iframe src="`+faulty+`"></iframe>
			<a id="away" target="_blank" href="`+shop+`/next">Away</a>
			<script>console.log("all well"); console.error("broken", {code: 7}); missing()</script>`)
	}))
	t.Cleanup(site.Close)
	c := connectTools(r)
	all := func(name string, arguments toolArgs) (text string) {
		for _, part := range c.call(name, arguments, false).Content {
			text += part.(*mcp.TextContent).Text + "\n"
		}
		return text
	}

	c.must("browser_open", toolArgs{"url": site.URL}, "broken {code: 7}", "missing is not defined", "lost.png")
	page := c.must("browser_inspect", nil, `Top\nShaded slotted\nWithin`, "/within", "Same site", otherSite+"/tea", "broken")
	if strings.Contains(page, "secret") || strings.Contains(page, "all well") || strings.Contains(page, "p {}") {
		t.Errorf("it read too much: %s", page)
	}
	mustSay(t, page, `"text":"Faulty","console_errors":["from afar"]`)
	c.must("browser_inspect", toolArgs{"selector": "#away"}, shop+"/next")
	for expression, want := range map[string]string{
		`document.querySelector("h1")`:                     `"<h1>Top</h1>"`,
		`Promise.resolve(document.querySelectorAll("h1"))`: `["<h1>Top</h1>"]`,
		`window`: `"[object Window]"`,
		`const o = {}, p = {}; o.a = o.b = p; o.me = o; o`:   `{"b":{},"a":{},"me":"[circular]"}`,
		`({m: new Map([[1, 2n]]), e: new TypeError("bad")})`: `{"m":[[1,"2"]],"e":"TypeError: bad"}`,
	} {
		c.must("browser_eval", toolArgs{"expression": expression}, want)
	}
	c.must("browser_inspect", toolArgs{"selector": "#deep"}, `"text":"Shaded slotted"`)
	c.must("browser_inspect", toolArgs{"selector": "button"}, `"text":"Order"`)

	for range 2 {
		c.must("browser_eval", toolArgs{"expression": `const page = await fetch("/"); ({status: page.status})`}, `{"status":200}`)
	}
	if got := all("browser_eval", toolArgs{"expression": `console.error("again"); 1`}); got != "1\nConsole error: again\n" {
		t.Errorf("a new error was reported as %q", got)
	}
	c.refused("browser_eval", toolArgs{"expression": `Promise.reject(new Error("no"))`}, "threw Error: no")

	mustSay(t, all("browser_eval", toolArgs{"expression": `document.querySelector("#away").click()`}), "another tab", "Café")
	c.must("browser_inspect", nil, shop+"/next", "Menu")
	c.call("browser_screenshot", nil, false)
	c.must("browser_eval", toolArgs{"expression": `setTimeout(close, 100)`})
	rig.Await(t, "the first tab", func() (bool, string) {
		result, err := c.CallTool(t.Context(), &mcp.CallToolParams{Name: "browser_inspect"})
		if err != nil {
			t.Fatal(err)
		}
		text := result.Content[0].(*mcp.TextContent).Text
		return strings.Contains(text, `"title":"Outer"`), text
	})
}
