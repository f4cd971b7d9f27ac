package model

import "encoding/json"

// anthropic is Anthropic's Messages API.
type anthropic struct{}

func (anthropic) parse(r *Request) error {
	var in struct {
		Model    string
		Stream   bool
		System   content
		Messages []struct {
			Role    string
			Content content
		}
		Tools []struct {
			Name   string
			Schema json.RawMessage `json:"input_schema"`
		}
		Output struct {
			Format struct{ Schema json.RawMessage }
		} `json:"output_config"`
	}
	if err := json.Unmarshal(r.Body, &in); err != nil {
		return err
	}
	r.Model, r.Stream, r.format = in.Model, in.Stream, in.Output.Format.Schema
	r.addParts("system", in.System)
	for _, m := range in.Messages {
		r.addParts(m.Role, m.Content)
	}
	for _, t := range in.Tools {
		r.Tools = append(r.Tools, Tool{Name: t.Name, Schema: t.Schema})
	}
	return nil
}

func (anthropic) message(a answer, blocks []object, stop any, output int) object {
	return object{
		"id": "msg_" + a.id, "type": "message", "role": "assistant", "model": a.model, "content": blocks,
		"stop_reason": stop, "stop_sequence": nil,
		"usage": object{
			"input_tokens": a.tokens.Input, "cache_read_input_tokens": a.tokens.Cached,
			"cache_creation_input_tokens": 0, "output_tokens": output,
		},
	}
}

func (c anthropic) whole(a answer) object {
	blocks := []object{}
	if a.reasoning != "" {
		blocks = append(blocks, object{"type": "thinking", "thinking": a.reasoning, "signature": filler})
	}
	if a.text != "" {
		blocks = append(blocks, object{"type": "text", "text": a.text})
	}
	for _, call := range a.calls {
		blocks = append(blocks, object{"type": "tool_use", "id": call.id, "name": call.name, "input": call.value()})
	}
	return c.message(a, blocks, a.stop("end_turn", "tool_use"), a.tokens.Output)
}

func (c anthropic) stream(a answer, out *events) {
	out.named("message_start", object{"message": c.message(a, []object{}, nil, 1)})
	index := 0
	delta := func(kind, key, text string) {
		out.named("content_block_delta", object{"index": index, "delta": object{"type": kind, key: text}})
	}
	block := func(start object, kind, key, text string) {
		out.named("content_block_start", object{"index": index, "content_block": start})
		out.pieces(text, func(piece string) { delta(kind, key, piece) })
		if key == "thinking" {
			delta("signature_delta", "signature", filler)
		}
		out.named("content_block_stop", object{"index": index})
		index++
	}
	if a.reasoning != "" {
		block(object{"type": "thinking", "thinking": "", "signature": ""}, "thinking_delta", "thinking", a.reasoning)
	}
	if a.text != "" {
		block(object{"type": "text", "text": ""}, "text_delta", "text", a.text)
	}
	for _, call := range a.calls {
		start := object{"type": "tool_use", "id": call.id, "name": call.name, "input": object{}}
		block(start, "input_json_delta", "partial_json", call.args)
	}
	out.named("message_delta", object{
		"delta": object{"stop_reason": a.stop("end_turn", "tool_use"), "stop_sequence": nil},
		"usage": object{"output_tokens": a.tokens.Output},
	})
	out.named("message_stop", object{})
}
