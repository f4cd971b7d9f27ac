package kimi

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"construct/harness"
	"construct/harness/files"
	"construct/harness/stdio"
)

// indexEntry is a line of Kimi's list of sessions.
type indexEntry struct{ SessionID, SessionDir, WorkDir string }

// Wire returns the path of a session's log under Kimi's home, or "" if it has none yet.
func Wire(home, id string) (path string) {
	files.EachRecord(filepath.Join(home, "session_index.jsonl"), func(s indexEntry) {
		if s.SessionID == id {
			path = filepath.Join(s.SessionDir, wirePath)
		}
	})
	return path
}

// Usage is the count of tokens in a usage.record line of the log.
type Usage struct{ InputOther, Output, InputCacheRead, InputCacheCreation int64 }

// Spent returns the count in the common form.
func (u Usage) Spent() harness.Usage {
	return harness.Usage{Input: u.InputOther + u.InputCacheCreation, Output: u.Output, Cached: u.InputCacheRead}
}

const (
	// The log is written a little after the reply is sent.
	logLag  = 3 * time.Second
	logPoll = 20 * time.Millisecond
)

// Audit notes where a session's log ends, and returns a function that reads the next turn from it.
// Over ACP Kimi reports no usage, and says of a failed turn that it ended well.
func Audit(home, id string) func() (harness.Usage, error) {
	start := stdio.Size(Wire(home, id))
	return func() (spent harness.Usage, failure error) {
		for deadline, ended := time.Now().Add(logLag), false; ; time.Sleep(logPoll) {
			spent = harness.Usage{}
			err := stdio.ReadFrom(Wire(home, id), start, func(record []byte) {
				var r struct {
					Type, Reason string
					Usage        Usage
					Error        struct{ Message string }
				}
				stdio.Decode(record, &r)
				switch r.Type {
				case "usage.record":
					spent = spent.Plus(r.Usage.Spent())
				case "turn.ended":
					ended, failure = true, nil
					if r.Reason == "failed" {
						failure = errors.New(cmp.Or(r.Error.Message, "the turn failed"))
					}
				}
			})
			if ended || err != nil || time.Now().After(deadline) {
				return spent, failure
			}
		}
	}
}

// retryReason says why Kimi calls the model again, if that is what a record of its log tells.
func retryReason(record []byte) string {
	var r struct {
		Type, ErrorMessage         string
		FailedAttempt, MaxAttempts int
	}
	if !stdio.Decode(record, &r) || r.Type != "turn.step.retrying" {
		return ""
	}
	return fmt.Sprintf("%s, attempt %d of %d", r.ErrorMessage, r.FailedAttempt, r.MaxAttempts)
}
