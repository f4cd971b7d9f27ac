package observe

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"construct/harness"
	"construct/harness/files"
)

// How much of a transcript is read to describe it: its first line names its folder, and its title follows soon.
const (
	headerSize  = 128 << 10
	summarySize = 2 << 20
)

// Past is a harness.TUI's Past for a dialect that has Recent.
func (d Dialect) Past(_ context.Context, spec harness.Spec) ([]harness.PastConversation, error) {
	return d.Describe(spec, d.Recent(spec)), nil
}

// Describe reads the start of each transcript. It leaves out those of subagents, those with no prompt, and those that
// name a folder outside spec.Cwd.
func (d Dialect) Describe(spec harness.Spec, stored []Conversation) (all []harness.PastConversation) {
	root := files.RealCwd(spec)
	for _, c := range stored {
		info, err := os.Stat(c.Path)
		if err != nil {
			continue
		}
		var head Entry
		var prompt string
		t := transcript{path: c.Path, reader: d.NewReader()}
		wanted := func() bool {
			inside, err := filepath.Rel(root, cmp.Or(head.Cwd, root))
			return err == nil && filepath.IsLocal(inside) && !head.OfSubagent
		}
		for _, size := range []int64{headerSize, summarySize} {
			if t.size = min(size, info.Size()); wanted() {
				t.scan(func(e Entry, _ []harness.Record) {
					head.ID, head.Cwd, head.Title = cmp.Or(head.ID, e.ID), cmp.Or(head.Cwd, e.Cwd), cmp.Or(e.Title, head.Title)
					head.OfSubagent, prompt = head.OfSubagent || e.OfSubagent, cmp.Or(prompt, promptOf(e))
				})
			}
		}
		if c.ID = cmp.Or(c.ID, head.ID); c.ID == "" || prompt == "" || !wanted() {
			continue
		}
		if d.Title != nil {
			head.Title = cmp.Or(d.Title(spec, c), head.Title)
		}
		all = append(all, harness.PastConversation{
			ID: c.ID, Title: cmp.Or(head.Title, prompt), Cwd: cmp.Or(head.Cwd, root), UpdatedAt: info.ModTime(),
		})
	}
	return all
}

func promptOf(e Entry) string {
	for _, event := range e.Events {
		if event.Type == harness.Message && event.Role == harness.User {
			return event.Text
		}
	}
	return ""
}
