package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/openai/openai-go/v3/responses"

	"construct/harness"
	"construct/harness/provider"
)

func streamResponses(ctx context.Context, c *httpClient, m provider.Model, r Request, out *draft) (err error) {
	service := responses.NewResponseService(openAIOptions(c, m)...)
	stream := service.NewStreaming(ctx, responsesParams(m, r))
	defer stream.Close()

	var items []json.RawMessage
	for stream.Next() {
		switch event := stream.Current(); event.Type {
		case "response.output_text.delta", "response.refusal.delta":
			out.say(event.Delta)
		case "response.reasoning_summary_part.added":
			if out.reasoning.Len() > 0 {
				out.think("\n\n")
			}
		case "response.reasoning_summary_text.delta":
			out.think(event.Delta)
		case "response.output_item.done":
			items = append(items, json.RawMessage(event.Item.RawJSON()))
			if event.Item.Type == "function_call" {
				call := event.Item.AsFunctionCall()
				out.Calls = append(out.Calls, Call{ID: call.CallID, Name: call.Name, Arguments: call.Arguments})
			}
		case "error":
			return errors.New(event.Message)
		case "response.failed":
			return responseError(event.Response.Error)
		case "response.completed", "response.incomplete":
			u := event.Response.Usage
			out.Usage = usage(u.InputTokens, u.InputTokensDetails.CachedTokens, u.OutputTokens, u.RawJSON())
			switch reason := event.Response.IncompleteDetails.Reason; {
			case event.Type == "response.completed":
				// Nothing is stored at OpenAI, so the encrypted reasoning goes back with the rest.
				out.Echo, err = json.Marshal(items)
			case reason == "content_filter":
				out.Stop = Refused
			case reason == "max_output_tokens":
				out.Stop = TooLong
			default:
				err = unknownStop(cmp.Or(reason, "no reason"))
			}
			return err
		}
	}
	if failure, ok := errors.AsType[*ssestream.StreamError](stream.Err()); ok {
		var event struct{ Error responses.ResponseError }
		if json.Unmarshal(failure.Event.Data, &event) == nil {
			return responseError(event.Error)
		}
	}
	return cmp.Or(stream.Err(), errCut)
}

// responseError tells apart the failures that this API reports only after the stream has begun.
func responseError(e responses.ResponseError) error {
	switch e.Code {
	case "insufficient_quota":
		return &statusError{status: http.StatusTooManyRequests, message: e.Message, outOfCredit: true}
	case "rate_limit_exceeded":
		return &statusError{status: http.StatusTooManyRequests, message: e.Message}
	case "context_length_exceeded", "invalid_prompt":
		return &statusError{status: http.StatusBadRequest, message: e.Message}
	default:
		return errors.New(e.Message)
	}
}

func responsesParams(m provider.Model, r Request) responses.ResponseNewParams {
	params := responses.ResponseNewParams{Model: m.Name, Instructions: openai.String(r.System), Store: openai.Bool(false)}
	if m.Thinks {
		params.Include = []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent}
	}
	if m.Summarizes {
		params.Reasoning.Summary = openai.ReasoningSummaryAuto
	}
	if r.CacheKey != "" {
		params.PromptCacheKey = openai.String(r.CacheKey)
	}
	for _, t := range r.Tools {
		function := &responses.FunctionToolParam{
			Name: t.Name, Description: openai.String(t.Description), Strict: openai.Bool(false),
		}
		function.SetExtraFields(map[string]any{"parameters": t.Schema})
		params.Tools = append(params.Tools, responses.ToolUnionParam{OfFunction: function})
	}
	for _, message := range r.Messages {
		params.Input.OfInputItemList = append(params.Input.OfInputItemList, inputItems(message)...)
		for _, call := range message.Calls {
			params.Input.OfInputItemList = append(params.Input.OfInputItemList, callOutput(call, m.Sees))
		}
	}
	return params
}

func inputItems(m Message) (items []responses.ResponseInputItemUnionParam) {
	var echoed []json.RawMessage
	if json.Unmarshal(m.Echo, &echoed) == nil {
		for _, item := range echoed {
			items = append(items, param.Override[responses.ResponseInputItemUnionParam](item))
		}
		return items
	}
	if m.Role == harness.User || m.Text != "" {
		items = append(items, responses.ResponseInputItemParamOfMessage(m.Text, responses.EasyInputMessageRole(m.Role)))
	}
	for _, call := range m.Calls {
		items = append(items, responses.ResponseInputItemParamOfFunctionCall(call.object(), call.ID, call.Name))
	}
	return items
}

func callOutput(c Call, sees bool) responses.ResponseInputItemUnionParam {
	item := responses.ResponseInputItemParamOfFunctionCallOutput(c.Result.plain())
	if c.Result.PNG != nil && sees {
		item = responses.ResponseInputItemParamOfFunctionCallOutput(responses.ResponseFunctionCallOutputItemListParam{
			{OfInputText: &responses.ResponseInputTextContentParam{Text: c.Result.plain()}},
			{OfInputImage: &responses.ResponseInputImageContentParam{ImageURL: openai.String(dataURL(c.Result.PNG))}},
		})
	}
	item.OfFunctionCallOutput.CallID = openai.String(c.ID)
	return item
}
