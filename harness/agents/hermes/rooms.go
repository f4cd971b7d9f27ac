package hermes

import (
	"construct/harness"
	"construct/harness/stdio"
)

var rooms = &harness.Rooms{
	Hooks: []harness.RoomHook{
		{Event: "on_session_start", At: harness.AtStart},
		{Event: "on_session_finalize", At: harness.AtEnd},
		{Event: "pre_llm_call", At: harness.AtPrompt, Reply: func(line string) []byte {
			return stdio.JSON(map[string]string{"context": line})
		}},
		{Event: "pre_verify", At: harness.AtStop, OmitsHeld: true, Reply: func(line string) []byte {
			return stdio.JSON(map[string]string{"action": "continue", "message": line})
		}},
	},
	Needs: []harness.Moment{harness.AtStart, harness.AtEnd, harness.AtPrompt, harness.AtStop},
}

func settingsFiles(spec harness.Spec, _ string) []string {
	return []string{home(spec) + "/config.yaml"}
}
