package provider

import (
	"slices"
	"strings"
	"testing"
)

func TestChoose(t *testing.T) {
	for _, c := range []struct {
		name, env string
		want, url string
		wire      Wire
	}{
		{"", "OPENAI_API_KEY=k ANTHROPIC_API_KEY=k", "anthropic:claude-sonnet-5-5", "https://api.anthropic.com",
			Messages},
		{"", "ANTHROPIC_API_KEY= DEEPSEEK_API_KEY=k", "deepseek:deepseek-v4-pro", "https://api.deepseek.com", Chat},
		{"", "ANTHROPIC_API_KEY=k XAI_API_KEY=k CONSTRUCT_SMITH_MODEL=grok-4.3", "grok:grok-4.3", "https://api.x.ai/v1",
			Chat},
		{"gpt-5.5", "OPENAI_API_KEY=k CONSTRUCT_SMITH_MODEL=grok-4.3", "openai:gpt-5.5", openAIURL, Responses},
		{"openai:org/m:free", "OPENAI_BASE_URL=http://localhost:1/v1/", "openai:org/m:free", "http://localhost:1/v1",
			Chat},
		{"openai-responses:m", "OPENAI_BASE_URL=http://localhost:1/v1", "openai-responses:m", "http://localhost:1/v1",
			Responses},
		{"gemini", "GOOGLE_API_KEY=k", "gemini:gemini-pro-latest",
			"https://generativelanguage.googleapis.com/v1beta/openai", Chat},
		{"gpt-oss:20b", "", "ollama:gpt-oss:20b", "http://127.0.0.1:11434/v1", Chat},
		{"ollama:x", "OLLAMA_HOST=box:99", "ollama:x", "http://box:99/v1", Chat},
		{"ollama:x", "OLLAMA_HOST=[::1]", "ollama:x", "http://[::1]:11434/v1", Chat},
		{"ollama:x", "OLLAMA_HOST=https://box/v1/", "ollama:x", "https://box/v1", Chat},
	} {
		m, err := Choose(c.name, strings.Fields(c.env))
		if err != nil || m.String() != c.want || m.BaseURL != c.url || m.Wire != c.wire {
			t.Errorf("%q with %s: got %+v, %v; want %s at %s", c.name, c.env, m, err, c.want, c.url)
		}
	}
}

func TestChooseSaysWhatToSet(t *testing.T) {
	for _, c := range []struct{ name, env, says string }{
		{"", "OLLAMA_HOST=box", "ANTHROPIC_API_KEY"},
		{"claude-opus-5", "OPENAI_API_KEY=k", "set ANTHROPIC_API_KEY"},
		{"ollama:", "", "ollama:NAME"},
		{"mystery", "OPENAI_API_KEY=k", "PROVIDER:mystery"},
		{"openai:m", "OPENAI_BASE_URL=localhost:8080", "OPENAI_BASE_URL is not an http"},
	} {
		if _, err := Choose(c.name, strings.Fields(c.env)); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%q with %s: got %v; want %q", c.name, c.env, err, c.says)
		}
	}
}

func TestTraitsGoByTheLongestPrefix(t *testing.T) {
	if old := traitsOf(Anthropic, "claude-sonnet-4-5-20250929"); old.Thinks || old.Window != 200_000 {
		t.Errorf("an older model has %+v", old)
	}
	if current := traitsOf(Anthropic, "claude-sonnet-4-6"); !current.Thinks || current.Window != 1_000_000 {
		t.Errorf("a current model has %+v", current)
	}
}

func TestKeysAreHidden(t *testing.T) {
	env := []string{
		"OPENAI_API_KEY=sk-12345678\n", "XAI_API_KEY=sk-12345678-long", "OLLAMA_API_KEY=none", "PATH=/usr/local/bin",
	}
	if got := Redactor(env).Replace("sk-12345678-long sk-12345678 none /usr/local/bin"); got != "[redacted] [redacted] none /usr/local/bin" {
		t.Errorf("redacted to %q", got)
	}
	if got := WithoutKeys(env); !slices.Equal(got, env[3:]) {
		t.Errorf("left %q", got)
	}
}
