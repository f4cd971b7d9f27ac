package cli

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"construct/internal/api"
	"construct/term"
)

func (r *roomCLI) messageCommands() []*cobra.Command {
	recv := r.command("recv", "Print the unread messages, which are then read", 0, 0,
		func(ctx context.Context, _ []string) error {
			inbox, err := callRetrying(ctx, r.app, api.ReceiveMessage,
				api.ReceiveRequest{RoomRequest: r.request(), Key: rand.Text()})
			if inbox.Unread > 0 {
				defer notef("%d more are waiting; run it again", inbox.Unread)
			}
			return r.printMessages(inbox.Messages, "no message is waiting", err)
		})
	unread := r.command("unread", "Print how many messages are waiting", 0, 0, func(ctx context.Context, _ []string) error {
		inbox, err := callRetrying(ctx, r.app, api.CountUnread, r.request())
		return r.printOutcome(r.asJSON, inbox, fmt.Sprint(inbox.Unread), err)
	})
	var past api.HistoryRequest
	history := r.command("history", "Print the latest messages, without marking any as read", 0, 0,
		func(ctx context.Context, _ []string) error {
			past.RoomRequest = r.request()
			messages, err := callRetrying(ctx, r.app, api.RoomHistory, past)
			return r.printMessages(messages, "nothing has been said", err)
		})
	history.Flags().IntVar(&past.Limit, "limit", 20, "at most `N`")
	history.Flags().Int64Var(&past.Before, "before", 0, "only those before this `id`")
	return []*cobra.Command{r.sendCommand(), recv, unread, history}
}

func (r *roomCLI) sendCommand() *cobra.Command {
	var req api.PostRequest
	cmd := r.command("send [TO] TEXT|-", "Send a message to *, a member, tag:T or file:GLOB", 1, 2,
		func(ctx context.Context, args []string) (err error) {
			if len(args) == 2 {
				if req.To != "" {
					return api.Errorf(api.Invalid, "both --to and %q name a recipient; put the text in quotes", args[0])
				}
				req.To = args[0]
			}
			if req.Body, err = readArg(args[len(args)-1], api.MaxRoomMessage); err != nil {
				return err
			}
			req.RoomRequest, req.Key = r.request(), rand.Text()
			posted, err := callRetrying(ctx, r.app, api.PostMessage, req)
			words := fmt.Sprintf("message %d sent to %d recipient%s in %s", posted.ID, posted.Recipients,
				when(posted.Recipients != 1, "s"), posted.Room)
			return r.printOutcome(r.asJSON, posted, words+when(posted.Away, "; it is away, and gets it on coming back"), err)
		})
	cmd.Flags().StringVar(&req.To, "to", "", "the `recipient`; by default the sender of --reply-to, else everyone")
	cmd.Flags().StringVar(&req.Subject, "subject", "", "a `line` that sums it up")
	cmd.Flags().Int64Var(&req.ReplyTo, "reply-to", 0, "the `id` of the message that this answers")
	return cmd
}

func (r *roomCLI) printMessages(messages []api.RoomMessage, none string, err error) error {
	var text []string
	for _, m := range messages {
		heading := fmt.Sprintf("#%d %s %s → %s in %s", m.ID, m.Time.Local().Format(time.DateTime), m.FromLabel, m.ToLabel,
			m.Room) +
			when(m.ReplyTo != 0, fmt.Sprint(", re #", m.ReplyTo)) + when(m.Subject != "", ": "+m.Subject)
		// The body is indented so that it cannot pass for another's heading.
		text = append(text, term.Visible(heading)+"\n  "+strings.ReplaceAll(strings.TrimRight(m.Body, "\n"), "\n", "\n  "))
	}
	if err == nil && !r.asJSON && len(messages) == 0 {
		notef("%s", none)
	}
	return r.printOutcome(r.asJSON, messages, strings.Join(text, "\n"), err)
}

func messageRow(m api.RoomMessage) []string {
	text := strings.Join(strings.Fields(when(m.Subject != "", m.Subject+": ")+m.Body), " ")
	return []string{fmt.Sprint(m.ID), age(m.Time), m.FromLabel, m.ToLabel, term.Truncate(term.Visible(text), 60)}
}
