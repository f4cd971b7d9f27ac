package model

import (
	"net/http"
	"regexp"
	"strings"
)

var asksForTitle = regexp.MustCompile(`(?i)title generator|generat\w+ (\w+[ ,-]+){0,6}title`)

// sideReply answers a request that a CLI makes for itself rather than for the user's turn.
func sideReply(r Request) (Reply, bool) {
	format := parseSchema(r.format)
	_, titled := format.Properties["title"]
	switch {
	case titled:
		return Say(encode(format.fill(object{"title": Title}))), true
	case r.Wire == Gemini && r.format != nil: // routing, and checks for loops
		return Say(encode(format.fill(object{}))), true
	case len(r.Tools) == 1 && strings.Contains(r.Tools[0].Name, "title"):
		return Use(r.Tools[0].Name, parseSchema(r.Tools[0].Schema).fill(object{})), true
	case len(r.Tools) == 0 && asksForTitle.MatchString(r.System), r.afterthought():
		return Say(Title), true
	}
	return Reply{}, false
}

// afterthought reports whether nothing but a reminder follows an answer, as when grok asks for a summary of it.
// What a Stop hook said comes in the same form from Claude, and goes on with the turn.
func (r Request) afterthought() bool {
	n := len(r.Messages)
	return n >= 2 && r.Messages[n-2].Role == roleAssistant && r.Messages[n-1].Role == roleUser &&
		strings.TrimSpace(reminder.ReplaceAllString(r.Messages[n-1].Text, "")) == "" &&
		!strings.Contains(r.Messages[n-1].Text, "Stop hook")
}

// serveOther answers what is not a call to the model. A token is four bytes of the request.
func serveOther(w http.ResponseWriter, r Request) {
	switch {
	case strings.HasSuffix(r.Path, "/count_tokens"), strings.HasSuffix(r.Path, "/input_tokens"):
		writeJSON(w, http.StatusOK, object{"input_tokens": len(r.Body) / 4})
	case strings.HasSuffix(r.Path, ":countTokens"):
		writeJSON(w, http.StatusOK, object{"totalTokens": len(r.Body) / 4})
	case strings.HasSuffix(r.Path, "/models"):
		writeJSON(w, http.StatusOK, object{
			"object": "list", "has_more": false,
			"data": []object{{"id": Name, "object": "model", "type": "model", "display_name": Name}},
		})
	default:
		fail(w, Fail(http.StatusNotFound, "the scripted model does not serve "+r.Path))
	}
}
