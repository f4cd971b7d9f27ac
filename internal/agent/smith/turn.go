package smith

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"construct/harness"
	"construct/internal/agent/smith/llm"
	"construct/internal/agent/tools"
	"construct/internal/api"
)

// Turn implements harness.Driver.
func (a *agent) Turn(ctx context.Context, prompt string) error {
	prompt = a.host.keys.Replace(prompt)
	defer a.reportContext()
	if handled, err := a.command(ctx, prompt); handled {
		return redact(a.host.keys, err)
	}
	return redact(a.host.keys, a.work(ctx, prompt))
}

func (a *agent) work(ctx context.Context, prompt string) error {
	if strings.TrimSpace(prompt) == "" {
		return errors.New("the prompt is empty")
	}
	if nudge := a.nudge(ctx, api.AtPrompt); nudge != "" && nudge != prompt { // a wake is one already
		prompt += "\n\n" + nudge
	}
	if err := a.remember(llm.Message{Role: harness.User, Text: prompt}); err != nil {
		return err
	}
	held := false
	for range a.settings.steps {
		reply, err := a.answer(ctx, prompt)
		if unsaved := a.record(reply); unsaved != nil || err != nil {
			return cmp.Or(unsaved, err)
		}
		switch {
		case reply.Stop == llm.Refused:
			return errors.New("the model declined to go on; rephrase the request, or /clear")
		case len(reply.Calls) > 0:
			if err := a.runCalls(ctx, reply.Calls, reply.Stop == llm.TooLong); err != nil {
				return err
			}
			if nudge := a.nudge(ctx, api.AtStep); nudge != "" { // some providers take no user's message after a result
				reply.Calls[len(reply.Calls)-1].Result.Text += "\n\n" + nudge
			}
		case reply.Stop == llm.TooLong:
			return errors.New(`the answer ran into the model's limit on output; send "continue" for the rest`)
		case held:
			return nil
		default:
			prompt, held = a.nudge(ctx, api.AtStop), true
			if prompt == "" {
				return nil
			}
			a.host.Emit(harness.Event{Type: harness.TurnHeld})
			if err := a.remember(llm.Message{Role: harness.User, Text: prompt}); err != nil {
				return err
			}
		}
	}
	return fmt.Errorf(`stopped after %d steps; send "continue" to go on, or raise CONSTRUCT_SMITH_MAX_STEPS`,
		a.settings.steps)
}

// nudge returns the line that says messages wait in the rooms, if one is due and the model can fetch them.
func (a *agent) nudge(ctx context.Context, at api.Moment) string {
	if !slices.ContainsFunc(a.tools, named(tools.ReceiveTool)) {
		return ""
	}
	line := a.kit.Nudge(ctx, at)
	if line != "" {
		a.host.Emit(harness.Event{Type: harness.Reasoning, Text: line}) // an aside, and no part of the turn's answer
	}
	return line
}

// answer asks the model for its next message, compacting first if the window is nearly full, or proves to be.
func (a *agent) answer(ctx context.Context, prompt string) (llm.Reply, error) {
	if a.crowded(prompt) {
		if err := a.compact(ctx, "", prompt); err != nil {
			return llm.Reply{}, err
		}
	}
	reply, err := a.model.Complete(ctx, a.request())
	if !llm.Overflowed(err) || len(a.conversation.Messages) == 1 {
		return reply, err
	}
	// Whatever the table says, the window is smaller than this.
	a.model.Model.Window = min(a.model.Model.Window, max(a.used(), smallestWindow))
	if err := a.compact(ctx, "", prompt); err != nil {
		return llm.Reply{}, err
	}
	return a.model.Complete(ctx, a.request())
}

func (a *agent) request() llm.Request {
	r := llm.Request{
		Messages: a.conversation.Messages, CacheKey: a.conversation.id,
		Delta: a.host.Delta, Retrying: a.retrying, Countdown: a.countdown,
	}
	for _, s := range a.system {
		r.System += s.text + "\n\n"
	}
	for _, t := range a.tools {
		r.Tools = append(r.Tools, t.Tool)
	}
	return r
}

func (a *agent) retrying(cause error, wait time.Duration) {
	a.warn(fmt.Errorf("%w; trying again in %s", cause, wait.Round(100*time.Millisecond)))
}

func (a *agent) countdown(cause error, left time.Duration) {
	when := "now"
	if left > 0 {
		when = "in " + max(left.Round(time.Second), time.Second).String()
	}
	a.host.Emit(harness.Waiting(fmt.Sprintf("retrying %s: %v", when, cause)))
}

// record shows and stores an answer, or as much of one as had come before an interrupt.
func (a *agent) record(reply llm.Reply) error {
	if reply.Reasoning != "" {
		a.host.Emit(harness.Event{Type: harness.Reasoning, Text: reply.Reasoning})
	}
	reply.Text = a.host.keys.Replace(reply.Text)
	spoke := strings.TrimSpace(reply.Text) != ""
	if spoke {
		a.say(reply.Text)
	}
	a.spend(reply.Spent)
	if reply.Stop == llm.Refused || (!spoke && len(reply.Calls) == 0) {
		return nil // neither may be sent back
	}
	c := a.conversation
	c.Messages = append(c.Messages, reply.Message)
	if u := reply.Usage; u.Input+u.Cached > 0 {
		c.Tokens, c.Estimate = u.Input+u.Cached+u.Output, total(a.estimate())
	}
	a.reportContext()
	if err := c.save(); err != nil {
		c.Messages = c.Messages[:len(c.Messages)-1] // its calls will not run, and must not go back unanswered
		return err
	}
	return nil
}

func (a *agent) remember(m llm.Message) error {
	a.conversation.Messages = append(a.conversation.Messages, m)
	return a.conversation.save()
}

func (a *agent) say(text string) { a.host.Emit(harness.Said(harness.Assistant, text)) }

func (a *agent) spend(u harness.Usage) {
	if u != (harness.Usage{}) {
		a.host.Emit(harness.Event{Type: harness.UsageReported, Usage: &u})
	}
}
