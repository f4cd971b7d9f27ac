package tools

import (
	"context"

	"construct/internal/api"
)

func loopTools() []Tool {
	return []Tool{
		define("agentd_loop_create", Changes,
			"Send a session the same prompt at an interval, as to check on a build. Prompts never pile up behind a "+
				"busy agent, and the loop survives restarts: give a count, or remove it when its job is done.",
			(*Kit).createLoop),
		define("agentd_loop_list", Reads, "List recurring prompts, with how often each has run and when it runs next.",
			(*Kit).listLoops),
		define("agentd_loop_update", Changes,
			"Change a loop's prompt, interval or count. What is left out stays as it is.", (*Kit).updateLoop),
		define("agentd_loop_remove", Destroys, "Remove a loop.", (*Kit).removeLoop),
	}
}

type newLoopInput struct {
	namedOrOwn
	Prompt string       `json:"prompt" jsonschema:"What to send each time."`
	Every  api.Duration `json:"every" jsonschema:"The interval, like 90s, 10m or 2h."`
	Count  *int         `json:"count,omitempty" jsonschema:"Stop after so many. Default: never."`
}

func (k *Kit) createLoop(ctx context.Context, in newLoopInput) (Result, error) {
	target, err := k.orOwn(ctx, in.namedOrOwn)
	if err != nil {
		return Result{}, err
	}
	req := api.LoopRequest{Target: target, Prompt: in.Prompt, Every: in.Every, Count: in.Count}
	return asJSON(call(ctx, k, api.CreateLoop, req))
}

type loopListInput struct {
	Session string `json:"session_id,omitempty" jsonschema:"Only this session's. Default: all."`
}

func (k *Kit) listLoops(ctx context.Context, in loopListInput) (Result, error) {
	loops, err := callRetrying(ctx, k, api.ListLoops, api.Target{Session: in.Session})
	if len(loops) == 0 {
		return Textf("No loops."), err
	}
	for i := range loops {
		loops[i].Prompt = Clip(loops[i].Prompt, eventBytes)
	}
	return asJSON(loops, err)
}

type namedLoop struct {
	ID string `json:"loop_id" jsonschema:"The loop's id."`
}

type loopChangeInput struct {
	namedLoop
	Prompt string       `json:"prompt,omitempty" jsonschema:"A new prompt."`
	Every  api.Duration `json:"every,omitempty" jsonschema:"A new interval, like 10m."`
	Count  *int         `json:"count,omitempty" jsonschema:"A new count; 0 for no end."`
}

func (k *Kit) updateLoop(ctx context.Context, in loopChangeInput) (Result, error) {
	req := api.LoopRequest{ID: in.ID, Prompt: in.Prompt, Every: in.Every, Count: in.Count}
	return asJSON(call(ctx, k, api.UpdateLoop, req))
}

func (k *Kit) removeLoop(ctx context.Context, in namedLoop) (Result, error) {
	_, err := call(ctx, k, api.RemoveLoop, api.LoopRequest{ID: in.ID})
	return Textf("Removed loop %s.", in.ID), err
}
