package acp

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"construct/harness"
	"construct/harness/stdio"
)

// update is the body of a session/update notification, or the tool call in a request for permission.
type update struct {
	Type                            string `json:"sessionUpdate"`
	ToolCallID, Title, Kind, Status string
	Name                            string
	Content, RawInput               json.RawMessage
	RawOutput                       stdio.Text
	AvailableCommands               []struct{ Name string }
	Locations                       []struct{ Path string }
	Used, Size                      int64
}

// text returns the piece of a message or a thought that the update holds, if it is one.
func (u update) text() (kind harness.EventType, text string) {
	kind = map[string]harness.EventType{
		"agent_message_chunk": harness.Message, "agent_thought_chunk": harness.Reasoning,
	}[u.Type]
	if piece := (stdio.Content{}); kind != "" && stdio.Decode(u.Content, &piece) && piece.Type == "text" {
		return kind, piece.Text
	}
	return "", ""
}

// call is a tool call, as far as its updates have told of it.
type call struct {
	update
	announced, over bool
	known           chan struct{} // closed once there is an input
}

func (c *call) merge(u update) {
	// Agents first give the tool's name as the title, and later a description of the call.
	c.Name = cmp.Or(u.Name, c.Name, u.Title)
	c.Title, c.Kind, c.Status = cmp.Or(u.Title, c.Title), cmp.Or(u.Kind, c.Kind), cmp.Or(u.Status, c.Status)
	c.RawOutput = cmp.Or(u.RawOutput, c.RawOutput)
	if len(u.Locations) > 0 {
		c.Locations = u.Locations
	}
	if len(u.Content) > len("null") {
		c.Content = u.Content
	}
	if len(u.RawInput) <= len("null") && c.RawInput == nil && !c.announced && u.Status == "in_progress" {
		// Kimi streams the input as the call's content, and sends it as such only after the approval.
		if text, _ := c.content(); strings.HasPrefix(text, "{") && json.Valid([]byte(text)) {
			u.RawInput = json.RawMessage(text)
		}
	}
	if len(u.RawInput) > len("null") {
		if c.RawInput == nil {
			close(c.known)
		}
		c.RawInput = u.RawInput
	}
}

// block is one part of a call's content: some text, or a change to a file.
type block struct {
	Type, Path, OldText, NewText string
	Content                      stdio.Content
}

// content returns the call's text, and its changes to files.
func (c *call) content() (text string, changes []block) {
	var blocks []block
	_ = json.Unmarshal(c.Content, &blocks) // the blocks that could be read are kept
	var texts []string
	for _, b := range blocks {
		if b.Type == "diff" {
			changes = append(changes, b)
		} else if b.Content.Text != "" {
			texts = append(texts, b.Content.Text)
		}
	}
	return strings.Join(texts, "\n"), changes
}

// output returns what a call that has ended has to show.
func (c *call) output() string {
	text, changes := c.content()
	var diff string
	for _, b := range changes {
		diff += harness.Diff(b.Path, b.OldText, b.NewText)
	}
	return cmp.Or(text, diff, string(c.RawOutput))
}

// paths returns every file that the call names, in its changes or in its input.
func (c *call) paths() []string {
	var in harness.FileInput
	stdio.Decode(c.RawInput, &in)
	paths := []string{in.Path, in.SnakePath, in.CamelPath}
	_, changes := c.content()
	for _, b := range changes {
		paths = append(paths, b.Path)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

// request describes the call to the person who is to approve it.
func (c *call) request(spec harness.Spec, titleIsCommand bool) harness.Request {
	var in struct {
		harness.FileInput
		Command, Cwd, Workdir, URL string
	}
	stdio.Decode(c.RawInput, &in)
	text, changes := c.content()
	r := harness.NewRequest(c.Name, c.RawInput)
	r.Summary, r.Detail = cmp.Or(r.Summary, c.Title), text
	if c.Kind == "execute" {
		r = r.Running(cmp.Or(in.Command, c.Title)).In(spec, cmp.Or(in.Cwd, in.Workdir))
		if in.Command == "" && !titleIsCommand { // a title may be cut, or be the model's own words
			r.Command = ""
		}
		return r
	}
	r.Reads = c.Kind == "read" || c.Kind == "search"
	if c.Kind == "fetch" {
		r.URL = in.URL
	}
	// The input comes first, since a change may hold only a part of the file, or leave out what it replaces.
	if c.Kind == "edit" && len(changes) <= 1 {
		if edit, ok := r.Editing(spec, in.FileInput); ok {
			return edit
		}
	}
	for _, b := range changes {
		r = r.Replacing(spec, b.Path, harness.Replacement{Old: b.OldText, New: b.NewText})
	}
	paths := c.paths()
	for _, place := range c.Locations {
		paths = append(paths, place.Path)
	}
	if len(changes) == 0 && slices.Contains([]string{"edit", "delete", "move"}, c.Kind) && len(paths) > 0 {
		r = r.Changing(spec, paths[0], cmp.Or(string(c.RawInput), text))
	}
	if c.Kind == "read" && len(paths) > 0 {
		r.Summary = paths[0]
	}
	return r.Naming(spec, paths...)
}

// Updates joins a session's updates into events. Its zero value is ready.
type Updates struct {
	nameInID bool

	kind  harness.EventType // of the text so far
	text  strings.Builder
	calls map[string]*call
}

// Add returns the events that an update completes.
func (s *Updates) Add(raw json.RawMessage) []harness.Event {
	var u update
	stdio.Decode(raw, &u)
	events, understood := s.add(u)
	if !understood {
		return []harness.Event{harness.Unmapped(raw)}
	}
	return events
}

func (s *Updates) add(u update) (events []harness.Event, understood bool) {
	switch u.Type {
	case "agent_message_chunk", "agent_thought_chunk":
		return s.chunk(u.text())
	case "tool_call", "tool_call_update":
		return s.progress(s.call(u), false), true
	case "usage_update":
		return []harness.Event{harness.Filled(u.Used, u.Size)}, true
	case "user_message_chunk", "available_commands_update", "current_mode_update", "config_option_update",
		"session_info_update":
		return nil, true
	}
	return nil, false
}

func (s *Updates) chunk(kind harness.EventType, text string) (events []harness.Event, understood bool) {
	if kind == "" {
		return nil, false
	}
	if kind != s.kind {
		events = s.Flush()
	}
	s.kind = kind
	s.text.WriteString(text)
	return events, true
}

// Flush returns the text that has not been returned yet, as at the end of a turn.
func (s *Updates) Flush() []harness.Event {
	text := s.text.String()
	s.text.Reset()
	switch {
	case strings.TrimSpace(text) == "":
		return nil
	case s.kind == harness.Reasoning:
		return []harness.Event{harness.Thought(text)}
	}
	return []harness.Event{harness.Said(harness.Assistant, text)}
}

func (s *Updates) call(u update) *call {
	if s.calls == nil {
		s.calls = map[string]*call{}
	}
	c := s.calls[u.ToolCallID]
	if c == nil {
		c = &call{update: update{ToolCallID: u.ToolCallID}, known: make(chan struct{})}
		if name, _, ok := strings.Cut(u.ToolCallID, "__"); ok && s.nameInID {
			c.Name = name
		}
		s.calls[u.ToolCallID] = c
	}
	c.merge(u)
	return c
}

// progress announces a call once its input is known, or at the latest when it is asked about or over.
func (s *Updates) progress(c *call, asked bool) (events []harness.Event) {
	over := c.Status == "completed" || c.Status == "failed"
	if !c.announced && (asked || over || c.RawInput != nil && c.Status != "pending") {
		c.announced = true
		input := c.RawInput
		if input == nil && c.Title != "" && c.Title != c.Name {
			input = stdio.JSON(map[string]string{"title": c.Title})
		}
		events = append(s.Flush(), harness.ToolCalled(c.ToolCallID, c.Name, input))
	}
	if over && !c.over { // some agents tell of the end twice
		events = append(events, harness.ToolEnded(c.ToolCallID, c.output(), c.Status == "failed"))
		c.over, c.Content, c.RawOutput = true, nil, ""
	}
	return events
}
