package harness

// Moment is the point in an agent's life at which a hook runs.
type Moment string

// The moments that rooms care about.
const (
	AtStart  Moment = "start"
	AtEnd    Moment = "end"
	AtPrompt Moment = "prompt"
	AtStep   Moment = "step"
	AtStop   Moment = "stop"
)

// AfterEdit is the hook event with which a plugin, or smith, reports a call that has written files. Its input has
// tool_name and tool_input, and its output is a JSON string: what the agent is to be told of others' leases.
const AfterEdit = "edited"

// AfterEditCommand is AfterEdit for a CLI that runs the hook itself, and reads additionalContext from its output.
const AfterEditCommand = "edited-command"

// Rooms says how a CLI takes part in rooms through its hooks, inside construct or outside it.
type Rooms struct {
	Hooks []RoomHook
	// Needs lists the moments that need a hook outside construct.
	Needs []Moment
	// SharedProcess says that one process may serve many agents, so a resumed conversation replaces no other.
	SharedProcess bool
	// InboxVar is the variable in which the CLI gives its hooks a socket on which a message wakes it.
	InboxVar string
	// InboxMessage encodes a message for that socket.
	InboxMessage func(text string) []byte
}

// RoomHook is one hook event of a CLI.
type RoomHook struct {
	Event string
	At    Moment
	// Reply returns what the hook prints to pass a line to the model.
	Reply func(line string) []byte
	// OmitsHeld marks a stop hook whose input does not say whether the stop before it was held.
	OmitsHeld bool
}
