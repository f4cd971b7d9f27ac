package agents

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
)

// key is the API key of every CLI. Claude remembers a key by its last 20 characters, which is all of this one.
const key = "dummy-key-for-a-test"

// recipe is what keeps a CLI off the network and skips its first-run screens.
type recipe struct {
	env   []string
	files map[string]string // by path within the home
}

func offline(id, work, url string) (recipe, bool) {
	v1 := url + "/v1"
	r, ok := map[string]recipe{
		"claude": {
			env: []string{
				"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=" + key,
				"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1",
			},
			files: map[string]string{
				".claude.json": fmt.Sprintf(`{"hasCompletedOnboarding": true, "hasSeenAutoDefaultNudge": true,
					"customApiKeyResponses": {"approved": [%q], "rejected": []},
					"projects": {%q: {"hasTrustDialogAccepted": true}}}`, key, work),
				// Left to itself the TUI has the model judge each call, which a script cannot do.
				".claude/settings.json": `{"permissions": {"defaultMode": "default"}}`,
			},
		},
		"codex": {
			env:   []string{"MOCK_API_KEY=" + key},
			files: map[string]string{".codex/config.toml": fmt.Sprintf(codexConfig, v1, work)},
		},
		"opencode": {
			env: []string{
				"npm_config_offline=true", "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1",
				"OPENCODE_DISABLE_LSP_DOWNLOAD=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
			},
			files: map[string]string{".config/opencode/opencode.json": fmt.Sprintf(`{
				"model": "mock/m1", "small_model": "mock/m1", "enabled_providers": ["mock"],
				"provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": %q, "apiKey": %q},
					"models": {"m1": {"limit": {"context": 100000, "output": 4000}}}}}}`, v1, key)},
		},
		"gemini": {
			env: []string{
				"GEMINI_API_KEY=" + key, "GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_MODEL=gemini-2.5-flash",
				"GEMINI_CLI_TRUST_WORKSPACE=true",
			},
			files: map[string]string{".gemini/settings.json": `{"security": {"auth": {"selectedType": "gemini-api-key"}},
				"general": {"enableAutoUpdate": false}, "privacy": {"usageStatisticsEnabled": false}}`},
		},
		"pi": {
			env: []string{"PI_OFFLINE=1", "PI_TELEMETRY=0"},
			files: map[string]string{
				".pi/agent/models.json": fmt.Sprintf(`{"providers": {"mock": {"baseUrl": %q, "api": "openai-completions",
					"apiKey": %q, "models": [{"id": "m1"}]}}}`, v1, key),
				".pi/agent/settings.json": `{"defaultProvider": "mock", "defaultModel": "m1"}`,
			},
		},
		"kimi": {
			env: []string{
				"KIMI_MODEL_NAME=m1", "KIMI_MODEL_API_KEY=" + key, "KIMI_MODEL_BASE_URL=" + v1,
				"KIMI_MODEL_PROVIDER_TYPE=openai",
				"KIMI_DISABLE_TELEMETRY=1", "KIMI_CODE_NO_AUTO_UPDATE=1", "KIMI_CODE_MODEL_CATALOG_REFRESH_ON_START=0",
			},
			files: map[string]string{kimiTrust(work): fmt.Sprintf(`{"root": %q, "trustedAt": 1}`, work)},
		},
		"grok": {
			env: []string{
				"XAI_API_KEY=" + key, "GROK_DISABLE_AUTOUPDATER=1", "GROK_TELEMETRY_ENABLED=0",
				"GROK_MODELS_BASE_URL=" + v1, "GROK_XAI_API_BASE_URL=" + v1,
			},
			files: map[string]string{".grok/config.toml": fmt.Sprintf(grokConfig, v1, key)},
		},
	}[id]
	return r, ok
}

// kimiTrust names the file that says that kimi trusts a folder.
func kimiTrust(work string) string {
	sum := sha256.Sum256([]byte(work))
	return fmt.Sprintf(".kimi-code/workspace-trust/wd_%s_%x", filepath.Base(work), sum[:6])
}

const codexConfig = `model = "gpt-6.2-sol"
model_provider = "mock"
check_for_update_on_startup = false

[model_providers.mock]
name = "mock"
base_url = %q
wire_api = "responses"
env_key = "MOCK_API_KEY"

[projects.%q]
trust_level = "trusted"

[analytics]
enabled = false

[feedback]
enabled = false

[features]
plugins = false
apps = false
daemon_updates = false
daemon_auto_start = false
`

const grokConfig = `[models]
default = "m1"

[model.m1]
model = "m1"
base_url = %q
api_key = %q
api_backend = "chat_completions"
`
