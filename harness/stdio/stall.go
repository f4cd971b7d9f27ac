package stdio

import (
	"context"
	"fmt"
	"time"

	"construct/harness"
)

// StallTime is how long a program may be silent in a turn, with no tool at work, before it is taken to hang.
// It is well past the time after which the CLIs themselves give up on a model.
const StallTime = 30 * time.Minute

// stallVar replaces StallTime. With 0 a turn waits for ever.
const stallVar = "CONSTRUCT_STALL_TIMEOUT"

func stallTime(env harness.Env) (time.Duration, error) {
	text := env.Get(stallVar)
	if text == "" {
		return StallTime, nil
	}
	limit, err := time.ParseDuration(text)
	if err != nil || limit < 0 {
		return 0, fmt.Errorf("%s is %q; write it like 45m, or 0 for no limit", stallVar, text)
	}
	return limit, nil
}

// watch ends a program that stalls before ctx is done.
func (k *kept) watch(ctx context.Context, conn Conn) {
	for left := k.stall; left > 0; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(left):
		}
		left = k.stall
		if !k.waiting() && !conn.Busy() {
			left -= conn.Quiet()
		}
		if left <= 0 {
			conn.Abort(timeout("said nothing for %s with no tool running, and was ended (%s sets that time)", k.stall,
				stallVar))
		}
	}
}

// timeout returns the failure of a program that ran into a time limit.
func timeout(format string, args ...any) error {
	return &harness.Failure{Cause: harness.CauseTimeout, Message: fmt.Sprintf(format, args...)}
}
