package smith

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
	"construct/internal/store/memory"
)

func TestEdit(t *testing.T) {
	for _, c := range []struct {
		text string
		edit editInput
		want string
	}{
		{"\uFEFFa\r\nb\r\nc", editInput{Old: "a\nb", New: "é\nf"}, "\uFEFFé\r\nf\r\nc"},
		{"a\r\nb", editInput{Old: "b", New: "b\nc"}, "a\r\nb\r\nc"},
		{"a\r\nb\r\n", editInput{Old: "\nb", New: "\nc"}, "a\r\nc\r\n"},
		{"a\r\nb\nc\r\n", editInput{Old: "b", New: "1\r\n2"}, "a\r\n1\n2\nc\r\n"},
		{"caf\xe9 a.*\n", editInput{Old: "a.*", New: "$1"}, "caf\xe9 $1\n"},
		{"caf\xe9 a", editInput{Old: "caf\uFFFD a", New: "caf\uFFFD b"}, "would be lost"},
		{"x x", editInput{Old: "x", New: "y", All: true}, "y y"},
		{"x x", editInput{Old: "x"}, "more than once"},
		{"aaa", editInput{Old: "aa"}, "more than once"},
		{"a", editInput{Old: "b"}, "not in the file"},
		{"a", editInput{}, "is empty"},
	} {
		got, err := c.edit.apply(c.text)
		if (err == nil && got != c.want) || (err != nil && !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%+v in %q: got %q, %v; want %q", c.edit, c.text, got, err, c.want)
		}
	}
}

func TestAnEditKeepsModeAndLinks(t *testing.T) {
	d := newFixture(t, "openai:m1")
	d.write("run.sh", "caf\xe9 old\n")
	d.must(os.Chmod(d.path("run.sh"), 0o775))
	d.must(os.Symlink("run.sh", d.path("link")))
	d.use("edit_file", args{"path": "link", "old_string": "old", "new_string": "new"})
	info, err := os.Stat(d.path("run.sh"))
	d.must(err)
	d.equal(info.Mode(), os.FileMode(0o775))
	d.equal(d.read("run.sh"), "caf\xe9 new\n")
	d.equal(d.asked[0].Summary, "run.sh")
}

func TestAFileThatChangedDuringApprovalIsLeftAlone(t *testing.T) {
	d := newFixture(t, "openai:m1")
	d.write("f", "old\n")
	d.decide = func(context.Context, harness.Request) harness.Decision {
		d.write("f", "the user's\n")
		return harness.Decision{Verdict: harness.Approved}
	}
	d.has(d.use("write_file", args{"path": "f", "content": "new\n"}), "changed while the call waited")
	d.equal(d.read("f"), "the user's\n")
}

func TestApprovedPathsAreJudgedByWhereTheyLead(t *testing.T) {
	d := newFixture(t, "openai:m1")
	d.write("panels/keep", "")
	d.write("other/deep/keep", "")
	d.must(os.Symlink("../other/deep", d.path("panels/out")))
	d.must(os.Symlink("../unborn", d.path("panels/dangling")))
	d.setenv("CONSTRUCT_AUTO_APPROVE_PATHS=:" + d.path("panels"))
	for path, asked := range map[string]string{
		"panels/new/plan.md": "", "other/../panels/a.md": "",
		"panels/../b": "b", "panels-too/c": "panels-too/c", "panels/out/d": "other/deep/d", "panels/out/../e": "other/e",
		"panels/dangling": "unborn", "panels/no/../out/f": "other/deep/f",
		"~/g": filepath.Dir(d.spec.Cwd) + "/g (outside the session's folder)",
	} {
		d.asked = []harness.Request{{}}
		d.has(d.use("write_file", args{"path": path, "content": "x"}), "Created")
		d.equal(d.asked[len(d.asked)-1].Summary, asked)
	}
}

func TestScope(t *testing.T) {
	writes := model.Together(
		model.Use("write_file", args{"path": "by-tool", "content": "x"}), model.Use("shell", args{"command": "touch by-shell"}),
		model.Use("agentd_create_session", args{"harness": "shell"}),
	)
	for _, scope := range []harness.Scope{
		{ReadOnly: true}, {ReadOnly: true, AllowTools: []string{"shell", "grep"}}, {AllowTools: []string{"grep"}},
		{DenyTools: []string{"shell", "write_file", "agentd_create_session"}},
	} {
		d := newFixture(t, "anthropic:m1")
		d.spec.Scope = scope
		d.decide = func(context.Context, harness.Request) harness.Decision {
			t.Errorf("%+v let a call through", scope)
			return harness.Decision{}
		}
		last := d.turn("write", writes, model.Say("ok"))
		d.equal(last.Offers("grep") && !last.Offers("shell") && !last.Offers("shell_job"), true)
		d.equal(strings.Count(strings.Join(last.Results, ""), "outside this session's scope"), 3)
	}

	d := newFixture(t, "anthropic:m1")
	d.spec.Scope = harness.Scope{AddDirs: []string{d.path("../extra")}, SystemPrompt: "Speak Latin."}
	d.has(d.use("write_file", args{"path": "../extra/a", "content": "x"}), "Created")
	d.has(d.use("write_file", args{"path": "../else/a", "content": "x"}), "outside this session's scope")
	d.has(d.model.Requests()[0].System, "Speak Latin.")

	d.spec.Scope = harness.Scope{DenyTools: []string{"Bash"}}
	if _, err := Open(d.dirs, d.spec, d); err == nil || !strings.Contains(err.Error(), "it has: shell") {
		t.Errorf("a tool that smith lacks gave %v", err)
	}
}

func TestReadingTools(t *testing.T) {
	d := newFixture(t, "openai:m1")
	d.write("src/a.go", "\uFEFFcafé\r\nNeedle\r\nend")
	d.write("wide.txt", "\xff\xfen\x00e\x00e\x00d\x00l\x00e\x00")
	d.write("out/b.go", "needle\n")
	d.write("blob", "needle\x00")
	d.write(".gitignore", "out\n")
	d.must(exec.Command("mkfifo", d.path("pipe")).Run())

	d.equal(d.use("read_file", args{"path": "src/a.go", "offset": nil}), "1\tcafé\n2\tNeedle\n3\tend\n")
	d.equal(d.use("read_file", args{"path": "src/a.go", "offset": 2, "limit": 1}), "2\tNeedle\n[the file has 3 lines: read on with offset=3]\n")
	for path, says := range map[string]string{"pipe": "not a regular file", "blob": "not text", "src": "use list_dir", "no": "no such file"} {
		d.has(d.use("read_file", args{"path": path}), says)
	}
	d.equal(d.use("list_dir", args{}), ".gitignore\nblob\nout/\npipe\nsrc/\nwide.txt")
	d.equal(d.use("find_files", args{"pattern": "*.go"}), "out/b.go\nsrc/a.go")

	git := exec.Command("git", "init", "-q", d.spec.Cwd)
	git.Env = d.spec.Env
	d.must(git.Run())
	d.equal(d.use("find_files", args{"pattern": "**/*.go"}), "src/a.go")
	d.equal(d.use("grep", args{"pattern": "^needle$", "ignore_case": true}), "src/a.go:2:Needle\nwide.txt:1:needle")
	d.equal(d.use("grep", args{"pattern": "needle", "path": "out"}), "out/b.go:1:needle")
	d.has(d.use("grep", args{"pattern": "("}), "missing closing )")
	d.equal(len(d.asked), 0)
}

func TestShell(t *testing.T) {
	t.Parallel()
	d := newFixture(t, "anthropic:m1")
	d.equal(d.use("shell", args{"command": "cat; echo out; echo err >&2; exit 3"}), "out\nerr\nexit status 3")
	d.has(d.use("shell", args{"command": "sleep 1000", "timeout": "100ms"}), "timed out after 100ms")
	d.has(d.use("shell", args{"command": "yes | head -c 9000000; echo end"}), "end\n")
	d.has(*d.last(harness.ToolResult).Output, "611396 bytes were not kept")

	d.has(d.use("shell", args{"command": "echo made; exit 2", "background": true}), "job 1")
	d.equal(d.use("shell_job", args{"job": 1, "wait": "1m"}), "made\n\n[job 1 ended: exit status 2]")
	for _, name := range []string{"stopped", "closed"} {
		d.use("shell", args{"command": "sleep 1000 & echo $! > " + name + "; wait", "background": true})
		rig.Await(t, "the job", func() (bool, string) { return d.running(name), "" })
	}
	d.has(d.use("shell_job", args{"job": 2, "stop": true}), "job 2 stopped")
	d.equal(d.running("stopped"), false)
	d.has(d.use("shell_job", args{"job": 3}), "still running")
	d.must(d.driver.Close())
	d.equal(d.running("closed"), false)
}

func TestInstructionsMemoryAndSkills(t *testing.T) {
	d := newFixture(t, "anthropic:m1")
	d.write(".git/HEAD", "ref: refs/heads/main\n")
	d.write("AGENTS.md", "\uFEFFUse tabs.\r\n")
	d.write("sub/AGENTS.md", "Here, spaces.")
	d.write(".agents/skills/ship/SKILL.md", "\uFEFF---\r\nname: ship\r\ndescription: >\r\n  Cuts a\r\n  release.\r\n---\r\nTag it first.")
	d.write("../.agents/skills/ship/SKILL.md", "The user's way.")
	d.write("../.claude/skills/tidy/SKILL.md", "Tidies up.\nSweep.")
	d.write(".agents/skills/loose/SKILL.md", "\n--- \ndescription: Use when: it rains,\n  or snows. \n---\t\nBring a coat.")
	d.write(".agents/skills/broken/SKILL.md", "\n")
	d.write(".claude/skills/pasted/SKILL.md", "---\nargument-hint: [file] [mode]\ndescription:\u00a0`make` it.\n---\n")
	d.write(".agents/skills/ménage/SKILL.md", "Dusts.")
	d.write("../construct/config/AGENTS.md", "No caf\xe9.")
	notes := memory.For(d.dirs, d.spec.Cwd)
	d.must(notes.Make())
	d.must(os.WriteFile(notes.Project, []byte("CI is slow."), 0o600))
	d.spec.Cwd = d.path("sub")

	system := d.turn("hi", model.Say("ok")).System
	d.has(system, "\nUse tabs.\n</file>", "Here, spaces.", "CI is slow.", notes.Global, "- ship: Cuts a release.\n", "- tidy: Tidies up.\n",
		"- loose: Use when: it rains, or snows.\n", "- pasted: `make` it.\n")
	d.lacks(system, "Tag it first.", "The user's way.")
	d.has(system, "No caf\uFFFD.")
	d.has(d.json(d.all(harness.ErrorReported)), "skills/broken is left out", "line 1 of AGENTS.md is not UTF-8")
	d.turn("/skills")
	d.has(d.last(harness.Message).Text, "- ship: ", "skills/broken is left out: SKILL.md is empty")
	d.has(d.turn("/ménage").Prompt, "Dusts.")
	d.has(d.use("skill", args{"name": "ship"}), "Tag it first.")
	d.has(d.turn("/tidy the shed").Prompt, "Sweep.", "the shed")
}

func TestReview(t *testing.T) {
	onEveryWire(t, func(d *fixture) {
		d.setenv("CONSTRUCT_SMITH_MODEL=" + d.spec.Model)
		d.must(os.Symlink("..", d.path("up")))
		review := func(input args, reply model.Reply) (bool, string, error) {
			d.model.On("", reply)
			return Review(d.Context(), d.spec.Env, d.spec.Cwd, harness.Request{Tool: "t", Input: []byte(d.json(input))})
		}
		yes := model.Say("PASS: routine")
		pass, why, err := review(args{"command": "go test " + testKey}, yes)
		d.must(err)
		d.equal(pass && why == "routine", true)
		d.has(d.model.Requests()[0].Prompt, "go test [redacted]", d.spec.Cwd)

		for _, reply := range []model.Reply{model.Say("ASK: risky"), model.Say("I would not PASS: this"), model.Say("PASS: no\nASK: wait"), model.Fail(401, "no")} {
			pass, _, _ := review(args{"command": "x"}, reply)
			d.equal(pass, false)
		}
		for _, input := range []args{{"path": "up/x"}, {"file_path": "/etc/x"}, {"path": ".git/hooks/x"}, {"command": strings.Repeat("x", maxReviewed)}} {
			pass, _, _ := review(input, yes)
			d.equal(pass, false)
		}
	})
}
