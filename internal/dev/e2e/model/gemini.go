package model

import (
	"encoding/json"
	"path"
	"strings"
)

// gemini is Google's Gemini API.
type gemini struct{}

type geminiContent struct {
	Role  string
	Parts []struct {
		Text         string
		FunctionCall *struct {
			Name string
			Args json.RawMessage
		}
		FunctionResponse *struct{ Response json.RawMessage }
	}
}

func (gemini) parse(r *Request) error {
	var in struct {
		Contents          []geminiContent
		SystemInstruction geminiContent
		Tools             []struct {
			FunctionDeclarations []struct {
				Name                 string
				ParametersJSONSchema json.RawMessage
			}
		}
		GenerationConfig struct{ ResponseJSONSchema json.RawMessage }
	}
	if err := json.Unmarshal(r.Body, &in); err != nil {
		return err
	}
	name, method, _ := strings.Cut(path.Base(r.Path), ":")
	r.Model, r.Stream, r.format = name, strings.HasPrefix(method, "stream"), in.GenerationConfig.ResponseJSONSchema
	in.SystemInstruction.Role = "system"
	for _, c := range append(in.Contents, in.SystemInstruction) {
		for _, p := range c.Parts {
			switch {
			case p.FunctionCall != nil:
				r.add(roleCall, p.FunctionCall.Name+" "+string(p.FunctionCall.Args))
			case p.FunctionResponse != nil:
				var result struct{ Output string }
				if raw := p.FunctionResponse.Response; json.Unmarshal(raw, &result) != nil || result.Output == "" {
					result.Output = string(raw)
				}
				r.add(roleResult, result.Output)
			case c.Role == "model":
				r.add(roleAssistant, p.Text)
			default:
				r.add(c.Role, p.Text)
			}
		}
	}
	for _, t := range in.Tools {
		for _, f := range t.FunctionDeclarations {
			r.Tools = append(r.Tools, Tool{Name: f.Name, Schema: f.ParametersJSONSchema})
		}
	}
	return nil
}

func (gemini) chunk(a answer, parts []object, last bool) object {
	candidate := object{"index": 0, "content": object{"role": "model", "parts": parts}}
	body := object{"responseId": a.id, "modelVersion": a.model, "candidates": []object{candidate}}
	if t := a.tokens; last {
		candidate["finishReason"] = "STOP"
		body["usageMetadata"] = object{
			"promptTokenCount": t.Input + t.Cached, "cachedContentTokenCount": t.Cached,
			"candidatesTokenCount": t.Output, "totalTokenCount": t.Input + t.Cached + t.Output,
		}
	}
	return body
}

func (c gemini) whole(a answer) object {
	var parts []object
	if a.reasoning != "" {
		parts = append(parts, object{"text": a.reasoning, "thought": true})
	}
	if a.text != "" || len(a.calls) == 0 {
		parts = append(parts, object{"text": a.text})
	}
	for _, call := range a.calls {
		parts = append(parts, object{"functionCall": object{"id": call.id, "name": call.name, "args": call.value()}})
	}
	return c.chunk(a, parts, true)
}

func (c gemini) stream(a answer, out *events) {
	if a.reasoning != "" { // the API sends each thought whole
		out.data(c.chunk(a, []object{{"text": a.reasoning, "thought": true}}, false))
	}
	out.pieces(a.text, func(piece string) { out.data(c.chunk(a, []object{{"text": piece}}, false)) })
	a.reasoning, a.text = "", ""
	out.data(c.whole(a))
}
