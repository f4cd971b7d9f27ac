package handoff

import (
	"cmp"
	"fmt"
	"strings"

	"construct/harness"
	"construct/harness/stdio"
	"construct/internal/api"
	"construct/internal/daemon/prompts"
	"construct/term"
)

// The bounds of a brief, in bytes. Their sum has a row in docs/limits.md.
const (
	MaxNote      = 4 << 10
	maxTask      = 16 << 10
	maxLater     = 8 << 10 // the user's later prompts that the conversation has no room for
	maxTalk      = 24 << 10
	maxMessage   = 4 << 10
	maxCall      = 300
	maxFileNames = 6 << 10
)

// brief collects what the next agent is told.
type brief struct {
	from api.Session
	note string
	diff *api.Diff

	skipPrompt bool // the next prompt is an earlier brief
	task       string
	talk       window // the end of the conversation
	later      window // the prompts that have left it
	failure    string
}

// window is the latest lines that fit a size.
type window struct {
	lines   []string
	size    int
	dropped int
}

// add returns the lines that no longer fit.
func (w *window) add(line string, limit int) (dropped []string) {
	w.lines, w.size = append(w.lines, line), w.size+len(line)+2
	for w.size > limit {
		dropped = append(dropped, w.lines[0])
		w.lines, w.size, w.dropped = w.lines[1:], w.size-len(w.lines[0])-2, w.dropped+1
	}
	return dropped
}

func (w *window) String() string {
	text := strings.Join(w.lines, "\n\n")
	if w.dropped > 0 {
		text = fmt.Sprintf("[%d earlier entries are left out]\n\n%s", w.dropped, text)
	}
	return prompts.Fenced(text)
}

const userLabel = "User: "

func (b *brief) add(e harness.Event) error {
	var line string
	switch isPrompt := e.Type == harness.Message && e.Role == harness.User; {
	case isPrompt && b.skipPrompt:
		b.skipPrompt = false
	case isPrompt && b.task == "":
		b.task = cut(e.Text, maxTask)
	case isPrompt:
		line = userLabel + cut(e.Text, maxMessage)
	case e.Type == harness.Message:
		line = "Agent: " + cut(e.Text, maxMessage)
	case e.Type == harness.ToolUse:
		line = "Agent called " + cut(e.Name+" "+stdio.Readable(e.Input), maxCall)
	case e.Type == harness.ToolResult && e.IsError != nil && *e.IsError && e.Output != nil:
		line = "That call failed: " + cut(*e.Output, maxCall)
	case e.Type == harness.TurnEnded:
		b.failure = cut(e.Message, maxCall)
	}
	if line == "" {
		return nil
	}
	for _, old := range b.talk.add(line, maxTalk) {
		if strings.HasPrefix(old, userLabel) {
			b.later.add(old, maxLater)
		}
	}
	return nil
}

// cut keeps the start and the end of a long text, and makes all of it printable.
func cut(text string, most int) string {
	if len(text) > 2*most {
		text = text[:most] + text[len(text)-most:]
	}
	if text = term.VisibleLines(strings.ToValidUTF8(strings.TrimSpace(text), "")); len(text) > most {
		text = strings.ToValidUTF8(text[:most*2/3]+" […] "+text[len(text)-most/3:], "")
	}
	return text
}

func (b *brief) String() string {
	var out strings.Builder
	section := func(heading, text string) { fmt.Fprintf(&out, "\n\n## %s\n%s", heading, text) }
	fmt.Fprintf(&out, "You are taking over work from another agent (%s), in the same folder. Its changes are on the disk. "+
		"Look at the files first, and then go on from where it stopped; do not start again.", b.from.Harness)
	if b.failure != "" {
		section("Why its last turn ended", prompts.Fenced(b.failure))
	}
	section("The task", prompts.Fenced(cmp.Or(b.task, b.from.Title)))
	if len(b.later.lines) > 0 {
		section("What the user said after that", b.later.String())
	}
	if len(b.talk.lines) > 0 {
		section("The conversation so far", b.talk.String())
	}
	if b.diff != nil {
		section("The files", b.files())
	}
	if b.note != "" {
		section("A note from the user", term.VisibleLines(b.note))
	}
	return out.String()
}

func (b *brief) files() string {
	if len(b.diff.Files) == 0 {
		return "No file has been changed."
	}
	var list strings.Builder
	for i, f := range b.diff.Files {
		if list.Len() > maxFileNames {
			fmt.Fprintf(&list, "and %d more\n", len(b.diff.Files)-i)
			break
		}
		fmt.Fprintf(&list, "%s %s +%d -%d\n", f.Status, cut(f.Path, maxCall), f.Added, f.Removed)
	}
	text := "These differ from " + cut(b.diff.Base, maxCall) + ":\n" + prompts.Fenced(list.String())
	if c := b.from.Check; c.Status == api.CheckPassed || c.Status == api.CheckFailed {
		text += fmt.Sprintf("\nThe project's check %s on them:\n%s", c.Status, prompts.Fenced(cut(c.Command, maxCall)))
	}
	return text
}
