package files

import (
	"fmt"
	"os"
	"path/filepath"

	"construct/harness"
)

// A CLI stores a conversation only once it has had a turn. So one that is not found was lost only if it was seen
// before, which a file in the session's own folder records.
const storedName = "stored-conversation"

// MarkStored records that the CLI has stored this conversation.
func MarkStored(spec harness.Spec, id string) {
	_, _ = Save(spec, storedName, id) // without it, the loss of the conversation is a notice and not an error
}

// Lost is for a caller that did not find spec.Resume. It returns an error if that conversation had been stored,
// or is to be forked.
func Lost(spec harness.Spec, id string) error {
	marked, _ := os.ReadFile(filepath.Join(spec.Dir, storedName))
	if spec.Resume == "" || string(marked) != spec.Resume && !spec.Fork {
		return nil
	}
	return fmt.Errorf("cannot continue the conversation %s: %s no longer has it, or now has another account folder; "+
		"put it back, or start a new session", spec.Resume, id)
}
