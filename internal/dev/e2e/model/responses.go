package model

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
)

// responses is OpenAI's Responses API.
type responses struct{}

type responsesTool struct {
	Type, Name string
	Parameters json.RawMessage
	Tools      []responsesTool // of a namespace
}

type responsesItem struct {
	Type, Role, Name string
	Arguments        json.RawMessage
	Content, Output  content
	Tools            []responsesTool
}

func (c responses) parse(r *Request) error {
	var in struct {
		Model, Instructions string
		Stream              bool
		Input               json.RawMessage
		Tools               []responsesTool
		Text                struct {
			Format struct{ Schema json.RawMessage }
		}
	}
	if err := json.Unmarshal(r.Body, &in); err != nil {
		return err
	}
	r.Model, r.Stream, r.System, r.format = in.Model, in.Stream, in.Instructions, in.Text.Format.Schema
	c.offer(r, "", in.Tools)
	var prompt string
	if json.Unmarshal(in.Input, &prompt) == nil {
		r.add(roleUser, prompt)
		return nil
	}
	var items []responsesItem
	if err := json.Unmarshal(in.Input, &items); err != nil {
		return err
	}
	for _, item := range items {
		c.offer(r, "", item.Tools)
		switch {
		case strings.HasSuffix(item.Type, "_output"):
			r.add(roleResult, item.Output.String())
		case strings.HasSuffix(item.Type, "_call"):
			r.add(roleCall, item.Name+" "+string(item.Arguments))
		case item.Role != "":
			r.addParts(item.Role, item.Content)
		}
	}
	return nil
}

func (c responses) offer(r *Request, namespace string, tools []responsesTool) {
	for _, t := range tools {
		if t.Type == "namespace" {
			c.offer(r, t.Name, t.Tools)
		} else if t.Name != "" {
			r.Tools = append(r.Tools, Tool{Name: t.Name, Namespace: namespace, Schema: t.Parameters})
		}
	}
}

// outputItem is one item of a response, with how it is streamed.
type outputItem struct {
	whole       object
	empty       object // what differs while it is in progress
	event, text string
}

func (responses) items(a answer) []outputItem {
	var items []outputItem
	if a.reasoning != "" {
		items = append(items, outputItem{
			object{
				"type": "reasoning", "id": "rs_" + a.id, "summary": []object{
					{"type": "summary_text", "text": a.reasoning},
				},
			},
			object{"summary": []object{}}, "reasoning_summary_text", a.reasoning,
		})
	}
	if a.text != "" {
		text := []object{{"type": "output_text", "text": a.text, "annotations": []object{}}}
		items = append(items, outputItem{
			object{"type": "message", "id": "msg_" + a.id, "role": "assistant", "status": "completed", "content": text},
			object{"content": []object{}, "status": "in_progress"}, "output_text", a.text,
		})
	}
	for i, call := range a.calls {
		kind, key := "function_call", "arguments"
		if call.freeform {
			kind, key = "custom_tool_call", "input"
		}
		item := object{
			"type": kind, "id": fmt.Sprintf("fc_%s_%d", a.id, i), "call_id": call.id, "name": call.name,
			key: call.args, "status": "completed",
		}
		if call.namespace != "" {
			item["namespace"] = call.namespace
		}
		items = append(items, outputItem{item, object{key: "", "status": "in_progress"}, kind + "_" + key, call.args})
	}
	return items
}

func (c responses) whole(a answer) object {
	output := []object{}
	for _, item := range c.items(a) {
		output = append(output, item.whole)
	}
	t := a.tokens
	return object{
		"id": "resp_" + a.id, "object": "response", "status": "completed", "model": a.model, "output": output,
		"usage": object{
			"input_tokens": t.Input + t.Cached, "input_tokens_details": object{"cached_tokens": t.Cached},
			"output_tokens": t.Output, "output_tokens_details": object{"reasoning_tokens": 0},
			"total_tokens": t.Input + t.Cached + t.Output,
		},
	}
}

func (c responses) stream(a answer, out *events) {
	out.named("response.created", object{"response": object{
		"id": "resp_" + a.id, "object": "response", "status": "in_progress", "model": a.model, "output": []object{},
	}})
	for i, item := range c.items(a) {
		begun := maps.Clone(item.whole)
		maps.Copy(begun, item.empty)
		out.named("response.output_item.added", object{"output_index": i, "item": begun})
		out.pieces(item.text, func(piece string) {
			out.named("response."+item.event+".delta", object{
				"output_index": i, "item_id": item.whole["id"], "content_index": 0, "summary_index": 0, "delta": piece,
			})
		})
		out.named("response.output_item.done", object{"output_index": i, "item": item.whole})
	}
	out.named("response.completed", object{"response": c.whole(a)})
}
