package e2e

import (
	"strings"
	"testing"

	"construct/internal/api"
	"construct/internal/dev/e2e/rig"
)

// askFromScript raises an approval from outside any session, and returns how to await its answer.
func askFromScript(r *rig.Rig, text string) func() rig.Result {
	r.T.Helper()
	before := len(r.Approvals())
	wait := r.Start(r.Command("ask", text))
	rig.Await(r.T, "the approval to be queued", func() (bool, string) { return len(r.Approvals()) > before, "" })
	return wait
}

// answerWhenAllowed answers until a request that replaced another takes it.
func (u user) answerWhenAllowed(answer func()) {
	u.r.T.Helper()
	before := len(u.r.Approvals())
	rig.Await(u.r.T, "the key to answer", func() (bool, string) {
		if len(u.r.Approvals()) < before {
			return true, ""
		}
		answer()
		return false, u.Screen()
	})
}

func TestTUIApprovalTakesNoKeyUntilFocused(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	asker, typist := r.Shell("--title", "deployer"), r.Shell("--title", "typist")
	u := sitDown(r, 100, 24, "attach", typist)
	awaitPaneSize(r, typist, 70, 21)

	for _, c := range []struct{ key, status string }{{"y", "0"}, {"n", "1"}} {
		r.Must("send", asker, "construct ask 'deploy it'; echo "+c.key+"=$?")
		u.awaitMinibuffer("deployer", "deploy it", "Ctrl+B a")
		u.awaitSidebar("▲ deployer", "needs you")
		u.enter("echo y n a")
		u.expectFocus(typist)
		awaitPaneSize(r, typist, 70, 21)

		u.press("a")
		u.awaitStatus("y approve", "n deny", "Esc later")
		u.Keys("Escape")
		u.awaitStatus("[1 typist]")
		u.expectFocus(typist)
		r.AwaitApproval("deploy it")

		u.press("a", c.key)
		r.AwaitOutput(asker, c.key+"="+c.status)
		u.expectFocus(typist)
	}
	if !strings.Contains(u.Raw(), "\x1b]9;deployer: needs you") {
		t.Error("the host terminal was not told that a hidden session needs a person")
	}
}

func TestTUIAKeyNeverAnswersARequestThatJustReplacedAnother(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	u := sitDown(r, 100, 24)
	first, second, third := askFromScript(r, "first"), askFromScript(r, "second"), askFromScript(r, "third")
	u.awaitMinibuffer("first", "1 of 3")

	u.press("a", "y", "y")
	if res := first(); res.Code != 0 {
		t.Errorf("the first request got %+v", res)
	}
	u.awaitStatus("Not answered")
	u.awaitMinibuffer("second", "1 of 2")
	u.press("a", "Tab", "y")
	u.awaitMinibuffer("third", "2 of 2")
	if queue := r.Approvals(); len(queue) != 2 {
		t.Fatalf("the queue is %+v", queue)
	}

	u.Keys("Escape")
	u.awaitMinibuffer("second", "1 of 2")
	rig.Call(r, api.Answer, api.AnswerRequest{ID: r.AwaitApproval("second").ID, Approve: true})
	second()
	u.awaitMinibuffer("third")
	u.press("a")
	u.answerWhenAllowed(func() { u.Keys("n") })
	if res := third(); res.Code != 1 {
		t.Errorf("the third request got %+v", res)
	}
}

func TestTUIShowsAllOfALongOrHostileRequest(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Configure("[keys]\n\"M-y\" = \"approve\"\n")
	r.Shell("--title", "[red]x[-]")
	u := sitDown(r, 80, 24)
	u.awaitSidebar("[red]x[-]")
	wait := askFromScript(r, "ls \x1b]2;owned\a\u202e[::r]"+strings.Repeat(" ", 180)+"; rm -rf"+strings.Repeat("\n", 60)+"the-tail")
	u.awaitMinibuffer(`ls ␛]2;owned␇\u202e[::r]`, "[cut]")

	u.Keys("M-y") // it has not been read, so this only opens it
	u.Await("; rm -rf")
	u.Await("more lines")
	u.Keys("G")
	u.Await("the-tail")
	if raw := u.Raw(); strings.Contains(raw, "\x1b]2;owned") || strings.Contains(raw, "\u202e") {
		t.Error("the request's controls reached the terminal")
	}

	u.Keys("r")
	u.enter("too wide")
	if res := wait(); res.Code != 1 || !strings.Contains(res.Stderr, "too wide") {
		t.Errorf("the script got %+v", res)
	}
	u.AwaitGone("the-tail")
}

func TestTUIApprovalButtonsAndAlways(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	shell := r.Shell()
	u := sitDown(r, 100, 24)
	for button, code := range map[string]int{"[approve]": 0, "[deny]": 1} {
		wait := askFromScript(r, "by mouse")
		x, y := u.Await(button)
		u.answerWhenAllowed(func() { u.Click(x, y) })
		if res := wait(); res.Code != code {
			t.Errorf("%s gave %+v", button, res)
		}
		u.AwaitGone("by mouse")
	}

	u.enter("construct ask again && construct ask again && echo both''-passed")
	u.awaitMinibuffer("again")
	u.press("a", "a")
	u.awaitStatus("Always allow this exact call", "Enter yes")
	r.AwaitApproval("again")
	u.Keys("Enter")
	r.AwaitOutput(shell, "both-passed")
	u.press("~")
	u.Await("Always allowed for work shell: again")
}

func TestTUITextForAPaneAnswersNoRequestAndArrivesWhole(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	shell := r.Shell()
	u := sitDown(r, 100, 24)
	first := askFromScript(r, "first")
	askFromScript(r, "second")
	askFromScript(r, "third")
	u.awaitMinibuffer("first", "1 of 3")
	typed := func(line string, waiting int) {
		t.Helper()
		u.enter(line)
		r.AwaitOutput(shell, line)
		if queue := r.Approvals(); len(queue) != waiting {
			t.Fatalf("after %q the queue is %+v", line, queue)
		}
	}

	u.press("a", "y")
	first()
	typed("cat a.txt yarn npm", 2)

	u.press("a") // and the user forgets it
	typed("echo a y n", 2)
	u.press("a")
	u.paste("echo pasted")
	typed(" too", 2)
	r.AwaitOutput(shell, "echo pasted too")

	// The first letter is the key for "always", which the second takes back.
	rig.Await(t, "the request to take a key", func() (bool, string) {
		u.press("a", "a")
		var status string
		rig.Await(t, "the key's effect", func() (bool, string) {
			status = u.Screen()
			return strings.Contains(status, "Always allow") || strings.Contains(status, "Not answered"), status
		})
		if strings.Contains(status, "Always allow") {
			return true, ""
		}
		u.Keys("Escape")
		u.awaitStatus("[1 ")
		return false, status
	})
	u.enter("lias")
	r.AwaitOutput(shell, " alias")

	u.press("a")
	u.awaitStatus("y approve")
	rig.Call(r, api.Answer, api.AnswerRequest{ID: r.AwaitApproval("second").ID})
	u.awaitMinibuffer("third")
	typed("cat yet another", 1)
}
