package hermes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"construct/harness"
	"construct/harness/stdio"
)

// Store is the path of state.db.
type Store string

// Session is a row of the sessions table. Its counts are running totals.
type Session struct {
	ID, Model             string
	Input, Output, Cached int64
	Cost                  float64
	Last                  int64 // the id of its latest message
}

// Find returns the session with this id or, if id is empty, the newest with this HERMES_SESSION_SOURCE.
// If there is none its ID is empty.
func (s Store) Find(id, source string) (Session, error) {
	where := "id = " + quote(id)
	if id == "" {
		// A delegate has its parent's source too. It starts while that runs, and a continuation only once that has ended.
		where = "source = " + quote(source) + ` AND NOT EXISTS (SELECT 1 FROM sessions AS parent
			WHERE parent.id = sessions.parent_session_id
			AND (parent.ended_at IS NULL OR parent.ended_at > sessions.started_at + 1
				OR instr(sessions.model_config, '_delegate_from')))`
	}
	var rows []Session
	err := s.query(&rows,
		`SELECT id, model, input_tokens + ifnull(cache_write_tokens, 0) AS input, output_tokens AS output,
		cache_read_tokens AS cached, ifnull(actual_cost_usd, estimated_cost_usd) AS cost,
		(SELECT max(id) FROM messages WHERE session_id = sessions.id) AS last
		FROM sessions WHERE `+where+` ORDER BY started_at DESC LIMIT 1`)
	if len(rows) == 0 {
		return Session{}, err
	}
	return rows[0], err
}

// Between returns what the agent did between two readings of a session.
func (s Store) Between(before, after Session) ([]harness.Event, error) {
	var rows []struct{ Role, Content, Reasoning, Calls, Call, Effect string }
	err := s.query(&rows, fmt.Sprintf(`SELECT role, content, reasoning, tool_calls AS calls, tool_call_id AS call,
		effect_disposition AS effect FROM messages WHERE session_id = %s AND active AND id > %d AND id <= %d ORDER BY id`,
		quote(after.ID), before.Last, after.Last))
	events := []harness.Event{harness.Using(after.Model)}
	for _, m := range rows {
		if m.Role == "tool" {
			failed := slices.Contains([]string{"denied", "blocked", "error", "failed"}, m.Effect)
			events = append(events, harness.ToolEnded(m.Call, m.Content, failed))
		}
		if m.Role != harness.Assistant {
			continue
		}
		if m.Reasoning != "" {
			events = append(events, harness.Thought(m.Reasoning))
		}
		if m.Content != "" {
			events = append(events, harness.Said(harness.Assistant, m.Content))
		}
		var calls []stdio.OpenAICall
		if m.Calls != "" && json.Unmarshal([]byte(m.Calls), &calls) != nil {
			events = append(events, harness.Unmapped([]byte(m.Calls)))
		}
		for _, call := range calls {
			events = append(events, call.Event())
		}
	}
	return append(events, harness.Spent(harness.Usage{
		Input: after.Input - before.Input, Output: after.Output - before.Output,
		Cached: after.Cached - before.Cached, CostUSD: after.Cost - before.Cost,
	})), err
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

const queryTime = 30 * time.Second

// query runs the sqlite3 program, which spares every user of construct a database engine.
func (s Store) query(rows any, sql string) error {
	if _, err := os.Stat(string(s)); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), queryTime)
	defer cancel()
	// With -readonly, the sqlite3 of macOS cannot open a WAL database that nobody else has open.
	cmd := exec.CommandContext(ctx, "sqlite3", "-init", os.DevNull, "-json", "-cmd", ".timeout 5000",
		"-cmd", "PRAGMA query_only = ON", string(s), sql)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = errors.New(strings.TrimSpace(string(exit.Stderr)))
	} else if errors.Is(err, exec.ErrNotFound) {
		err = errors.New("the sqlite3 program is not on PATH; install it")
	} else if err == nil && len(out) > 0 {
		err = json.Unmarshal(out, rows)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", s, err)
	}
	return nil
}
