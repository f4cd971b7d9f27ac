package e2e

import (
	"strings"
	"testing"

	"construct/internal/dev/e2e/model"
	"construct/internal/dev/e2e/rig"
)

func TestTheUsersHooksRunInOrderAndAFailureIsReported(t *testing.T) {
	t.Parallel()
	r, m := smithRig(t)
	config := "[hooks]\nclient_attached = 'echo no luck; exit 4'\n"
	for event := range strings.FieldsSeq("session_started turn_started needs_you turn_ended session_ended session_deleted") {
		config += event + ` = 'echo $CONSTRUCT_EVENT "$CONSTRUCT_TITLE" $CONSTRUCT_TURN_STATUS >>~/events'` + "\n"
	}
	r.Configure(config)
	m.On("make it", model.Shell("touch made"), model.Say("made"))
	id := r.NewSession("--title", "`id`", "smith")
	r.Must("send", id, "make it")
	request := r.AwaitApproval("touch made")
	events := "session_started `id`\nturn_started `id`\nneeds_you `id`\n"
	awaitHomeFile(r, "events", events)
	r.Must("approve", request.ID)
	r.Must("result", id)
	r.Must("stop", id)
	events += "turn_ended `id` completed\nsession_ended `id`\n"
	awaitHomeFile(r, "events", events)
	r.Must("delete", id)
	awaitHomeFile(r, "events", events+"session_deleted `id`\n")

	r.Open(80, 24)
	rig.Await(t, "the failure to be reported", func() (bool, string) {
		said := r.Run("list").Stderr
		return strings.Contains(said, "the hook client_attached failed: exit status 4: no luck"), said
	})
}
