package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"construct/harness"
	"construct/harness/catalog"
	"construct/internal/sys/textfile"
	"construct/widgets"
)

// RepositoryAgents is where a checkout keeps its named agents.
const RepositoryAgents = ".construct/agents"

// maxAgentFiles is how many files a folder of agents may hold.
const maxAgentFiles = 200

// Agent gives a name to a way of starting an agent.
type Agent struct {
	Description string `toml:"description"`
	Harness     string `toml:"harness"`
	Model       string `toml:"model"`
	Profile     string `toml:"profile"`
	Worktree    bool   `toml:"worktree"`
	harness.Scope

	// File is the Markdown file that defines it, if one does.
	File string `toml:"-"`
	// Problem says why it cannot be started. A mistake in one file leaves the other agents usable.
	Problem error `toml:"-"`
}

func (c *Config) checkAgents() *mistake {
	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		a := c.Agents[name]
		if a.File != "" || a.Problem != nil {
			continue
		}
		if key, problem := c.checkAgent(name, a); problem != "" {
			return wrong(problem, append([]string{"agents", name}, key...)...)
		}
	}
	return nil
}

// checkAgent returns what is wrong with an agent, and the setting that it is in.
func (c *Config) checkAgent(name string, a Agent) (key []string, problem string) {
	_, knownProfile := c.Profiles[a.Profile]
	switch {
	case !regexp.MustCompile(`^[\pL\pN][\pL\pM\pN._-]*$`).MatchString(name):
		return nil, `use only letters, digits, ".", "_" and "-" in its name`
	case c.hasHarness(name):
		return nil, "a harness has that name; choose another"
	case a.Harness == "":
		return nil, "say which harness it runs; `construct harnesses` lists them"
	case !c.hasHarness(a.Harness):
		return []string{"harness"}, fmt.Sprintf("there is no harness %q; `construct harnesses` lists them", a.Harness)
	case a.AllowTools != nil && len(a.AllowTools) == 0:
		return []string{"allow_tools"}, "an empty allow_tools would allow every tool; name some, or remove it"
	case a.Profile != "" && !knownProfile:
		return []string{"profile"}, fmt.Sprintf("there is no profile %q; add [profiles.%[1]s] to config.toml", a.Profile)
	}
	return nil, ""
}

func (c *Config) hasHarness(id string) bool {
	_, own := c.Harness[id]
	return own || catalog.Find(id) != nil
}

// addAgentFiles adds the agents in the user's own folder to those of config.toml.
func (c *Config) addAgentFiles(dir string) {
	for name, a := range c.ReadAgents(dir) {
		if _, twice := c.Agents[name]; twice {
			a.Problem = fmt.Errorf("%s: [agents.%s] in config.toml has the same name; remove one of them", a.File, name)
		}
		if c.Agents == nil {
			c.Agents = map[string]Agent{}
		}
		c.Agents[name] = a
	}
}

// ReadAgents returns the agents that a folder's Markdown files define, each under its file's name.
func (c *Config) ReadAgents(dir string) map[string]Agent {
	entries, _ := os.ReadDir(dir) // most people have no such folder
	agents := map[string]Agent{}
	for _, entry := range entries {
		name, markdown := strings.CutSuffix(entry.Name(), ".md")
		if !markdown || strings.HasPrefix(name, ".") || strings.EqualFold(name, "README") {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		a, err := Agent{}, fmt.Errorf("its folder is over the limit of %d agents", maxAgentFiles)
		if len(agents) < maxAgentFiles {
			a, err = readAgent(path)
		}
		if _, problem := c.checkAgent(name, a); err == nil && problem != "" {
			err = errors.New(problem)
		}
		if err != nil {
			a.Problem = fmt.Errorf("%s: %w", path, err)
		}
		a.File = path
		agents[name] = a
	}
	return agents
}

// readAgent reads a file whose front matter has the settings of an Agent, and whose body is the system prompt.
func readAgent(path string) (a Agent, err error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return a, errors.New("it is not a file that can be read")
	}
	text, err := textfile.Read(path, maxSize)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return a, cause.Err
	} else if err != nil {
		return a, err
	}
	fields, body := widgets.FrontMatter(text)
	if fields == nil {
		return a, errors.New(`it must begin with its settings, such as "harness: NAME", between two lines of ---`)
	}
	settings := map[string]any{
		"name":        new(string), // other tools' files have one; here the file's own name counts
		"description": &a.Description, "harness": &a.Harness, "model": &a.Model, "profile": &a.Profile,
		"worktree": &a.Worktree, "read_only": &a.ReadOnly, "workspace_write": &a.WorkspaceWrite,
		"allow_tools": &a.AllowTools, "deny_tools": &a.DenyTools, "add_dirs": &a.AddDirs, "system_prompt": &a.SystemPrompt,
	}
	written, err := splitSettings(strings.TrimSuffix(text, body), func(key string) bool { return settings[key] != nil })
	if err != nil {
		return a, err
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		switch into := settings[settingName(key)].(type) {
		case *string:
			*into = fields[key]
		case *bool:
			if fields[key] == "" || yaml.Unmarshal([]byte(fields[key]), into) != nil {
				return a, fmt.Errorf("%s: write true or false", key)
			}
		case *[]string:
			if *into, err = readList(written[settingName(key)], fields[key]); err != nil {
				return a, fmt.Errorf("%s: write a list such as [a, b]", key)
			}
		default:
			return a, fmt.Errorf("there is no setting %s; here you can set %s", key,
				strings.Join(slices.Sorted(maps.Keys(settings)), ", "))
		}
	}
	a.SystemPrompt = strings.TrimSpace(a.SystemPrompt + "\n\n" + strings.TrimSpace(body))
	return a, nil
}

func settingName(key string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key)), "-", "_")
}

// splitSettings returns the value of each setting in front matter as it is written. It refuses what
// widgets.FrontMatter would pass over or join to the line before, since that may be a limit on the agent.
func splitSettings(front string, known func(key string) bool) (map[string]string, error) {
	written := map[string]string{}
	var current string
	var number, margin int
	for line := range strings.Lines(strings.ReplaceAll(front, "\u00a0", " ")) {
		number++
		words, indent := strings.TrimSpace(line), len(line)-len(strings.TrimLeft(line, " \t"))
		key, value, hasColon := strings.Cut(words, ":")
		key = settingName(key)
		_, twice := written[key]
		inBlock := strings.IndexAny(strings.TrimSpace(written[current]), "|>") == 0
		switch {
		case words == "" || words == "---" || strings.HasPrefix(words, "#"):
		case current != "" && indent > margin && !inBlock && hasColon && known(key):
			return nil, fmt.Errorf("line %d: %s is indented, which makes it a part of %s", number, key, current)
		case current != "" && (indent > margin || indent == margin && strings.HasPrefix(words, "- ")):
			written[current] += "\n " + words
		case !hasColon || len(strings.Fields(key)) != 1:
			return nil, fmt.Errorf(`line %d: write a setting as "name: value"`, number)
		case twice:
			return nil, fmt.Errorf("line %d: %s is set twice", number, key)
		default:
			current, margin, written[key] = key, indent, value
		}
	}
	return written, nil
}

// readList reads a list of YAML as it is written, or else "a, b" from its text in one line. It is never nil.
func readList(written, text string) ([]string, error) {
	items := []string{}
	if strings.HasPrefix(text, "[") || strings.Contains(written, "\n - ") {
		err := yaml.Unmarshal([]byte(written), &items)
		return items, err
	}
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.Trim(item, ` "'`); item != "" {
			items = append(items, item)
		}
	}
	return items, nil
}
