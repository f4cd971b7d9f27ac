package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"construct/harness"
)

func agentsOf(t *testing.T, settings string, files map[string]string) map[string]Agent {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	c, err := parse([]byte(settings), dir)
	if err != nil {
		t.Fatal(err)
	}
	return c.Agents
}

func TestAnAgentIsTheSameHoweverItIsWritten(t *testing.T) {
	want := Agent{Harness: "claude", Description: "Step 2: review", Worktree: true, Scope: harness.Scope{
		ReadOnly: true, DenyTools: []string{"Read", "Bash(git push *)"}, SystemPrompt: "Be brief.\nBe kind.",
	}}
	file := func(tools string) string {
		return "---\nharness: claude\ndescription: Step 2: review\nworktree: yes\nread-only: true\ndeny_tools:" + tools +
			"\n---\n\nBe brief.\nBe kind.\n"
	}
	agents := agentsOf(t, `default_harness = "flow"
[agents.table]
harness = "claude"
description = "Step 2: review"
worktree = true
read_only = true
deny_tools = ["Read", "Bash(git push *)"]
system_prompt = "Be brief.\nBe kind."`, map[string]string{
		"flow.md": file(` [Read, "Bash(git push *)"]`), "commas.md": file(" Read, Bash(git push *)"),
		"block.md": file("\n  - Read\n  - Bash(git push *)"), "flush.md": file("\n- Read\n- 'Bash(git push *)'"),
		"windows.md": "\ufeff" + strings.ReplaceAll(file(" Read, Bash(git push *)"), "\n", "\r\n"),
		"remarks.md": file(" # the risky ones\n  - Read # of secrets\n  # and\n  - Bash(git push *)"),
		"README.md":  "These are our agents.",
	})
	for name, got := range agents {
		if got.File = ""; !reflect.DeepEqual(got, want) {
			t.Errorf("%s is %+v", name, got)
		}
	}
	if len(agents) != 7 {
		t.Errorf("there are %d agents", len(agents))
	}
}

func TestAMistakeInAnAgentsFileIsNamed(t *testing.T) {
	for name, c := range map[string]struct{ settings, says string }{
		"typo":    {"harness: codex\nreadonly: true", "there is no setting readonly"},
		"vague":   {"harness: codex\nread_only: maybe", "read_only: write true or false"},
		"list":    {"harness: codex\nadd_dirs: [a", "add_dirs: write a list"},
		"toml":    {"harness: codex\nread_only = true", `line 3: write a setting as "name: value"`},
		"spaced":  {"harness: codex\nread only: true", "line 3: write a setting"},
		"shifted": {"harness: codex\ndescription: d\n  read_only: true", "line 4: read_only is indented"},
		"again":   {"harness: codex\ndeny_tools: a\ndeny-tools: b", "line 4: deny_tools is set twice"},
		"empty":   {"harness: codex\nallow_tools: []", "would allow every tool"},
		"blank":   {"harness: codex\nallow_tools:", "would allow every tool"},
		"none":    {"model: m", "say which harness"},
		"unknown": {"harness: nonesuch", `no harness "nonesuch"`},
		"profile": {"harness: codex\nprofile: work", `no profile "work"`},
		"claude":  {"harness: codex", "a harness has that name"},
		"twice":   {"harness: codex", "has the same name"},
	} {
		agents := agentsOf(t, "[agents.twice]\nharness = 'pi'", map[string]string{name + ".md": "---\n" + c.settings + "\n---\n"})
		if err := agents[name].Problem; err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: %v", name, err)
		}
	}
	for _, settings := range []string{"harness = 'nonesuch'", "allow_tools = []\nharness = 'pi'"} {
		if _, err := parse([]byte("\n[agents.a]\n"+settings), ""); err == nil || !strings.HasPrefix(err.Error(), "3: ") {
			t.Errorf("%s in config.toml: %v", settings, err)
		}
	}
}
