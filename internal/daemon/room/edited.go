package room

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"construct/harness"
	"construct/harness/hooks"
	"construct/harness/stdio"
	"construct/internal/api"
)

// maxEdited is how many files of one call are compared with the leases.
const maxEdited = 100

// editedFiles returns the files that a tool's call has written, going by the input of the hook that follows it.
// What a shell command writes is not known.
func editedFiles(tool string, input json.RawMessage) (paths []string) {
	var in struct {
		harness.FileInput
		Notebook           string `json:"notebook_path"`
		Command, PatchText string
	}
	_ = json.Unmarshal(input, &in) // a field that cannot be read is as good as absent
	switch strings.ToLower(tool) {
	case "write", "edit", "multiedit", "notebookedit", "write_file", "edit_file", "replace", "search_replace":
		if path := cmp.Or(in.File(), in.Notebook); path != "" {
			paths = append(paths, path)
		}
	case "apply_patch":
		header := regexp.MustCompile(`(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$`)
		for _, m := range header.FindAllStringSubmatch(cmp.Or(in.PatchText, in.Command), maxEdited) {
			paths = append(paths, m[1])
		}
	}
	return paths
}

// editReply returns what the hook that reported an edit prints to pass on a notice.
func editReply(call harness.HookCall, notice string) string {
	if call.Event == harness.AfterEdit {
		return string(stdio.JSON(notice))
	}
	var in hookInput
	if notice == "" || !stdio.Decode(call.Payload, &in) {
		return ""
	}
	return string(hooks.Adding(in.Event, notice))
}

// Edited takes the news that the caller has written some files. It sends the holder of each lease on them a message,
// once for each file, and returns what the caller is to be told.
func (s *Store) Edited(c Caller, paths []string) (string, error) {
	var files []string
	for _, path := range last(paths, maxEdited) {
		if file, err := pattern(c.Cwd, path); err == nil {
			files = append(files, file)
		}
	}
	if len(files) == 0 {
		return "", nil
	}
	return transact(s, func() (string, error) {
		m := s.find(c)
		if m == nil || m.Away {
			return "", nil
		}
		var lines []string
		for _, file := range files {
			for _, l := range s.leasesAgainst(m, file) {
				s.tellHolder(l, m, file)
				lines = append(lines, fmt.Sprintf("[construct room] You changed %q, which member %s has leased. It has been told. "+
					"Agree with it by msg_send before you change that file again.", file, l.Holder))
			}
		}
		return strings.Join(lines, "\n"), nil
	})
}

// leasesAgainst returns the leases of others on a file. Those who share a file may all write to it.
func (s *Store) leasesAgainst(m *member, file string) []*lease {
	on := slices.DeleteFunc(slices.Clone(s.Leases), func(l *lease) bool {
		return !m.in(l.Room) || !l.ExpiresAt.After(s.now()) || !overlap(l.Path, file)
	})
	shares := slices.ContainsFunc(on, func(l *lease) bool { return l.Holder == m.ID })
	return slices.DeleteFunc(on, func(l *lease) bool { return l.Holder == m.ID || shares && l.Mode == api.Shared })
}

func (s *Store) tellHolder(l *lease, editor *member, file string) {
	if !slices.Contains(l.WantedBy, editor.ID) {
		l.WantedBy, s.dirty = append(slices.Clip(l.WantedBy), editor.ID), true
	}
	holder, news := s.member(l.Holder), editor.ID+" "+file
	if slices.Contains(l.told, news) || len(s.unread(holder)) >= MaxUnread {
		return
	}
	l.told = append(last(l.told, maxEdited), news)
	s.add(&message{RoomMessage: api.RoomMessage{
		ID: s.lastID + 1, Time: s.now(), Room: l.Room, From: editor.ID, FromLabel: editor.label(),
		To: holder.ID, ToLabel: holder.label(), Recipients: []string{holder.ID}, Subject: "A leased file was changed",
		Body: fmt.Sprintf("construct writes this: the sender has changed %s in its checkout, under your lease on %s.", file, l.Path),
	}})
}
