// Package provider turns a model's name and an environment into the endpoint that serves it.
package provider

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"construct/harness"
)

// Wire is the API that an endpoint speaks.
type Wire int

// The wire formats.
const (
	Messages  Wire = iota // Anthropic's
	Chat                  // OpenAI's Chat Completions, which most others copy
	Responses             // OpenAI's newer one
)

// The providers, as written before the colon in a model's name.
const (
	Anthropic       = "anthropic"
	OpenAI          = "openai"
	OpenAIResponses = "openai-responses"
	Gemini          = "gemini"
	Grok            = "grok"
	DeepSeek        = "deepseek"
	Ollama          = "ollama"
)

// ModelVar names the model where no option does.
const ModelVar = "CONSTRUCT_SMITH_MODEL"

// TokenVar holds a key for Anthropic's API that is sent as a bearer token, as gateways want it.
const TokenVar = "ANTHROPIC_AUTH_TOKEN"

// Model is a model and how to reach it.
type Model struct {
	Provider, Name string
	Wire           Wire
	BaseURL        string
	Key            string // empty for an endpoint that wants none
	KeyVar         string // where the key comes from, or would
	Traits
}

// String returns a name that Choose takes.
func (m Model) String() string { return m.Provider + ":" + m.Name }

// Local reports whether the model runs on this machine or its network, where it may have to be loaded first.
func (m Model) Local() bool {
	u, err := url.Parse(m.BaseURL)
	if err != nil {
		return false
	}
	host := u.Hostname()
	if ip := net.ParseIP(host); ip != nil {
		return ip.IsLoopback() || ip.IsPrivate() || ip.IsUnspecified() || m.Provider == Ollama
	}
	return m.Provider == Ollama || !strings.Contains(host, ".") || strings.HasSuffix(host, ".local")
}

type provider struct {
	name     string
	wire     Wire
	keyVars  []string
	urlVar   string
	url      string
	model    string   // used when only its key is set
	prefixes []string // of the bare names that it serves
}

// providers lists them in the order in which a key picks one.
func providers() []provider {
	openAIKeys := []string{"OPENAI_API_KEY"}
	return []provider{
		{
			Anthropic, Messages, []string{"ANTHROPIC_API_KEY", TokenVar}, "ANTHROPIC_BASE_URL",
			"https://api.anthropic.com", "claude-sonnet-5-5", []string{"claude"},
		},
		{
			OpenAI, Chat, openAIKeys, "OPENAI_BASE_URL", openAIURL, "gpt-6.1-sol",
			[]string{"gpt-", "chatgpt", "o1", "o3", "o4"},
		},
		{OpenAIResponses, Responses, openAIKeys, "OPENAI_BASE_URL", openAIURL, "", nil},
		{
			Gemini, Chat, []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}, "GEMINI_BASE_URL",
			"https://generativelanguage.googleapis.com/v1beta/openai", "gemini-pro-latest", []string{"gemini"},
		},
		{
			Grok, Chat, []string{"XAI_API_KEY", "GROK_API_KEY"}, "XAI_BASE_URL", "https://api.x.ai/v1", "grok-4.7",
			[]string{"grok"},
		},
		{
			DeepSeek, Chat, []string{"DEEPSEEK_API_KEY"}, "DEEPSEEK_BASE_URL", "https://api.deepseek.com",
			"deepseek-v4-pro", []string{"deepseek"},
		},
		{
			Ollama, Chat, []string{"OLLAMA_API_KEY"}, "OLLAMA_HOST", "127.0.0.1", "",
			[]string{"gpt-oss", "deepseek-r1", "llama", "qwen", "mistral", "devstral", "gemma", "phi"},
		},
	}
}

const openAIURL = "https://api.openai.com/v1"

var errNoModel = errors.New("smith has no model: set ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY, " +
	"XAI_API_KEY or DEEPSEEK_API_KEY; for a local one, give --model ollama:NAME or set " + ModelVar)

// Choose finds the named model; failing a name, the one in ModelVar, or that of the first provider whose key is set.
func Choose(name string, env []string) (Model, error) {
	name = strings.TrimSpace(cmp.Or(name, setting(env, ModelVar)))
	p, name, err := route(name, env)
	if err != nil {
		return Model{}, err
	}
	m := Model{Provider: p.name, Name: name, Wire: p.wire, Traits: traitsOf(p.name, name)}
	m.KeyVar, m.Key = p.key(env)
	custom := setting(env, p.urlVar)
	if m.Key == "" && custom == "" && p.name != Ollama {
		return Model{}, fmt.Errorf("%s needs a key: set %s, or %s for an endpoint that wants none", m, m.KeyVar, p.urlVar)
	}
	m.BaseURL = strings.TrimSuffix(cmp.Or(custom, p.url), "/")
	if p.name == Ollama {
		m.BaseURL = ollamaURL(m.BaseURL)
	}
	if u, err := url.Parse(m.BaseURL); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return Model{}, fmt.Errorf("%s is not an http or https URL; write one like %s", p.urlVar, p.url)
	}
	if m.BaseURL == openAIURL {
		m.Wire = Responses // OpenAI's reasoning models refuse tools in Chat Completions
	}
	return m, nil
}

func route(name string, env []string) (provider, string, error) {
	all := providers()
	if name == "" {
		for _, p := range all {
			if _, key := p.key(env); key != "" && p.model != "" {
				return p, p.model, nil
			}
		}
		return provider{}, "", errNoModel
	}
	before, after, _ := strings.Cut(name, ":")
	var best provider
	var longest string
	var names []string
	for _, p := range all {
		if p.name == before {
			after = cmp.Or(after, p.model)
			if after == "" {
				return p, "", fmt.Errorf("name the model, as in %s:NAME", p.name)
			}
			return p, after, nil
		}
		for _, prefix := range p.prefixes {
			if strings.HasPrefix(name, prefix) && len(prefix) > len(longest) {
				best, longest = p, prefix
			}
		}
		names = append(names, p.name)
	}
	if longest == "" {
		return best, "", fmt.Errorf("cannot tell who serves the model %q; write PROVIDER:%s, with one of %s", name,
			name, strings.Join(names, ", "))
	}
	return best, name, nil
}

func (p provider) key(env []string) (variable, key string) {
	for _, v := range p.keyVars {
		if key := setting(env, v); key != "" {
			return v, key
		}
	}
	return p.keyVars[0], ""
}

// ollamaURL reads OLLAMA_HOST, which may lack a scheme, a port, or both.
func ollamaURL(host string) string {
	if !strings.Contains(host, "://") {
		if _, _, err := net.SplitHostPort(host); err != nil {
			host = net.JoinHostPort(strings.Trim(host, "[]"), "11434")
		}
		host = "http://" + host
	}
	return strings.TrimSuffix(host, "/v1") + "/v1"
}

// setting returns a variable's value without the white space that pasting leaves around it.
func setting(env harness.Env, name string) string { return strings.TrimSpace(env.Get(name)) }
