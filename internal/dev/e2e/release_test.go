package e2e

import (
	"os"
	"slices"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

// The keeper, the runners and an open request are those of the release of format 1, and go on under this build.
func TestUpgradeFromALiveRelease(t *testing.T) {
	t.Parallel()
	release, err := os.ReadFile(os.Getenv("CONSTRUCT_TEST_RELEASE"))
	if err != nil {
		rig.Missing(t, "CONSTRUCT_TEST_RELEASE does not name the released binary")
	}
	r, m := smithRig(t)
	path := r.Write("installed/construct", "#!")
	r.Write(path, string(release))
	if res := r.Start(r.Program(path, "daemon", "start"))(); res.Code != 0 {
		t.Fatalf("%+v", res)
	}
	m.On("granted", model.Shell("touch granted"), model.Say("made"))
	m.On("pending", model.Shell("touch pending"), model.Say("made that too"))
	shell, drafting, agent := r.Shell(), r.Shell(), r.NewSession("smith")
	r.Must("send", agent, "granted")
	r.Must("approve", "--always", r.AwaitApproval("touch granted").ID)
	r.Must("result", agent)
	r.Must("send", agent, "pending")
	open := r.AwaitApproval("touch pending")
	r.Must("keys", drafting, "touch half")
	r.AwaitOutput(drafting, "touch half")
	elsewhere := r.Shell("--cwd", "/usr")
	rig.Call(r, api.SetLayout, api.Layout{Tabs: []api.Tab{
		{Root: &api.Node{Children: []*api.Node{{Session: shell}, {Session: agent}}}}, {Root: &api.Node{Session: elsewhere}},
	}})
	before, pid := r.Status(), r.Session(agent).PID

	current, _ := os.ReadFile(rig.Binary())
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	r.Write(r.Write(path, "#!"), string(current))
	r.Must("daemon", "restart")

	if after := r.Status(); after.PID == before.PID || after.KeeperPID != before.KeeperPID || r.Session(agent).PID != pid || len(after.Problems) > 0 {
		t.Fatalf("before %+v, after %+v", before, after)
	}
	if got := r.Approvals(); len(got) != 1 || got[0].ID != open.ID || r.Session(agent).State != harness.Blocked {
		t.Fatalf("the queue is %+v", got)
	}
	r.Must("approve", open.ID)
	mustSay(t, r.Must("result", agent), "made that too")
	mustSay(t, r.Must("send", "--wait", agent, "granted"), "made") // without asking again
	mustSay(t, r.Must("send", "--wait", shell, "echo $((6*7))"), "42")
	if sent := rig.JSON[api.Sent](r, "send", "--json", drafting, "typed"); sent.Held == "" {
		t.Errorf("a line was typed over a draft: %+v", sent)
	}
	r.CrashDaemon()
	tabs := storedLayout(r).Tabs
	if len(tabs) != 2 || tabs[0].Project != r.Work || tabs[1].Project != "/usr" ||
		!slices.EqualFunc(tabs[0].Root.Children, []string{shell, agent}, func(n *api.Node, id string) bool { return n.Session == id }) {
		t.Errorf("the tabs are %+v", tabs)
	}
}
