package codex

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"construct/harness"
	"construct/harness/hooks"
	"construct/harness/stdio"
)

// describe returns the permission request for a call, by the names that either Codex's hooks or its rollout give it.
func describe(spec harness.Spec, call harness.Event) harness.Request {
	var in struct{ Command, Cmd, Input, Workdir string }
	stdio.Decode(call.Input, &in)
	r, text := harness.NewRequest(call.Name, call.Input), cmp.Or(in.Command, in.Cmd, in.Input)
	switch call.Name {
	case "Bash", "exec_command":
		return r.Running(text).In(spec, in.Workdir)
	case questionTool:
		return r.Asking(harness.ReadQuestions(call.Input))
	case planCall:
		return r.Proposing(text, accepts...)
	case "apply_patch":
		return DescribePatch(spec, r, text)
	}
	return r
}

// DescribePatch adds each file of a patch. The patch itself does not show what adding, deleting or moving a file erases.
func DescribePatch(spec harness.Spec, r harness.Request, patch string) harness.Request {
	headers := regexp.MustCompile(`(?m)^[ \t]*\*\*\* (\w+) File: (.*)\n?(?:[ \t]*\*\*\* Move to: (.*)\n?)?`)
	bodies := headers.Split(patch, -1)
	for i, m := range headers.FindAllStringSubmatch(patch, -1) {
		path, parts := strings.TrimSpace(m[2]), hunks(bodies[i+1])
		switch {
		case m[1] == "Delete", m[1] == "Add" && len(parts) == 0:
			r = r.Writing(spec, path, "")
		case m[1] == "Add":
			r = r.Writing(spec, path, parts[0].New)
		case slices.ContainsFunc(parts, func(p harness.Replacement) bool { return !occursOnce(spec.Abs(path), p.Old) }):
			r = r.Changing(spec, path, m[0]+bodies[i+1]) // only its @@ lines say where it applies
		default:
			r = r.Replacing(spec, path, parts...)
		}
		r = r.Writing(spec, strings.TrimSpace(m[3]), "")
	}
	return r
}

func occursOnce(path, text string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > harness.MaxRecord {
		return false
	}
	data, _ := os.ReadFile(path) // then nothing occurs in it
	return text != "" && strings.Count(string(data), text) == 1 && strings.Contains("\n"+string(data), "\n"+text)
}

// hunks reads the part of a patch that is about one file.
func hunks(body string) (parts []harness.Replacement) {
	for _, hunk := range regexp.MustCompile(`(?m)^@@.*\n`).Split(body, -1) {
		var p harness.Replacement
		for line := range strings.Lines(hunk) {
			switch line[0] {
			case '+':
				p.New += line[1:]
			case '-':
				p.Old += line[1:]
			case ' ', '\n':
				kept := strings.TrimPrefix(line, " ")
				p.Old, p.New = p.Old+kept, p.New+kept
			}
		}
		if p.Old != p.New {
			parts = append(parts, p)
		}
	}
	return parts
}

// shellLine returns the line that a command such as `bash -lc LINE` runs, or else the command.
func shellLine(command string) string {
	words, _ := shellquote.Split(command) // one that cannot be split is no such wrapper
	shells := []string{"bash", "sh", "zsh", "dash"}
	if len(words) == 3 && (words[1] == "-lc" || words[1] == "-c") && slices.Contains(shells, filepath.Base(words[0])) {
		return words[2]
	}
	return command
}

var callHook = &harness.CallHook{
	Event: hooks.PreToolUse,
	Describe: func(spec harness.Spec, payload []byte) harness.Request {
		var p hooks.Payload
		stdio.Decode(payload, &p)
		spec.Cwd = cmp.Or(p.Cwd, spec.Cwd)
		return describe(spec, harness.ToolCalled("", p.Tool, p.Input))
	},
	Reply: func(d harness.Decision) []byte {
		if d.Allowed() {
			return nil
		}
		return stdio.JSON(map[string]map[string]string{"hookSpecificOutput": {
			"hookEventName": hooks.PreToolUse, "permissionDecision": "deny", "permissionDecisionReason": d.Denial(),
		}})
	},
}
