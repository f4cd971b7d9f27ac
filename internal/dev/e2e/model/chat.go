package model

import "encoding/json"

// chat is OpenAI's Chat Completions API.
type chat struct{}

func (chat) parse(r *Request) error {
	var in struct {
		Model    string
		Stream   bool
		Messages []struct {
			Role    string
			Content content
			Calls   []struct {
				Function struct{ Name, Arguments string }
			} `json:"tool_calls"`
		}
		Tools []struct {
			Function struct {
				Name       string
				Parameters json.RawMessage
			}
		}
		Format struct {
			Spec struct{ Schema json.RawMessage } `json:"json_schema"`
		} `json:"response_format"`
	}
	if err := json.Unmarshal(r.Body, &in); err != nil {
		return err
	}
	r.Model, r.Stream, r.format = in.Model, in.Stream, in.Format.Spec.Schema
	for _, m := range in.Messages {
		if m.Role == "tool" {
			r.add(roleResult, m.Content.String())
			continue
		}
		r.addParts(m.Role, m.Content)
		for _, call := range m.Calls {
			r.add(roleCall, call.Function.Name+" "+call.Function.Arguments)
		}
	}
	for _, t := range in.Tools {
		r.Tools = append(r.Tools, Tool{Name: t.Function.Name, Schema: t.Function.Parameters})
	}
	return nil
}

func (chat) envelope(a answer, kind string, choices ...object) object {
	return object{
		"id": "chatcmpl-" + a.id, "object": kind, "created": 1, "model": a.model,
		"choices": append([]object{}, choices...),
	}
}

func (chat) usage(t Tokens) object {
	return object{
		"prompt_tokens": t.Input + t.Cached, "prompt_tokens_details": object{"cached_tokens": t.Cached},
		"completion_tokens": t.Output, "total_tokens": t.Input + t.Cached + t.Output,
	}
}

func (chat) call(index int, call toolCall, args string) object {
	return object{
		"index": index, "id": call.id, "type": "function", "function": object{"name": call.name, "arguments": args},
	}
}

func (c chat) whole(a answer) object {
	message := object{"role": "assistant", "content": a.text}
	if a.reasoning != "" {
		message["reasoning_content"] = a.reasoning
	}
	var calls []object
	for i, call := range a.calls {
		calls = append(calls, c.call(i, call, call.args))
		message["tool_calls"] = calls
	}
	body := c.envelope(a, "chat.completion", object{
		"index": 0, "message": message, "finish_reason": a.stop("stop", "tool_calls"),
	})
	body["usage"] = c.usage(a.tokens)
	return body
}

func (c chat) stream(a answer, out *events) {
	const kind = "chat.completion.chunk"
	chunk := func(delta object, finish any) {
		out.data(c.envelope(a, kind, object{"index": 0, "delta": delta, "finish_reason": finish}))
	}
	chunk(object{"role": "assistant"}, nil)
	out.pieces(a.reasoning, func(piece string) { chunk(object{"reasoning_content": piece}, nil) })
	out.pieces(a.text, func(piece string) { chunk(object{"content": piece}, nil) })
	for i, call := range a.calls {
		chunk(object{"tool_calls": []object{c.call(i, call, "")}}, nil)
		out.pieces(call.args, func(piece string) {
			chunk(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}}, nil)
		})
	}
	chunk(object{}, a.stop("stop", "tool_calls"))
	last := c.envelope(a, kind)
	last["usage"] = c.usage(a.tokens)
	out.data(last)
	out.WriteString("data: [DONE]\n\n")
}
