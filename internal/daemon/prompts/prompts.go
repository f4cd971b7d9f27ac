// Package prompts gives an agent a prompt that construct has written: review comments, a failed check or a conflict.
package prompts

import (
	"context"
	"regexp"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"construct/harness"
	"construct/internal/api"
	"construct/internal/daemon/access"
	"construct/internal/daemon/launch"
	"construct/internal/daemon/session"
	"construct/term"
)

// Sessions is what Send needs of the session service.
type Sessions interface {
	Send(context.Context, access.Caller, api.SendRequest) (api.Sent, error)
	Restart(context.Context, access.Caller, api.RestartRequest) (api.Session, error)
}

// Possible says why a session cannot be handed anything, if it cannot.
func Possible(s api.Session) error {
	if !session.RunsAgent(s) {
		return api.Errorf(api.Failure, "session %s runs no agent to hand this to", s.ID)
	}
	return nil
}

// Send submits a prompt through the guarded send. An agent that has ended is resumed first.
func Send(
	ctx context.Context, all Sessions, by access.Caller, to api.Session, text string, env []string,
) (api.Sent, error) {
	if err := Possible(to); err != nil {
		return api.Sent{}, err
	}
	target := api.Target{Session: to.ID}
	// A headless conversation resumes by itself, and a plain program would only run its first prompt again.
	if to.State.Ended() && to.Mode == harness.Interactive && launch.Adapter(to.Harness).Kind == harness.KindAgent {
		if _, err := all.Restart(ctx, by, api.RestartRequest{Target: target, Inherit: env}); err != nil {
			return api.Sent{}, err
		}
	}
	return all.Send(ctx, by, api.SendRequest{Target: target, Text: term.VisibleLines(text), AgentOnly: true, Inherit: env})
}

// Fenced returns text as a Markdown block that nothing in the text can close.
func Fenced(text string) string {
	fence := "```"
	for _, run := range regexp.MustCompile("`{3,}").FindAllString(text, -1) {
		fence = strings.Repeat("`", max(len(fence), len(run)+1))
	}
	return fence + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}

// Output returns the end of a command's output, without colours, as a block for a prompt.
func Output(text string) string {
	const most = 16 << 10
	text = strings.ReplaceAll(ansi.Strip(text), "\r\n", "\n")
	if len(text) > most {
		text = "[…]" + strings.ToValidUTF8(text[len(text)-most:], "")
	}
	return Fenced(text)
}

// GoOn returns the prompt that has an agent go on with a turn that was cut short.
func GoOn(cause harness.Cause) string {
	why := map[harness.Cause]string{
		harness.CauseQuota:   "its account was out of quota",
		harness.CauseBudget:  "it reached a spending cap, which has now been raised",
		harness.CauseNetwork: "the provider could not be reached",
		harness.CauseStopped: "construct or the machine was stopped",
	}
	return "Your last turn was cut short because " + why[cause] + ". Look at how far you got, and go on with that work."
}
