package tools

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/client"
)

const (
	// defaultWait ends before Gemini CLI gives a tool up, at ten minutes.
	defaultWait = api.Duration(9 * time.Minute)
	answerBytes = 30_000
	lastLines   = 30
	// tidyTime bounds what is still asked of the daemon once a call has been cancelled.
	tidyTime = 5 * time.Second
)

func turnTools() []Tool {
	return []Tool{
		define("agentd_send_input", Changes,
			"Submit a prompt to an agent, or a line to a shell; Enter is added. A busy agent takes it after its turn. "+
				"It is refused while the session needs a person, unless queued. Follow with agentd_wait.",
			(*Kit).sendInput),
		define("agentd_send_keys", Changes,
			"Press keys in a session's terminal, for programs that are not driven by lines. "+
				"It cannot answer an approval.",
			(*Kit).sendKeys),
		define("agentd_interrupt_session", Destroys,
			"End a session's current turn or command, as Esc or Ctrl+C would. The session lives on.",
			(*Kit).interrupt),
		define("agentd_wait", Reads,
			"Wait until a session has finished its work or needs a person, and return its state and its latest "+
				"answer or last lines. With session_ids it waits for all of them, or with any for the first. "+
				"Use this instead of polling.",
			(*Kit).wait),
		define("agentd_run", Changes,
			"Give one task to another agent and wait for its one answer, as for a review or a second opinion. It "+
				"inherits your scope and knows nothing of your conversation. Set read_only unless it must change "+
				"files.",
			(*Kit).run),
	}
}

type sendInput struct {
	named
	Text  string `json:"text" jsonschema:"The prompt or the line."`
	Queue bool   `json:"queue,omitempty" jsonschema:"If the session needs a person, hold the text until that is over."`
}

func (k *Kit) sendInput(ctx context.Context, in sendInput) (Result, error) {
	s, err := k.another(ctx, in.named, "to prompt yourself later, use agentd_loop_create")
	if err != nil {
		return Result{}, err
	}
	req := api.SendRequest{Target: api.Target{Session: s.ID}, Text: in.Text, Queue: in.Queue}
	return asJSON(call(ctx, k, api.Send, req))
}

type keysInput struct {
	named
	Keys []string `json:"keys" jsonschema:"Key names as in tmux (Enter, Escape, Up, C-c); any other word is typed as it is."`
}

func (k *Kit) sendKeys(ctx context.Context, in keysInput) (Result, error) {
	s, err := k.another(ctx, in.named, "you cannot type in your own terminal")
	switch {
	case err != nil:
		return Result{}, err
	case s.State == harness.Blocked: // the daemon takes a tool server outside the fleet for a person
		return Result{}, api.Errorf(api.NeedsPerson, "%s waits for an approval or an answer", s.ID)
	}
	_, err = call(ctx, k, api.SendKeys, api.KeysRequest{Target: api.Target{Session: s.ID}, Keys: in.Keys})
	return Textf("Typed. agentd_get_output shows the effect."), err
}

func (k *Kit) interrupt(ctx context.Context, in named) (Result, error) {
	s, err := k.another(ctx, in, "to end your turn, just answer")
	if err == nil {
		_, err = call(ctx, k, api.Interrupt, api.Target{Session: s.ID})
	}
	return Textf("Interrupted %s.", s.ID), err
}

type timeoutInput struct {
	Timeout api.Duration `json:"timeout,omitempty" jsonschema:"How long to wait, like 90s or 20m. Default: 9m. The session goes on afterwards."`
}

func (p timeoutInput) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, time.Duration(cmp.Or(p.Timeout, defaultWait)))
}

type waitInput struct {
	Session  string          `json:"session_id,omitempty" jsonschema:"The session's id, a unique prefix of it, or its title."`
	Sessions []string        `json:"session_ids,omitempty" jsonschema:"Several sessions, in place of session_id."`
	Any      bool            `json:"any,omitempty" jsonschema:"Return when the first of them is as asked."`
	All      bool            `json:"all,omitempty" jsonschema:"Return when each of them has been. This is the default."`
	For      []harness.State `json:"for,omitempty" jsonschema:"The states to wait for. Default: blocked, idle, done or errored."`
	Text     string          `json:"text,omitempty" jsonschema:"Wait for output that matches this regular expression."`
	timeoutInput
}

// outcome is how things stand with a session that was waited for.
type outcome struct {
	brief
	Turn      int            `json:"turn,omitempty"`
	Status    harness.Status `json:"status,omitempty"`
	Answer    string         `json:"answer,omitempty"`
	Error     string         `json:"error,omitempty"`
	LastLines string         `json:"last_lines,omitempty"` // of a program that has no turns
	TimedOut  bool           `json:"timed_out,omitempty"`
	Next      string         `json:"next,omitempty"`
}

const ownWait = "it stays busy for as long as you wait"

func (k *Kit) wait(ctx context.Context, in waitInput) (Result, error) {
	switch {
	case in.Any && in.All:
		return Result{}, errors.New("set any or all, not both")
	case len(in.Sessions) > 0:
		return k.waitSeveral(ctx, in)
	case in.Session == "":
		return Result{}, errors.New("session_id is missing; give it, or session_ids")
	}
	s, err := k.another(ctx, named{in.Session}, ownWait)
	if err != nil {
		return Result{}, err
	}
	target := api.Target{Session: s.ID}
	limited, cancel := in.limit(ctx)
	defer cancel()
	_, err = callRetrying(limited, k, api.Wait, api.WaitRequest{Target: target, For: in.For, Text: in.Text})
	if err != nil && limited.Err() == nil {
		return Result{}, err
	}
	return asJSON(k.outcome(ctx, target, err != nil))
}

// outcomes is how things stand with several sessions that were waited for.
type outcomes struct {
	Sessions []outcome `json:"sessions"`          // those that are as asked
	Waiting  []brief   `json:"waiting,omitempty"` // the others
	TimedOut bool      `json:"timed_out,omitempty"`
	Error    string    `json:"error,omitempty"`
}

func (k *Kit) waitSeveral(ctx context.Context, in waitInput) (Result, error) {
	if in.Session != "" {
		in.Sessions = append([]string{in.Session}, in.Sessions...)
	}
	var ids []string
	for _, ref := range in.Sessions {
		s, err := k.another(ctx, named{ref}, ownWait)
		if err != nil {
			return Result{}, err
		}
		if !slices.Contains(ids, s.ID) {
			ids = append(ids, s.ID)
		}
	}
	c, err := k.connect(ctx)
	if err != nil {
		return Result{}, err
	}
	limited, cancel := in.limit(ctx)
	defer cancel()
	ready, err := client.WaitSeveral(limited, c, ids, api.WaitRequest{For: in.For, Text: in.Text}, in.Any)
	out := outcomes{Sessions: []outcome{}, TimedOut: err != nil && limited.Err() != nil}
	if err != nil && !out.TimedOut {
		if len(ready) == 0 {
			return Result{}, err
		}
		out.Error = err.Error()
	}
	for _, id := range ids {
		one, err := k.outcome(ctx, api.Target{Session: id}, false)
		switch {
		case err != nil:
			return Result{}, err
		case slices.ContainsFunc(ready, func(s api.Session) bool { return s.ID == id }):
			share := answerBytes / len(ready)
			one.Answer, one.LastLines = Clip(one.Answer, share), Clip(one.LastLines, share)
			out.Sessions = append(out.Sessions, one)
		default:
			out.Waiting = append(out.Waiting, one.brief)
		}
	}
	return asJSON(out, nil)
}

func (k *Kit) outcome(ctx context.Context, target api.Target, timedOut bool) (outcome, error) {
	s, err := callRetrying(ctx, k, api.GetSession, target)
	if err != nil {
		return outcome{}, err
	}
	out := outcome{brief: briefOf(s), TimedOut: timedOut}
	switch {
	case s.State == harness.Blocked:
		out.Next = "It needs a person. " + personAdvice + "."
	case timedOut:
		out.Next = "The time is up, and the session goes on. Call agentd_wait again, or look with agentd_get_output."
	}
	if s.Turn == 0 {
		printed, err := callRetrying(ctx, k, api.Output, api.OutputRequest{Target: target, Lines: lastLines})
		out.LastLines = Clip(printed.Text, answerBytes)
		return out, err
	}
	result, err := callRetrying(ctx, k, api.GetResult, api.ResultRequest{Target: target, NoWait: true})
	out.Turn, out.Status = result.Turn, result.Status
	out.Answer, out.Error = Clip(result.Text, answerBytes), Clip(result.Error, eventBytes)
	return out, err
}

type runInput struct {
	childInput
	Prompt string `json:"prompt" jsonschema:"The task, complete in itself."`
	timeoutInput
}

func (k *Kit) run(ctx context.Context, in runInput) (Result, error) {
	request, err := k.childRequest(ctx, in.childInput)
	if err != nil {
		return Result{}, err
	}
	request.Prompt = in.Prompt
	run := api.RunRequest{CreateRequest: request, Key: rand.Text(), Detach: true}
	started, err := callRetrying(ctx, k, api.Run, run)
	if err != nil {
		return Result{}, err
	}
	target := api.Target{Session: started.RunID}
	limited, cancel := in.limit(ctx)
	defer cancel()
	result, err := callRetrying(limited, k, api.GetResult, api.ResultRequest{Target: target, Turn: started.Turn})
	switch {
	case ctx.Err() != nil: // nobody wants the answer any more
		tidy, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTime)
		defer cancel()
		_, err := call(tidy, k, api.StopSession, api.StopRequest{Target: target})
		return Result{}, cmp.Or(err, ctx.Err())
	case err != nil && limited.Err() != nil:
		return asJSON(k.outcome(ctx, target, true))
	case err == nil && result.Status != harness.Completed:
		err = fmt.Errorf("the run %s %s: %s", started.RunID, result.Status,
			cmp.Or(result.Error, "agentd_get_transcript shows how far it came"))
	}
	result.TextTruncated = result.TextTruncated || len(result.Text) > answerBytes
	result.Text = Clip(result.Text, answerBytes)
	return asJSON(result, err)
}
