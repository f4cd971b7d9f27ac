package approval

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"construct/harness"
)

// Check applies the deny and ask rules to a call that a CLI would run without asking. A denial is recorded like that
// of a request.
func (q *Service) Check(session string, in harness.Request) harness.Ruling {
	r := q.newRequest(session, storedRequest{ID: newID(6), CreatedAt: time.Now(), Request: in})
	switch r.judged.Effect {
	case harness.Deny:
		q.mu.Lock()
		defer q.mu.Unlock()
		q.Policy.Count(r.judged)
		q.publish(q.asker(session), r.requestedEvent(), r.resolvedEvent(r.judged.Decision()))
	case harness.Ask: // it is counted when its request comes
	default:
		return harness.Ruling{}
	}
	return r.judged.Ruling
}

// Reconsider applies the rules again to the requests that wait, and returns how many that decided.
func (q *Service) Reconsider() (decided int) {
	q.mu.Lock()
	askers := slices.Collect(maps.Values(q.askers))
	q.mu.Unlock()
	for _, a := range askers {
		q.mu.Lock()
		pending := slices.Clone(a.pending)
		q.mu.Unlock()
		for _, r := range pending {
			judged := q.Policy.Judge(a.session, r.Request, r.call)
			q.mu.Lock()
			changed := r.open() && !reflect.DeepEqual(judged, r.judged)
			if changed {
				r.judged = judged
			}
			if d, ruled := r.byRules(); changed && ruled {
				decided++
				q.Policy.Count(judged)
				q.resolve(a, r, d)
			} else if changed {
				q.publish(a)
			}
			q.mu.Unlock()
		}
		if len(pending) > 0 {
			q.save(a)
		}
	}
	return decided
}
