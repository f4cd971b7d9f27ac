package harness

import (
	"cmp"
	"errors"
	"regexp"
	"strings"
	"sync"
	"time"
)

// Cause is why a turn failed, where that is known.
type Cause string

// The causes.
const (
	CauseQuota   Cause = "quota"   // a rate limit, a usage limit or a lack of credit
	CauseAuth    Cause = "auth"    // signed out, or a key that the provider refuses
	CauseNetwork Cause = "network" // the provider could not be reached, or is overloaded
	CauseTimeout Cause = "timeout" // a time limit passed
	CauseBudget  Cause = "budget"  // a cap on cost or tokens was reached
	CauseStopped Cause = "stopped" // construct was stopped, or the machine was
)

// Failure is an error with a known cause. A Driver returns one from Turn, and the cause goes into the TurnEnded event.
type Failure struct {
	Cause   Cause
	RetryAt time.Time // when trying again may work; zero if not known
	Message string
}

func (f *Failure) Error() string { return f.Message }

// Detail says in one line that a turn failed, and why.
func (f *Failure) Detail() string {
	what := "turn failed"
	if f.Cause == CauseQuota {
		what = "out of quota"
	}
	if line, _, _ := strings.Cut(strings.TrimSpace(f.Message), "\n"); line != "" {
		return what + ": " + line
	}
	return what
}

// TurnEnd returns the TurnEnded event of a turn that failed in this way.
func (f *Failure) TurnEnd() Event {
	return Event{Type: TurnEnded, Status: Failed, Message: f.Message, Cause: f.Cause, RetryAt: f.RetryAt}
}

// FailureOf returns the Failure that err wraps, with all of err's text, or else what Classify makes of that text.
func FailureOf(err error) *Failure {
	if f, ok := errors.AsType[*Failure](err); ok {
		return &Failure{f.Cause, f.RetryAt, err.Error()}
	}
	return Classify(err.Error())
}

// CauseOfStatus returns the cause that an HTTP status from a model's provider stands for, or "".
func CauseOfStatus(status int) Cause {
	switch {
	case status == 402 || status == 429:
		return CauseQuota
	case status == 401 || status == 403:
		return CauseAuth
	case status == 408 || status == 504:
		return CauseTimeout
	case status >= 500:
		return CauseNetwork
	}
	return ""
}

// Classify finds the cause in a provider's or a CLI's own words. It is for adapters, where the CLI gives no code.
func Classify(message string) *Failure {
	for _, w := range wordings() {
		if w.pattern.MatchString(message) {
			return Failing(w.cause, message)
		}
	}
	return &Failure{Message: message}
}

// Failing returns a failure whose cause a CLI gave as a code. Without a cause it is Classify.
func Failing(cause Cause, message string) *Failure {
	if cause == "" {
		return Classify(message)
	}
	return &Failure{cause, retryTime(message, time.Now()), message}
}

type wording struct {
	cause   Cause
	pattern *regexp.Regexp
}

var wordings = sync.OnceValue(func() []wording {
	const status = `(?:^|[^\w:.]|: )` // a number that is not part of an id, an address or a place in a file
	return []wording{
		{CauseQuota, regexp.MustCompile(`(?i)(?:^|[^k ]|[^k] )quota|` + // but not a disk's
			`(?:rate|usage).limit|(?:hit|reached) your .{0,40}limit|` +
			`credit balance|out of (?:extra )?(?:usage|credits)|insufficient.(?:balance|credits)|resource.exhausted|` +
			`too many requests|` + status + `429\b`)},
		{CauseAuth, regexp.MustCompile(`(?i)unauthori[sz]ed|unauthenticated|authentication.(?:error|failed|required)|` +
			`(?:invalid|incorrect|missing|no) (?:x-)?api.key|api key not valid|not (?:logged|signed) in|run /login|` +
			`token (?:has )?(?:expired|been revoked)|` + status + `401\b`)},
		{CauseNetwork, regexp.MustCompile(`(?i)overloaded|connection (?:error|refused|reset|failed)|unable to connect|` +
			`fetch failed|error sending request|stream disconnected|service unavailable|bad gateway|` +
			`\b(?:ECONNRE(?:FUSED|SET)|ENOTFOUND|EAI_AGAIN)\b|` + status + `(?:502|503|529)\b`)},
		{CauseTimeout, regexp.MustCompile(`(?i)timed out|deadline.exceeded|\bETIMEDOUT\b`)},
	}
})

// retryTime reads "try again in 20s", "resets 3pm (Europe/Paris)" and the like. It is zero if the message names no time.
func retryTime(message string, now time.Time) time.Time {
	const lead = `(?i)(?:try again|retry|resets?) `
	if m := regexp.MustCompile(lead + `(?:in|after) ((?:[\d.]+ ?[a-z]+[, ]*)+)`).FindStringSubmatch(message); m != nil {
		var wait time.Duration
		for _, part := range regexp.MustCompile(`([\d.]+) ?(ms|milli|[dhms])`).FindAllStringSubmatch(m[1], -1) {
			unit := strings.NewReplacer("milli", "ms", "d", "h").Replace(part[2])
			d, _ := time.ParseDuration(part[1] + unit) // what is no number adds nothing
			if part[2] == "d" {
				d *= 24
			}
			wait += d
		}
		if wait > 0 {
			return now.Add(wait)
		}
	}
	m := regexp.MustCompile(lead + `(?:at )?(\d\d?)(:\d\d)? ?([ap]m)(?: \(([\w/+-]+)\))?`).FindStringSubmatch(message)
	if m == nil {
		return time.Time{}
	}
	clock, err := time.Parse("3:04pm", m[1]+cmp.Or(m[2], ":00")+strings.ToLower(m[3]))
	zone, zoneErr := time.LoadLocation(cmp.Or(m[4], "Local"))
	if err != nil || zoneErr != nil {
		return time.Time{}
	}
	year, month, day := now.In(zone).Date()
	at := time.Date(year, month, day, clock.Hour(), clock.Minute(), 0, 0, zone)
	if at.Before(now) {
		return at.AddDate(0, 0, 1)
	}
	return at
}
