package e2e

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/dev/e2e/agents"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

// editor is testdata/editor.mjs, talking to `construct acp`.
type editor struct {
	*rig.Rig
	orders  io.WriteCloser
	log     string
	read    int // how much of the log has been expected
	quit    func()
	session string
}

func openEditor(r *rig.Rig, args ...string) *editor {
	bin := agents.Bin(r.T)
	script, _ := filepath.Abs("testdata/editor.mjs")
	cmd := r.Program(filepath.Join(bin, "node"), append([]string{script, filepath.Join(bin, "../acp"), rig.Binary(), "acp"}, args...)...)
	log, err := os.CreateTemp(r.Home, "editor")
	if err != nil {
		r.T.Fatal(err)
	}
	defer log.Close()
	var complaints strings.Builder
	cmd.Stdout, cmd.Stderr = log, &complaints
	e := &editor{Rig: r, log: log.Name()}
	e.orders, _ = cmd.StdinPipe()
	if err := cmd.Start(); err != nil {
		r.T.Fatal(err)
	}
	e.quit = sync.OnceFunc(func() {
		_ = e.orders.Close()
		if err := cmd.Wait(); err != nil || complaints.Len() > 0 { // as of a message that the schema does not allow
			r.T.Errorf("the editor ended with %v: %s", err, &complaints)
		}
	})
	r.T.Cleanup(e.quit)
	e.order("initialize", toolArgs{"protocolVersion": 1})
	e.expect(`"loadSession":true`)
	return e
}

func (e *editor) order(method string, params toolArgs) {
	if e.session != "" {
		params["sessionId"] = e.session
	}
	_ = json.NewEncoder(e.orders).Encode(toolArgs{"method": method, "params": params}) // the next expect fails
}

// expect waits for a line with all the parts, and returns it with those that came since the last one.
func (e *editor) expect(parts ...string) (seen string) {
	e.T.Helper()
	rig.Await(e.T, "the editor to see "+strings.Join(parts, " and "), func() (bool, string) {
		all, _ := os.ReadFile(e.log)
		seen = ""
		for line := range strings.Lines(string(all[e.read:])) {
			seen += line
			if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) }) {
				return true, ""
			}
		}
		return false, seen
	})
	e.read += len(seen)
	return seen
}

func (e *editor) begin() {
	e.T.Helper()
	e.session = ""
	e.order("session/new", toolArgs{"cwd": e.Work, "mcpServers": []string{}})
	e.session = regexp.MustCompile(`"sessionId":"(\w+)"`).FindStringSubmatch(e.expect(`"replied":"session/new"`, "sessionId"))[1]
}

func (e *editor) prompt(text string, more ...toolArgs) {
	e.order("session/prompt", toolArgs{"prompt": append([]toolArgs{{"type": "text", "text": text}}, more...)})
}

// chunks joins the text of one kind of update.
func chunks(seen, kind string) (text string) {
	for line := range strings.Lines(seen) {
		var u struct {
			SessionUpdate string
			Content       struct{ Text string }
		}
		if json.Unmarshal([]byte(line), &u) == nil && u.SessionUpdate == kind+"_chunk" {
			text += u.Content.Text
		}
	}
	return text
}

func TestAnEditorDrivesSmithOverACP(t *testing.T) {
	t.Parallel()
	r, m := smithRig(t)
	e := openEditor(r)
	e.begin()
	unused := e.session
	e.begin()

	// Text comes while the model is still writing it, once, and through a crash of the daemon.
	notes, writing := r.Write("my notes.txt", "old\n"), model.NewGate()
	m.On("explain", model.Say("first half|other half.").PausedAt(writing))
	e.prompt("explain ", toolArgs{"type": "resource", "resource": toolArgs{"uri": "file://" + r.Work + "/my%20notes.txt", "text": "unsaved"}})
	seen := e.expect("agent_message_chunk", "first half|")
	r.CrashDaemon()
	writing.Release()
	seen += e.expect(`"stopReason":"end_turn"`)
	if said := chunks(seen, "agent_message"); said != "first half|other half." || chunks(seen, "user_message") != "" {
		t.Errorf("the editor was sent %q:\n%s", said, seen)
	}
	mustSay(t, m.Requests()[0].Prompt, notes, "unsaved")

	// The first answer wins: the editor's, and then the command line's.
	m.On("work", model.Together(model.Think("Let me see.", ""), model.Use("read_file", toolArgs{"path": notes})),
		model.Write(notes, "new\n"), model.Shell("touch denied"),
		model.Use("ask_user", toolArgs{"questions": []toolArgs{{"question": "Tea?", "options": []toolArgs{{"label": "No"}, {"label": "Green"}}}}}),
		sayResults())
	e.prompt("work")
	seen = e.expect(`"asked"`, `"oldText":"old\n"`, `"newText":"new\n"`)
	mustSay(t, seen, `"kind":"read"`, `"kind":"edit"`)
	if chunks(seen, "agent_thought") != "Let me see." || len(r.Approvals()) != 1 || strings.Count(seen, `"tool_call"`) != 2 {
		t.Errorf("the queue holds %+v, and the editor saw:\n%s", r.Approvals(), seen)
	}
	e.order("choose", toolArgs{"name": "Allow"})
	e.expect(`"asked"`, "touch denied", `"kind":"execute"`)
	r.Must("deny", r.AwaitApproval("touch denied").ID)
	seen = e.expect(`"withdrawn"`)
	rig.Await(t, "the question", func() (bool, string) { return len(r.Approvals()) == 1, "" })
	if !strings.Contains(seen, `"asked"`) {
		e.expect(`"asked"`, "Tea?")
	}
	e.order("choose", toolArgs{"name": "Green"})
	mustSay(t, chunks(e.expect(`"stopReason":"end_turn"`), "agent_message"), "denied", "Green")
	if text, _ := os.ReadFile(notes); string(text) != "new\n" || os.Remove(filepath.Join(r.Work, "denied")) == nil {
		t.Errorf("the notes hold %q, or the denied command ran", text)
	}

	m.On("ramble", model.Say("on and on").Stalled())
	e.prompt("ramble")
	e.expect("on an")
	e.order("session/cancel", toolArgs{})
	e.expect(`"stopReason":"cancelled"`)
	m.On("fail", model.Fail(400, "no such model"))
	e.prompt("fail")
	e.expect(`"error"`, "no such model")
	e.prompt("look", toolArgs{"type": "image", "data": "", "mimeType": "image/png"})
	e.expect(`"error"`, "only text")

	// The turn outlives the editor, and the next editor takes up its request.
	m.On("carry on", model.Shell("touch later"), model.Say("Carried on."))
	e.prompt("carry on")
	e.expect(`"asked"`, "touch later")
	e.quit()
	if left := r.Sessions(); len(left) != 1 || left[0].ID == unused || left[0].State != harness.Blocked {
		t.Fatalf("the editor left %+v", left)
	}
	next := openEditor(r)
	next.order("session/list", toolArgs{"cwd": r.Work})
	next.expect(`"session/list"`, e.session)
	next.session = "nonesuch"
	next.order("session/load", toolArgs{"cwd": r.Work, "mcpServers": []string{}})
	next.expect(`"error"`, "nonesuch")
	next.session = e.session
	next.order("session/load", toolArgs{"cwd": r.Work, "mcpServers": []string{}})
	seen = next.expect(`"asked"`, "touch later")
	mustSay(t, chunks(seen, "user_message"), "explain", "carry on")
	mustSay(t, chunks(seen, "agent_message"), "first half|other half.")
	next.order("choose", toolArgs{"name": "Allow"})
	next.expect("tool_call_update", "completed")
	r.Must("result", e.session)
	next.order("session/set_mode", toolArgs{"modeId": "always-approve"})
	r.AwaitSession(e.session, "the new mode", func(s api.Session) bool { return s.ApprovalMode == api.AlwaysApprove })
	m.On("from elsewhere", model.Say("Seen."))
	r.Must("send", e.session, "from elsewhere")
	next.expect("user_message_chunk", "from elsewhere")
}

func TestAnEditorSeesEachCLIsPlansAndDiffs(t *testing.T) {
	steps := func(list, text string) toolArgs {
		return toolArgs{list: []toolArgs{{text: "Brew tea", "status": "in_progress"}}}
	}
	for id, plans := range map[string]model.Reply{
		"claude":   model.Use("TaskCreate", toolArgs{"subject": "Brew tea", "description": "hot"}),
		"codex":    model.Use("update_plan", steps("plan", "step")),
		"opencode": model.Use("todowrite", toolArgs{"todos": []toolArgs{{"content": "Brew tea", "status": "pending", "priority": "high"}}}),
	} {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			s := newSubject(t, id)
			s.Setenv("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1")
			args, file := []string{"--gate", id}, "work/tea"
			if id == "codex" { // which asks only about a file outside its folder
				args, file = append(args, "-c", "tools.update_plan.enabled=true"), "tea"
			}
			e := openEditor(s.Rig, args...)
			e.begin()
			s.model.On("brew", plans, model.Write(s.home(file), "green\n"), model.Say("Brewed it."))
			e.prompt("brew")
			mustSay(t, e.expect(`"asked"`, `green\n`), `"newText":"green\n"`, `"sessionUpdate":"plan"`, `"content":"Brew tea"`)
			e.order("choose", toolArgs{"name": "Allow"})
			if seen := e.expect(`"stopReason":"end_turn"`); chunks(seen, "agent_message") != "Brewed it." || s.read(file) != "green\n" {
				t.Errorf("the file holds %q, and the editor saw:\n%s", s.read(file), seen)
			}
		})
	}
}

// TestAnEditorCancelsARequestAndLoadsTheConversation drives each CLI under a name, in a sandbox.
func TestAnEditorCancelsARequestAndLoadsTheConversation(t *testing.T) {
	needBubblewrap(t)
	for _, id := range agents.IDs {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			s := newSubject(t, id)
			confined := strconv.FormatBool(id != "codex") // which would then ask for nothing
			s.Configure("[agents.helper]\nharness = '" + id + "'\nworkspace_write = " + confined)
			e := openEditor(s.Rig, "--gate", "helper")
			e.begin()
			s.model.On("begin", model.ShellEscalated("touch made; rm -f nothing"), model.Say("Made it."))
			e.prompt("begin")
			e.expect(`"asked"`, "touch made")
			e.order("session/cancel", toolArgs{})
			e.expect(`"stopReason":"cancelled"`)
			rig.Await(t, "an empty queue", func() (bool, string) { return len(s.Approvals()) == 0, "" })
			e.quit()
			s.Must("stop", e.session)

			next := openEditor(s.Rig)
			next.session = e.session
			next.order("session/load", toolArgs{"cwd": s.Work, "mcpServers": []string{}})
			mustSay(t, next.expect(`"replied":"session/load"`), "begin", "touch made")
			s.model.On("carry on", model.Say("Carried on."))
			next.prompt("carry on")
			if said := chunks(next.expect(`"stopReason":"end_turn"`), "agent_message"); !strings.Contains(said, "Carried on.") {
				t.Errorf("the editor was sent %q", said)
			}
			if _, err := os.Stat(filepath.Join(s.Work, "made")); err == nil {
				t.Error("the cancelled command ran")
			}
		})
	}
}
