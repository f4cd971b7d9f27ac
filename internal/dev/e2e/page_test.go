package e2e

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"construct/harness"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

var pictures = flag.String("pictures", "", "keep screenshots of the web page in this `folder`")

// tab is the page in a real Chromium.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openPage(t *testing.T, r *rig.Rig, link string, width, height int64) tab {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(rig.Need(t, "chromium")), chromedp.DisableGPU,
		chromedp.Env("HOME="+r.Home), chromedp.WSURLReadTimeout(rig.Patience), chromedp.Flag("disable-component-update", true))
	allocator, free := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, cancel := chromedp.NewContext(allocator)
	t.Cleanup(func() {
		cancel()
		free()
	})
	p := tab{t, ctx}
	p.do(chromedp.EmulateViewport(width, height), chromedp.Navigate(link))
	return p
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.t.Fatal(err)
	}
}

// find waits for something that shows, matches the selector and holds the text, and returns its middle.
func (p tab) find(selector, text string) (at []float64) {
	p.t.Helper()
	script := fmt.Sprintf(`(() => {
		const e = [...document.querySelectorAll(%q)].find(e => e.checkVisibility() && !e.matches(":disabled") && e.innerText.includes(%q));
		if (!e) return [];
		e.scrollIntoView({block: "nearest"});
		const r = e.getBoundingClientRect();
		return [r.x + r.width/2, r.y + r.height/2];
	})()`, selector, text)
	rig.Await(p.t, fmt.Sprintf("%q in %s", text, selector), func() (bool, string) {
		at, _ = chromedp.Run(p.ctx, chromedp.Evaluate[[]float64](script))
		shown, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("document.body.innerText"))
		return len(at) == 2, fmt.Sprint(shown, err)
	})
	return at
}

func (p tab) tap(selector, text string) {
	p.t.Helper()
	at := p.find(selector, text)
	p.do(chromedp.MouseClickXY(at[0], at[1]))
}

// check fails if the page has run an agent's script or is wider than the window, and keeps a picture if asked to.
func (p tab) check(name string) {
	p.t.Helper()
	fine, err := chromedp.Run(p.ctx, chromedp.Evaluate[bool](`!window.hacked && !document.querySelector("img[src=x]") && document.documentElement.scrollWidth <= innerWidth`))
	if err != nil || !fine {
		p.t.Errorf("%s: markup got through, or the page overflows (%v)", name, err)
	}
	if *pictures != "" {
		shot, _ := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
		_ = os.WriteFile(filepath.Join(*pictures, filepath.Base(p.t.Name())+"-"+name+".png"), shot, 0o644)
	}
}

func TestTheWebPageRunsTheFleet(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x onerror=hacked=1>`
	for name, size := range map[string][2]int64{"phone": {390, 800}, "desktop": {1280, 800}} {
		t.Run(name, func(t *testing.T) {
			r, m := smithRig(t)
			command := "echo '" + markup + "' > notes.txt && echo a-command-long-enough-to-need-several-lines-on-a-phone END"
			m.On("tidy up", model.Shell(command), model.Say("Tidied. "+markup))
			m.On("ui.action", model.Say("Shipping."))
			m.On("thanks", model.Say("Welcome."))
			shell := r.Shell("--title", "tests "+markup, "--group", "checks")
			r.Must("send", "--wait", shell, `printf '\e[32mok\e[0m  \e[1mparser\e[0m 日本語 \e[7m<b>0.4s</b>\e[0m\n'`)
			agent := r.NewSession("--title", "refactor", "--prompt", "tidy up", "smith")
			r.Write(filepath.Join(r.Dirs.Widgets(agent), "plan.md"), "# Plan\n:::timeline\n- [x] read\n- [~] edit "+markup+"\n  - [ ] test\n:::\n\n[Ship it](agentd:action/ship)\n")
			s := serve(r, "127.0.0.1:0")

			p := openPage(t, r, s.base, size[0], size[1])
			p.tap("#login input", "")
			p.do(chromedp.Navigate(s.link))
			p.find(".approval", command)
			p.find(".row", "needs you")
			p.find(".approve", "Approve")
			p.check("fleet")
			p.tap(".approve", "Approve")
			r.AwaitState(agent, harness.Idle)

			p.tap(".row", "refactor")
			p.tap("#tabs button", "Widgets")
			p.find(".widget", markup)
			p.check("widgets")
			p.tap(".widget button", "Ship it")
			p.tap("#tabs button", "Transcript")
			p.find(".message", "Tidied. "+markup)
			p.find(".message", "Shipping.")
			p.tap("textarea", "")
			p.do(chromedp.KeyEvent("thanks"))
			p.tap("#prompt button", "Send")
			p.find(".message", "Welcome.")
			p.check("transcript")

			if name == "phone" {
				p.tap("#back", "")
			}
			p.tap(".row", "tests "+markup)
			p.find(".screen", "日本語")
			r.CrashDaemon()
			r.Must("send", shell, "stty size")
			p.find(".screen", "24 80")
			p.check("screen")
		})
	}
}

func TestTheWebPageAnswersQuestionsAndPlans(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Must("daemon", "start")
	answered, planned := raise(r, twoQuestions), raise(r, samplePlan)
	p := openPage(t, r, serve(r, "127.0.0.1:0").link, 390, 1000)
	for _, choice := range []string{"Blue", "Small", "Large"} {
		p.tap("label", choice)
	}
	p.find(".plan h1", "The plan")
	p.find(".plan li", "Ship <b>it</b>")
	p.check("question")
	p.tap(".answer", "Answer")
	if got := fmt.Sprint(answered().Answers); got != "[Blue Small, Large]" {
		t.Errorf("the answers are %s", got)
	}
	p.find("#approvals > :first-child", "The plan")
	p.tap(".approve", "Accept edits")
	if d := planned(); !d.Allowed() || d.Accept != "Accept edits" {
		t.Errorf("the plan got %+v", d)
	}
}
