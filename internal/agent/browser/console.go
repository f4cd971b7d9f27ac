package browser

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
)

const (
	maxErrors    = 20
	maxErrorText = 500 // bytes
)

// console keeps the latest errors that pages have logged or thrown, and their loads that failed.
type console struct {
	mu     sync.Mutex
	errors []string
	unseen int // how many of the last have not been reported
}

func (c *console) note(event any) {
	var text string
	switch e := event.(type) {
	case *runtime.EventConsoleAPICalled:
		if e.Type == "error" || e.Type == "assert" {
			var words []string
			for _, arg := range e.Args {
				words = append(words, describe(arg))
			}
			text = strings.Join(words, " ")
		}
	case *runtime.EventExceptionThrown:
		text = e.ExceptionDetails.Text + " " + describe(e.ExceptionDetails.Exception)
	case *log.EventEntryAdded:
		if e.Entry.Level == log.EntryLevelError && !strings.HasSuffix(e.Entry.URL, "/favicon.ico") {
			text = e.Entry.Text + " " + e.Entry.URL
		}
	}
	if text = strings.TrimSpace(text); text == "" {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.errors = append(c.errors[max(0, len(c.errors)-maxErrors+1):], strings.ToValidUTF8(text[:min(len(text), maxErrorText)], ""))
	c.unseen = min(c.unseen+1, maxErrors)
}

// describe words a value as a browser's console would.
func describe(value *runtime.RemoteObject) (text string) {
	switch {
	case value == nil:
		return ""
	case json.Unmarshal(value.Value, &text) == nil && text != "":
		return text
	case value.Subtype == "" && value.Preview != nil:
		var fields []string
		for _, p := range value.Preview.Properties {
			fields = append(fields, p.Name+": "+p.Value)
		}
		return "{" + strings.Join(fields, ", ") + "}"
	}
	return cmp.Or(value.Description, string(value.Value), string(value.Type))
}

func (c *console) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.errors, c.unseen = nil, 0
}

// take returns the errors: all, or those that it has not returned before.
func (c *console) take(all bool) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	from := len(c.errors) - c.unseen
	if all {
		from = 0
	}
	c.unseen = 0
	return slices.Clone(c.errors[from:])
}

// NewErrors returns the console's errors that no result has reported yet.
func (b *Browser) NewErrors() []string { return b.console.take(false) }
