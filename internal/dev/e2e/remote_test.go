package e2e

import (
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

func TestARemoteSessionsAnswerBelongsToItsPrompt(t *testing.T) {
	t.Parallel()
	far, m := smithRig(t)
	slow := model.NewGate()
	m.On("an old one", model.Say("Old."))
	m.On("a slow one", model.Say("Slow.").After(slow))
	m.On("from there", model.Say("Theirs."))
	m.On("from here", model.Say("Ours."))
	there, shell := far.NewSession("smith"), far.Shell()
	far.Must("send", "--wait", there, "an old one")
	s := serve(far, "127.0.0.1:0")
	r := rig.New(t)
	r.Setenv("CONSTRUCT_TOKEN", s.token)
	here := r.NewSession("remote", s.base, there)
	r.AwaitState(here, harness.Idle)

	// A prompt waits there that this side cannot know of.
	far.Must("send", there, "a slow one")
	<-slow.Reached()
	far.Must("send", there, "from there")
	answer := r.Start(r.Command("send", "--wait", here, "from here"))
	far.AwaitSession(there, "both prompts to wait", func(s api.Session) bool { return s.Queued == 2 })
	slow.Release()
	if res := answer(); res.Code != 0 || res.Stdout != "Ours.\n" {
		t.Errorf("send gave %+v", res)
	}
	mustSay(t, r.Must("send", "--wait", r.NewSession("remote", s.base, shell), "echo far$((6*7))"), "far42")
}
