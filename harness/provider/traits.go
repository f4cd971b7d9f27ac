package provider

import "strings"

// Traits are what a family of models can take.
type Traits struct {
	Window     int64 // tokens of input
	Output     int64 // tokens of an answer, where the API wants a limit; 0 if not known
	Sees       bool  // it takes pictures
	Thinks     bool  // it can be asked to reason as much as it sees fit
	Summarizes bool  // OpenAI can be asked for a summary of its reasoning
}

// traitsOf goes by the longest prefix that is known. A window that is too small only brings compaction forward.
func traitsOf(provider, name string) Traits {
	if provider == Ollama {
		return Traits{Window: 32_768} // the server sets it, not the model
	}
	olderClaude := func(output int64) Traits { return Traits{Window: 200_000, Output: output, Sees: true} }
	reasoner := func(window int64) Traits { return Traits{Window: window, Sees: true, Thinks: true, Summarizes: true} }
	families := map[string]Traits{
		"claude-":  {Window: 1_000_000, Output: 128_000, Sees: true, Thinks: true},
		"claude-3": olderClaude(4096), "claude-3-5": olderClaude(8192), "claude-3-7": olderClaude(64_000),
		"claude-haiku-4": olderClaude(64_000), "claude-sonnet-4-0": olderClaude(64_000),
		"claude-sonnet-4-2": olderClaude(64_000), "claude-sonnet-4-5": olderClaude(64_000),
		"claude-opus-4-0": olderClaude(32_000), "claude-opus-4-1": olderClaude(32_000),
		"claude-opus-4-2": olderClaude(32_000), "claude-opus-4-5": olderClaude(64_000),
		"gpt-5": reasoner(272_000), "gpt-6": reasoner(272_000),
		"gpt-4o": {Window: 128_000, Sees: true}, "gpt-4.1": {Window: 1_000_000, Sees: true},
		"o3": reasoner(200_000), "o4": reasoner(200_000),
		"gemini-":     {Window: 1_000_000, Sees: true},
		"grok-4":      {Window: 256_000, Sees: true},
		"deepseek-v4": {Window: 1_000_000}, "deepseek-flash": {Window: 1_000_000},
	}
	for end := len(name); end > 0; end-- {
		if traits, ok := families[strings.ToLower(name[:end])]; ok {
			return traits
		}
	}
	return Traits{Window: 128_000}
}
