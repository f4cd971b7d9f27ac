package llm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/shared"

	"construct/harness"
	"construct/harness/provider"
)

func openAIOptions(c *httpClient, m provider.Model) []option.RequestOption {
	return []option.RequestOption{
		option.WithBaseURL(m.BaseURL), option.WithAPIKey(m.Key), option.WithHTTPClient(c), option.WithMaxRetries(0),
	}
}

// reasoning holds the fields in which servers that copy this API give reasoning, and want it back.
type reasoning struct {
	Content string `json:"reasoning_content,omitempty"` // DeepSeek, xAI
	Plain   string `json:"reasoning,omitempty"`         // Ollama, OpenRouter
	// Details are OpenRouter's blocks, with the signatures of the model behind it. Their fields differ by model.
	Details []map[string]json.RawMessage `json:"reasoning_details,omitempty"`
}

// add appends a piece from the stream. The pieces of one block of text are joined, as a signature covers the whole.
func (r *reasoning) add(piece reasoning) {
	r.Content, r.Plain = r.Content+piece.Content, r.Plain+piece.Plain
	for _, next := range piece.Details {
		field := map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}[unquote(next["type"])]
		var last map[string]json.RawMessage
		if n := len(r.Details); n > 0 {
			last = r.Details[n-1]
		}
		if field == "" || !bytes.Equal(last["type"], next["type"]) || !bytes.Equal(last["index"], next["index"]) ||
			unquote(last["signature"]) != "" {
			r.Details = append(r.Details, next)
			continue
		}
		text := unquote(last[field]) + unquote(next[field])
		for name, value := range next {
			if last[name] == nil || unquote(value) != "" {
				last[name] = value
			}
		}
		last[field], _ = json.Marshal(text) // a string always encodes
	}
}

// unquote returns the text of a JSON string, and "" for anything else.
func unquote(raw json.RawMessage) (text string) {
	_ = json.Unmarshal(raw, &text)
	return text
}

// unsigned is what Gemini takes in place of the signature of a call that it did not make.
const unsigned = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

func streamChat(ctx context.Context, c *httpClient, m provider.Model, r Request, out *draft) (err error) {
	service := openai.NewChatCompletionService(openAIOptions(c, m)...)
	stream := service.NewStreaming(ctx, chatParams(m, r))
	defer stream.Close()

	var finish string
	var thought reasoning
	places := map[int64]int{} // of the calls in out, by their index in the stream
	for stream.Next() {
		chunk := stream.Current()
		if u := chunk.Usage; u.PromptTokens > 0 {
			out.Usage = usage(u.PromptTokens, u.PromptTokensDetails.CachedTokens, u.CompletionTokens, u.RawJSON())
		}
		for _, choice := range chunk.Choices {
			var piece reasoning
			_ = json.Unmarshal([]byte(choice.Delta.RawJSON()), &piece) // reasoning of another shape is not shown
			thought.add(piece)
			out.think(cmp.Or(piece.Content, piece.Plain))
			out.say(choice.Delta.Content + choice.Delta.Refusal)
			for _, piece := range choice.Delta.ToolCalls {
				addToCall(out, places, piece)
			}
			finish = cmp.Or(choice.FinishReason, finish)
		}
	}
	if stream.Err() != nil || finish == "" {
		return cmp.Or(stream.Err(), errCut)
	}
	// Servers that copy this API pass on their model's own words, and Gemini adds its reason after a colon.
	switch kind, _, _ := strings.Cut(strings.ToLower(finish), ":"); kind {
	case "stop", "tool_calls", "function_call", "end_turn", "tool_use", "stop_sequence", "eos", "eos_token":
	case "length", "max_tokens", "model_length":
		out.Stop = TooLong
	case "content_filter":
		out.Stop = Refused
	default:
		return unknownStop(finish)
	}
	if thought.Content+thought.Plain != "" || len(thought.Details) > 0 {
		out.Echo, err = json.Marshal(thought)
	}
	return err
}

// usage counts as harness.Usage does: in OpenAI's APIs the input includes what was cached.
// Some endpoints add what they charged. No price is guessed for the others.
func usage(input, cached, output int64, raw string) harness.Usage {
	const ticksPerDollar = 1e10
	var charged struct {
		Dollars float64 `json:"cost"`              // OpenRouter, LiteLLM
		Ticks   float64 `json:"cost_in_usd_ticks"` // xAI
	}
	_ = json.Unmarshal([]byte(raw), &charged) // a cost of another shape is left out
	return harness.Usage{
		Input: input - cached, Cached: cached, Output: output,
		CostUSD: cmp.Or(charged.Dollars, charged.Ticks/ticksPerDollar),
	}
}

func addToCall(out *draft, places map[int64]int, piece openai.ChatCompletionChunkChoiceDeltaToolCall) {
	at, known := places[piece.Index]
	// Gemini sends each call whole, and all with the same index.
	if !known || piece.Function.Name != "" && (piece.ID == "" || piece.ID != out.Calls[at].ID) &&
		json.Valid([]byte(out.Calls[at].Arguments)) {
		at = len(out.Calls)
		places[piece.Index], out.Calls = at, append(out.Calls, Call{})
	}
	call := &out.Calls[at]
	call.ID, call.Name = cmp.Or(call.ID, piece.ID), cmp.Or(call.Name, piece.Function.Name)
	call.Arguments += piece.Function.Arguments
	if signature := piece.JSON.ExtraFields["extra_content"].Raw(); signature != "" && signature != "null" {
		call.Echo = json.RawMessage(signature)
	}
}

func chatParams(m provider.Model, r Request) openai.ChatCompletionNewParams {
	params := openai.ChatCompletionNewParams{
		Model:         m.Name,
		Messages:      []openai.ChatCompletionMessageParamUnion{openai.SystemMessage(r.System)},
		StreamOptions: openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
	}
	for _, t := range r.Tools {
		function := shared.FunctionDefinitionParam{Name: t.Name, Description: openai.String(t.Description)}
		function.SetExtraFields(map[string]any{"parameters": t.Schema})
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(function))
	}
	for _, message := range r.Messages {
		if message.Role == harness.User {
			params.Messages = append(params.Messages, openai.UserMessage(message.Text))
			continue
		}
		params.Messages = append(params.Messages, chatAnswer(m, message))
		var pictures []openai.ChatCompletionContentPartUnionParam // a tool's message cannot hold one
		for _, call := range message.Calls {
			params.Messages = append(params.Messages, openai.ToolMessage(call.Result.plain(), call.ID))
			if call.Result.PNG != nil && m.Sees {
				image := openai.ChatCompletionContentPartImageImageURLParam{URL: dataURL(call.Result.PNG)}
				pictures = append(pictures, openai.ImageContentPart(image))
			}
		}
		if pictures != nil {
			params.Messages = append(params.Messages, openai.UserMessage(pictures))
		}
	}
	return params
}

func chatAnswer(m provider.Model, message Message) openai.ChatCompletionMessageParamUnion {
	answer := openai.AssistantMessage(message.Text)
	if message.Text == "" && m.Provider == provider.Gemini {
		answer.OfAssistant.Content = openai.ChatCompletionAssistantMessageParamContentUnion{} // it refuses empty text
	}
	var thought reasoning
	_ = json.Unmarshal(message.Echo, &thought) // there may be none
	switch {
	case len(thought.Details) > 0:
		answer.OfAssistant.SetExtraFields(map[string]any{"reasoning_details": thought.Details})
	case thought.Content != "" || m.Provider == provider.DeepSeek: // it refuses a message without the field
		answer.OfAssistant.SetExtraFields(map[string]any{"reasoning_content": thought.Content})
	case thought.Plain != "":
		answer.OfAssistant.SetExtraFields(map[string]any{"reasoning": thought.Plain})
	}
	for i, call := range message.Calls {
		function := &openai.ChatCompletionMessageFunctionToolCallParam{
			ID:       call.ID,
			Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: call.object()},
		}
		if call.Echo == nil && i == 0 && m.Provider == provider.Gemini {
			call.Echo = json.RawMessage(unsigned)
		}
		if call.Echo != nil {
			function.SetExtraFields(map[string]any{"extra_content": call.Echo})
		}
		answer.OfAssistant.ToolCalls = append(answer.OfAssistant.ToolCalls,
			openai.ChatCompletionMessageToolCallUnionParam{OfFunction: function})
	}
	return answer
}

// plain is a result's text for an API that has no mark for failure.
func (r *Result) plain() string {
	if r.Failed {
		return "Error: " + r.Text
	}
	return r.Text
}

func dataURL(png []byte) string {
	return "data:image/png;base64," + base64.StdEncoding.EncodeToString(png)
}
