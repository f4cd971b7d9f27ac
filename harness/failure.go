package harness

import "time"

// Cause is why a turn failed, where that is known.
type Cause string

// The causes.
const (
	CauseQuota   Cause = "quota"   // a rate limit, a usage limit or a lack of credit
	CauseAuth    Cause = "auth"    // signed out, or a key that the provider refuses
	CauseNetwork Cause = "network" // the provider could not be reached, or is overloaded
	CauseTimeout Cause = "timeout" // a time limit passed
)

// Failure is an error with a known cause. A Driver returns one from Turn, and the cause goes into the TurnEnded event.
type Failure struct {
	Cause   Cause
	RetryAt time.Time // when trying again may work; zero if not known
	Message string
}

func (f *Failure) Error() string { return f.Message }
