package api

import "time"

// The addresses of a message, besides a member's id or label.
const (
	ToEveryone = "*"
	ToTag      = "tag:"  // then a tag
	ToHolder   = "file:" // then a path or glob: whoever holds a lease on it
	// User is the sender of what a person writes, and the address that reaches them.
	User = "user"
)

// Limits of rooms. Each has a row in docs/limits.md.
const (
	MaxRoomMessage  = 64 << 10 // bytes in a body
	MaxAutonomy     = 2
	DefaultLeaseTTL = 10 * time.Minute
	MaxLeaseTTL     = 24 * time.Hour
)

// Via is the way by which a call reaches the rooms.
type Via string

// The ways. The TUI leaves it empty, and is always the user.
const (
	ViaCommand Via = "command"
	ViaTools   Via = "tools"
	ViaHook    Via = "hook"
)

// RoomCaller is what the daemon cannot tell from a caller's process.
type RoomCaller struct {
	Via          Via    `json:"via,omitempty"`
	Cwd          string `json:"cwd,omitempty"`
	Shared       string `json:"shared,omitempty"` // the shared rooms that its environment names
	Harness      string `json:"harness,omitempty"`
	Conversation string `json:"conversation,omitempty"` // the agent's own session id
	// Distinct says that a conversation not seen before is another agent, even in a process that is known.
	Distinct bool   `json:"distinct,omitempty"`
	As       string `json:"as,omitempty"` // names a member that belongs to no process
}

// RoomRequest starts every request about rooms. Without a Room, a listing covers all of the caller's
// rooms and a change goes to its first.
type RoomRequest struct {
	Caller RoomCaller `json:"caller,omitzero"`
	Room   string     `json:"room,omitempty"`
}

// From returns what the caller says of itself.
func (r RoomRequest) From() RoomCaller { return r.Caller }

// JoinRequest makes the caller a member, or changes what is set. Naming a Room turns discovery off.
type JoinRequest struct {
	RoomRequest
	Label    string   `json:"label,omitempty"`
	Tags     []string `json:"tags,omitempty"`
	Also     []string `json:"extra_rooms,omitempty"`
	Autonomy *int     `json:"autonomy,omitempty"`
}

// Member is one agent in its rooms. Pass its text through term.Visible.
type Member struct {
	ID       string    `json:"id"` // its session's, if it has one
	Label    string    `json:"label"`
	Tags     []string  `json:"tags,omitempty"`
	Harness  string    `json:"harness,omitempty"`
	Session  string    `json:"session,omitempty"`
	PID      int       `json:"pid,omitempty"` // of an agent outside construct
	Cwd      string    `json:"cwd"`
	Rooms    []string  `json:"rooms"`
	Autonomy int       `json:"autonomy"`
	Unread   int       `json:"unread"`
	Hooked   bool      `json:"hooked"`        // a hook has called, so nudges reach it
	You      bool      `json:"you,omitempty"` // the caller
	SeenAt   time.Time `json:"seen_at"`
}

// Room is who is in a room and what they hold.
type Room struct {
	Name     string        `json:"name"` // "repo:PROJECT" or "shared:NAME"
	Cap      int           `json:"autonomy_cap"`
	Members  []Member      `json:"members"`
	Leases   []Lease       `json:"leases"`
	Messages []RoomMessage `json:"messages,omitempty"` // if asked for: the latest, oldest first
}

// WhoRequest selects rooms: the named one, else those of Session, else the caller's.
type WhoRequest struct {
	RoomRequest
	Target
	All      bool `json:"all,omitempty"`      // every room that has a member
	Messages int  `json:"messages,omitempty"` // include so many
}

// CapRequest bounds the autonomy of a room's members.
type CapRequest struct {
	RoomRequest
	Cap int `json:"cap"`
}

// RoomMessage is what one member wrote to others. Pass its text through term.Visible.
type RoomMessage struct {
	ID         int64     `json:"id"`
	Room       string    `json:"room"`
	Time       time.Time `json:"time"`
	From       string    `json:"from"` // a member's id, or User
	FromLabel  string    `json:"from_label"`
	To         string    `json:"to"`       // as it was addressed
	ToLabel    string    `json:"to_label"` // the same, but a member by its label
	Subject    string    `json:"subject,omitempty"`
	Body       string    `json:"body"`
	ReplyTo    int64     `json:"reply_to,omitempty"`
	Recipients []string  `json:"recipients"`
}

// PostRequest sends a message. An empty To means the sender of ReplyTo, else everyone.
type PostRequest struct {
	RoomRequest
	Key     string `json:"key,omitempty"` // repeating a request with the same key sends nothing more
	To      string `json:"to"`
	Subject string `json:"subject,omitempty"`
	Body    string `json:"body"`
	ReplyTo int64  `json:"reply_to,omitempty"`
}

// Posted says how far a message went.
type Posted struct {
	ID         int64  `json:"id"`
	Room       string `json:"room"`
	Recipients int    `json:"recipients"`
	Away       bool   `json:"away,omitempty"` // its recipient has left, and gets it on coming back
}

// ReceiveRequest takes the caller's unread messages, from all of its rooms.
type ReceiveRequest struct {
	RoomRequest
	Key string `json:"key,omitempty"` // repeating a request with the same key gives the same messages
}

// Inbox is the messages that were taken, and how many still wait.
type Inbox struct {
	Messages []RoomMessage `json:"messages,omitzero"`
	Unread   int           `json:"unread"`
}

// HistoryRequest reads the latest messages without taking them.
type HistoryRequest struct {
	RoomRequest
	Limit  int   `json:"limit,omitempty"`
	Before int64 `json:"before,omitempty"` // only those with a lower id
}

// LeaseMode says whether others may hold the same files.
type LeaseMode string

// The modes of a lease.
const (
	Exclusive LeaseMode = "exclusive"
	Shared    LeaseMode = "shared"
)

// Lease is a member's claim on the files that a path or glob names.
type Lease struct {
	Room        string    `json:"room"`
	Path        string    `json:"path"` // from the root of the holder's checkout
	Mode        LeaseMode `json:"mode"`
	Holder      string    `json:"holder"`
	HolderLabel string    `json:"holder_label"`
	TTLSeconds  int       `json:"ttl_s"`
	ExpiresAt   time.Time `json:"expires_at"`
	WantedBy    []string  `json:"wanted_by,omitempty"` // members whose claims it has turned away
}

// LeaseRequest names files, absolutely or from the caller's folder. To renew or release, no Path means all that it holds.
type LeaseRequest struct {
	RoomRequest
	Path       string    `json:"path,omitempty"`
	Mode       LeaseMode `json:"mode,omitempty"`
	TTLSeconds int       `json:"ttl_s,omitempty"`
}

// Claim is how a claim went: the lease, or those that stand in its way.
type Claim struct {
	Granted bool    `json:"granted"`
	Lease   *Lease  `json:"lease,omitempty"`
	HeldBy  []Lease `json:"held_by,omitempty"`
}

// Holding is the leases on a path.
type Holding struct {
	Path   string  `json:"path"`
	Free   bool    `json:"free"` // the caller's claim would be granted
	Leases []Lease `json:"leases"`
}

// Drift says whether a file is as it was when the caller noted reading it.
type Drift struct {
	Path    string    `json:"path"`
	NotedAt time.Time `json:"noted_at"`
	Changed bool      `json:"changed"`
	Leases  []Lease   `json:"leases,omitempty"` // those that others have held on it since, ended ones too
}

// RoomHookRequest is a call of `construct hook`.
type RoomHookRequest struct {
	JoinRequest
	Event string `json:"event"`
	Inbox string `json:"inbox,omitempty"` // a socket on which a message wakes the agent
	// Held says that this stop follows one that a hook held.
	Held bool `json:"held,omitempty"`
	// Continues says that the agent ends this conversation only to start another.
	Continues bool `json:"continues,omitempty"`
	// Subagent says that the hook is one of a helper that works inside the agent.
	Subagent bool `json:"subagent,omitempty"`
	// Edited are the files that the call before this hook has written.
	Edited []string `json:"edited,omitempty"`
}

// Moment is a point in an agent's work at which it may be told of unread messages.
type Moment string

// The moments. The first three stand for the hooks of an agent that runs its own loop, as smith does.
const (
	AtPrompt Moment = "prompt" // a turn starts: remind it of everything unread
	AtStep   Moment = "step"   // within a turn: tell it only of what is new
	AtStop   Moment = "stop"   // a turn is about to end, and a nudge holds it
	AtResult Moment = "result" // a tool of ours answers, which is all that reaches an agent without hooks
)

// NudgeRequest asks for the line that says messages wait, if it is due. It joins nobody to a room.
type NudgeRequest struct {
	RoomRequest
	At Moment `json:"at"`
}

// Operations on rooms. WatchRooms sends what ListRooms would, at once and on each change.
var (
	JoinRoom  = op[JoinRequest, Member]("room.join", Anyone, Local, "Join a room")
	LeaveRoom = op[RoomRequest, None]("room.leave", Anyone, Local, "Leave the rooms")
	ListRooms = op[WhoRequest, []Room]("room.list", Anyone, Local,
		"List the rooms, with their members and leases")
	WatchRooms = stream[WhoRequest, []Room]("room.watch", Anyone, Local, "Follow the rooms")
	SetRoomCap = op[CapRequest, Room]("room.cap", Anyone, Local,
		"Limit how far a room's messages may drive agents")
	RoomHistory = op[HistoryRequest, []RoomMessage]("room.history", Anyone, Local, "Read a room's messages")
	RoomHook    = op[RoomHookRequest, Text]("room.hook", Anyone, Local,
		"Report a hook of an agent outside construct")
	Nudge = op[NudgeRequest, Text]("room.nudge", Anyone, Local,
		"Ask whether to tell an agent of its messages")
	PostMessage    = op[PostRequest, Posted]("message.send", Anyone, Local, "Write to a room")
	ReceiveMessage = op[ReceiveRequest, Inbox]("message.receive", Anyone, Local, "Take unread messages")
	CountUnread    = op[RoomRequest, Inbox]("message.unread", Anyone, Local, "Count unread messages")
	ClaimLease     = op[LeaseRequest, Claim]("lease.claim", Anyone, Local, "Claim files")
	RenewLease     = op[LeaseRequest, []Lease]("lease.renew", Anyone, Local, "Renew leases")
	ReleaseLease   = op[LeaseRequest, []Lease]("lease.release", Anyone, Local, "Release leases")
	CheckLease     = op[LeaseRequest, Holding]("lease.check", Anyone, Local, "Say who holds a file")
	ListLeases     = op[RoomRequest, []Lease]("lease.list", Anyone, Local, "List the leases")
	NoteRead       = op[LeaseRequest, Drift]("drift.note", Anyone, Local, "Note that a file was read")
	CheckDrift     = op[LeaseRequest, Drift]("drift.check", Anyone, Local,
		"Say whether a file has changed since it was read")
)
