package review

import (
	"context"
	"slices"
	"strings"
	"time"

	"construct/internal/api"
	"construct/internal/client"
	"construct/term"
	"construct/ui/dialog"
	"construct/ui/state"
	"construct/ui/text"
)

// checkPoll is how often the output of a check is fetched while it is on show.
const checkPoll = 300 * time.Millisecond

func checkStyle(t text.Theme, status api.CheckStatus) term.Style {
	return map[api.CheckStatus]term.Style{api.CheckPassed: t.Success, api.CheckFailed: t.Failure}[status]
}

// openCheck shows the check's output, and runs it first if there is no result for the files as they are.
func (v *view) openCheck() {
	st, t, target := v.st, v.st.Theme, v.target()
	failedMerged := v.current().Landing.CameBack()
	viewer := dialog.View(st, "Check of "+st.Fleet.Title(v.session),
		func(ctx context.Context, width int, show func(dialog.Document)) error {
			var shown api.CheckResult
			var merged api.LandResult
			if failedMerged {
				merged, _ = client.CallRetrying(ctx, st.Client, api.AwaitLanding, target) // without it, the own check shows alone
			}
			for first := true; ; first = false {
				result, err := client.CallRetrying(ctx, st.Client, api.GetCheck, target)
				if err != nil && api.CodeOf(err) != api.NotFound { // the first run may be about to start
					return err
				}
				if first || result != shown {
					shown = result
					doc := checkDocument(result, t, width)
					if merged.Status == api.LandingFailed {
						doc.Rows = slices.Concat(doc.Rows, []term.Row{{}},
							text.Paragraph("Merged with "+merged.Target+", it failed:", text.Bold(t.Failure), width),
							text.Verbatim(strings.TrimRight(merged.Output, "\n"), text.Plain, width))
					}
					show(doc)
				}
				select {
				case <-ctx.Done():
					return nil
				case <-time.After(checkPoll):
				}
			}
		})
	run := func() {
		request := api.CheckRequest{Target: target, Inherit: state.Environment(v.current().Host)}
		state.Call(st, api.RunCheck, request, nil)
	}
	viewer.Follow, viewer.Close, viewer.Under = true, v.reopen, v
	viewer.Keys = []dialog.Key{
		{Name: "h", Label: "hand the failure to the agent", Press: func() { hand(st, api.HandCheck, v.current(), v.reopen) }},
		{Name: "r", Label: "run again", Press: run},
	}
	if status := v.current().Check.Status; status == "" || status == api.CheckStale {
		run()
	}
}

func checkDocument(result api.CheckResult, t text.Theme, width int) (doc dialog.Document) {
	if result.Status == "" {
		return dialog.Message("No check has run yet.", width)
	}
	doc.Rows = text.Verbatim("$ "+result.Command, text.Strong, width)
	if output := strings.TrimRight(result.Output, "\n"); output != "" {
		doc.Rows = append(doc.Rows, text.Verbatim(output, text.Plain, width)...)
	}
	outcome := text.Dotted(text.New(string(result.Status), text.Bold(checkStyle(t, result.Status))), text.Facts(result.Error))
	doc.Rows = append(doc.Rows, term.Row{}, term.Row{Spans: outcome})
	return doc
}
