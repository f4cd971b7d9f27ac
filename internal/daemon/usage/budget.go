package usage

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/cond"
	"construct/internal/daemon/access"
	"construct/internal/daemon/prompts"
	"construct/internal/daemon/session"
)

// standing is what the user has said about a budget that was used up.
type standing struct {
	Raised   api.Cap `json:"raised,omitzero"`
	Answers  int     `json:"answers"`
	Declined bool    `json:"declined,omitempty"` // it is not asked about again until a person tries to go on
}

const dailyPrefix = "day "

func isDaily(b api.Budget) bool { return strings.HasPrefix(b.ID, dailyPrefix) }

// withDaily adds today's budget, if there is one.
func (s *Service) withDaily(budgets []api.Budget) []api.Budget {
	daily, now := float64(s.Config.Get().Budget.Daily), time.Now()
	if daily == 0 {
		return budgets
	}
	today := api.Budget{ID: dailyPrefix + dateOf(now), Since: startOfDay(now), Cap: api.Cap{MaxCost: daily}}
	return append(slices.Clip(budgets), today)
}

func (s *Service) capOf(b api.Budget) api.Cap {
	s.mu.Lock()
	defer s.mu.Unlock()
	raised := s.Standings[b.ID].Raised
	return api.Cap{MaxCost: max(b.MaxCost, raised.MaxCost), MaxTokens: max(b.MaxTokens, raised.MaxTokens)}
}

// verdict is how a budget stands.
type verdict struct {
	api.Budget // with its cap as it is now
	spent      api.Spend
	why        string // it allows nothing more, if not empty
	raisable   bool
}

func (s *Service) judge(b api.Budget) verdict {
	b.Cap = s.capOf(b)
	v, prices, unpriced := verdict{Budget: b}, s.Config.Get().Prices, ""
	s.ledger.each(b.Since, func(e entry) {
		if !isDaily(b) && !e.countsFor(b.ID) {
			return
		}
		spend := e.spend(prices)
		if v.spent = v.spent.Plus(spend); spend.Unpriced > 0 {
			unpriced = cmp.Or(e.Model, unknown)
		}
	})
	switch overCost := b.MaxCost > 0 && v.spent.CostUSD >= b.MaxCost; {
	case overCost && isDaily(b):
		v.why = fmt.Sprintf("the daily budget of %s is used up (%s spent)", api.Dollars(b.MaxCost), v.spent.Cost())
	case overCost:
		v.why = fmt.Sprintf("the cap of %s on %q is reached (%s spent)", api.Dollars(b.MaxCost), b.Title, v.spent.Cost())
	case b.MaxTokens > 0 && v.spent.Tokens() >= b.MaxTokens:
		v.why = fmt.Sprintf("the cap of %d tokens on %q is reached (%d used)", b.MaxTokens, b.Title, v.spent.Tokens())
	case unpriced != "" && isDaily(b):
		s.Problems.Add("the daily budget leaves out some tokens, since " + noPrice(unpriced))
		return v
	case unpriced != "" && b.MaxCost > 0:
		v.why = "the cap on cost cannot be enforced, since " + noPrice(unpriced)
		return v
	}
	v.raisable = v.why != ""
	return v
}

func noPrice(model string) string {
	return fmt.Sprintf("the model %s has no known price; add input and output under [prices.%[1]q] in config.toml", model)
}

// CheckPrice refuses a cap on cost for a model that has no price. An alias, such as "opus", is judged once it has run.
func (s *Service) CheckPrice(model string) error {
	if _, known := priceOf(s.Config.Get().Prices, model); !known && strings.ContainsAny(model, "0123456789") {
		return api.Errorf(api.Failure, "a cap on cost cannot be enforced, since %s; or use --max-tokens", noPrice(model))
	}
	return nil
}

// Admit refuses work under a budget that is used up, today's included, and has the user asked whether to raise it.
// After a no, only a person's own attempt asks again.
func (s *Service) Admit(byPerson bool, budgets []api.Budget) error {
	for _, b := range s.withDaily(budgets) {
		v := s.judge(b)
		if v.why == "" {
			continue
		}
		if !v.raisable {
			return api.Errorf(api.Failure, "%s", v.why)
		}
		s.mu.Lock()
		st := s.Standings[b.ID]
		if _, known := s.wanted[b.ID]; !known || byPerson && st.Declined {
			st.Declined = st.Declined && !byPerson
			s.Standings[b.ID], s.wanted[b.ID] = st, b
			s.wake.Raise()
		}
		s.mu.Unlock()
		if st.Declined {
			return api.Errorf(api.Failure, "%s, and you chose not to raise it", v.why)
		}
		return api.Errorf(api.Failure, "%s; `construct inbox` asks whether to raise it", v.why)
	}
	return nil
}

// Declined reports whether the user has chosen not to raise one of these budgets.
func (s *Service) Declined(budgets []api.Budget) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(budgets, func(b api.Budget) bool { return s.Standings[b.ID].Declined })
}

// enforce keeps each live agent's mark, and the questions, in step with the budgets.
func (s *Service) enforce() {
	const rest = 20 * time.Millisecond
	var over []string
	for ok := true; ok; ok = cond.Sleep(s.ctx, rest) {
		now := s.applyCaps()
		if !slices.Equal(now, over) {
			over = now
			s.Freed()
		}
		var wait time.Duration
		if len(over) > 0 { // a new day may lift a cap, and timers stand still while the machine sleeps
			wait = min(time.Minute, time.Until(startOfDay(time.Now()).AddDate(0, 0, 1)))
		}
		select {
		case <-s.ctx.Done():
		case <-s.wake:
		case <-cond.After(wait):
		}
	}
}

// applyCaps returns the ids of the budgets that allow nothing more.
func (s *Service) applyCaps() (over []string) {
	verdicts, about := map[string]verdict{}, map[string]string{} // about has the budgets to ask about
	judge := func(b api.Budget) verdict {
		if _, judged := verdicts[b.ID]; !judged {
			verdicts[b.ID] = s.judge(b)
		}
		return verdicts[b.ID]
	}
	for _, agent := range s.Sessions.List(false) {
		var why string
		for _, b := range s.withDaily(agent.Budgets) {
			if agent.State.Ended() || agent.Native || !session.RunsAgent(agent) {
				break
			}
			why = cmp.Or(why, judge(b).why)
			if about[b.ID] == "" && !isDaily(b) && !s.Sessions.Finite(agent.ID) { // a run just ends
				about[b.ID] = agent.ID
			}
		}
		if why != agent.Capped {
			s.Sessions.SetCapped(agent.ID, why)
		}
	}
	s.mu.Lock()
	wanted := slices.DeleteFunc(slices.Collect(maps.Values(s.wanted)), isDaily)
	s.mu.Unlock()
	for _, b := range s.withDaily(wanted) {
		judge(b)
		about[b.ID] += ""
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	for id, withdraw := range s.asking {
		if _, affects := about[id]; !affects || !verdicts[id].raisable {
			withdraw()
		}
	}
	maps.DeleteFunc(s.wanted, func(id string, _ api.Budget) bool { return verdicts[id].why == "" })
	for _, id := range slices.Sorted(maps.Keys(verdicts)) {
		v, st := verdicts[id], s.Standings[id]
		if v.why != "" {
			over = append(over, id)
		}
		if session, affects := about[id]; affects && v.raisable && !st.Declined && s.asking[id] == nil {
			ctx, withdraw := context.WithCancel(s.ctx)
			s.asking[id] = withdraw
			s.Problems.Go("asking about a cap", func() { s.ask(ctx, v, session, st.Answers) })
		}
	}
	return over
}

const decline = "Leave it"

// choices returns the ways to raise a cap: to one and a half times, and to twice, what has been used.
func (v verdict) choices() (labels []string, caps []api.Cap) {
	for _, factor := range []float64{1.5, 2} {
		var c api.Cap
		if v.MaxCost > 0 && v.spent.CostUSD >= v.MaxCost {
			c.MaxCost = math.Ceil(v.spent.CostUSD*factor*100) / 100
		} else {
			c.MaxTokens = int64(math.Ceil(float64(v.spent.Tokens()) * factor))
		}
		if !slices.Contains(caps, c) {
			labels, caps = append(labels, "Raise it to "+c.CapWords()), append(caps, c)
		}
	}
	return labels, caps
}

// parse reads an answer. One that is not understood raises nothing, and so is asked again.
func (v verdict) parse(answer string) api.Cap {
	labels, caps := v.choices()
	if i := slices.Index(labels, answer); i >= 0 {
		return caps[i]
	}
	if label, ok := strings.CutPrefix(answer, "Raise it to "); ok { // as the last daemon worded it
		answer = label
	}
	amount, err := api.ParseAmount(strings.TrimSuffix(answer, "tokens"))
	switch {
	case err != nil:
		return api.Cap{}
	case caps[0].MaxCost > 0:
		return api.Cap{MaxCost: amount}
	}
	return api.Cap{MaxTokens: int64(amount)}
}

func (s *Service) ask(ctx context.Context, v verdict, about string, round int) {
	q := harness.Question{
		Header: "Budget", Text: strings.ToUpper(v.why[:1]) + v.why[1:] + ". Raise it? You can also write a new cap.",
	}
	labels, _ := v.choices()
	for _, label := range labels {
		q.Options = append(q.Options, harness.Option{Label: label, Description: "interrupted work goes on"})
	}
	q.Options = append(q.Options, harness.Option{Label: decline, Description: "nothing more starts under this cap"})
	answer, err := s.Ask(ctx, about, fmt.Sprint("cap ", v.ID, " ", round), q)
	raised := v.parse(answer)
	s.mu.Lock()
	s.asking[v.ID]()
	delete(s.asking, v.ID)
	if st := s.Standings[v.ID]; err == nil {
		st.Raised = api.Cap{MaxCost: max(st.Raised.MaxCost, raised.MaxCost), MaxTokens: max(st.Raised.MaxTokens, raised.MaxTokens)}
		st.Answers, st.Declined = st.Answers+1, answer == decline || answer == ""
		s.Standings[v.ID] = st
		s.writer.Changed()
	}
	s.mu.Unlock()
	if api.CodeOf(err) == api.TooLarge {
		return // the queue is full; the next change asks again
	}
	_ = s.writer.Flush() // on a full disk it is in force all the same, and a problem is listed
	s.wake.Raise()
	s.Freed()
	if raised != (api.Cap{}) {
		s.resume(v.Budget)
	}
}

// resume prompts the agents that a cap interrupted. A parent decides for its children, and the task queue for its own.
func (s *Service) resume(raised api.Budget) {
	var interrupted []string
	for _, agent := range s.Sessions.List(false) { // a parent comes before its children
		under := isDaily(raised) || slices.ContainsFunc(agent.Budgets, func(b api.Budget) bool { return b.ID == raised.ID })
		if !under || agent.Cause != harness.CauseBudget || agent.State.Ended() {
			continue
		}
		interrupted = append(interrupted, agent.ID)
		if slices.Contains(interrupted, agent.Parent) || agent.Task != "" || agent.Queued > 0 || s.Admit(false, agent.Budgets) != nil {
			continue
		}
		_, err := s.Sessions.Send(s.ctx, access.Caller{}, api.SendRequest{
			Target: api.Target{Session: agent.ID}, Text: prompts.GoOn(harness.CauseBudget), Queue: true, AgentOnly: true,
		})
		s.Problems.Report(s.ctx, "session "+agent.ID+" was not told to go on", err)
	}
}
