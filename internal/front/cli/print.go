package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	tty "golang.org/x/term"

	"construct/term"
)

// notef tells the user something that is not the command's result.
func notef(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "construct:", term.Visible(fmt.Sprintf(format, args...)))
}

func isTerminal(f *os.File) bool { return tty.IsTerminal(int(f.Fd())) }

// byReader chooses between what a person reads at a terminal and what a script reads, which must not change.
func byReader[T any](person, script T) T {
	if isTerminal(os.Stdout) {
		return person
	}
	return script
}

func jsonFlag(cmd *cobra.Command, on *bool) *cobra.Command {
	cmd.Flags().BoolVar(on, "json", false, "print JSON")
	return cmd
}

// printJSON prints a value, indented.
func (a *app) printJSON(v any) error { return a.encode(v, "  ") }

// printLine prints a value as one line of JSON.
func (a *app) printLine(v any) error { return a.encode(v, "") }

func (a *app) encode(v any, indent string) error {
	e := json.NewEncoder(a.out)
	e.SetIndent("", indent)
	e.SetEscapeHTML(false)
	return e.Encode(v)
}

// printText prints an agent's text, ending in a newline. On a terminal its control characters are made visible.
func (a *app) printText(text string) error {
	if isTerminal(os.Stdout) {
		text = term.VisibleLines(text)
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	_, err := io.WriteString(a.out, text)
	return err
}

// printTable prints rows in columns, with every cell made safe for a terminal.
func (a *app) printTable(rows [][]string) error {
	widths := map[int]int{}
	for _, row := range rows {
		for i := range row {
			row[i] = term.Visible(row[i])
			widths[i] = max(widths[i], term.Width(row[i]))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(cell)
			if i < len(row)-1 {
				line.WriteString(strings.Repeat(" ", widths[i]-term.Width(cell)+2))
			}
		}
		text.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	_, err := io.WriteString(a.out, text.String())
	return err
}

// printList prints items as one JSON array or as a table. For an empty table it says none instead.
func printList[T any](a *app, asJSON bool, items []T, none string, header []string, row func(T) []string) error {
	if asJSON {
		return a.printJSON(append([]T{}, items...))
	}
	if len(items) == 0 {
		notef("%s", none)
		return nil
	}
	rows := [][]string{header}
	for _, item := range items {
		rows = append(rows, row(item))
	}
	return a.printTable(rows)
}

// age says roughly how long ago something was.
func age(t time.Time) string {
	switch d := time.Since(t); {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(0, int(d.Seconds())))
	case d < time.Hour:
		return fmt.Sprintf("%dm", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", int(d.Hours()))
	default:
		return fmt.Sprintf("%dd", int(d.Hours()/24))
	}
}
