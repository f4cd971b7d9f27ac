package smith

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"construct/harness"
	"construct/internal/agent/tools"
	"construct/internal/sys/proc"
	"construct/internal/sys/textfile"
	"construct/widgets"
)

const (
	skillFile           = "SKILL.md"
	maxSkillDescription = 1024
)

// skill is a folder of instructions that the model loads when it needs them.
type skill struct{ name, description, dir, body string }

// findSkills reads the project's skills and the user's. Of two with one name, the one nearer to the work counts.
func findSkills(spec harness.Spec) (skills []skill, problems []error) {
	var roots []string
	add := func(dir string) {
		roots = append(roots, filepath.Join(dir, ".agents", "skills"), filepath.Join(dir, ".claude", "skills"))
	}
	for _, dir := range slices.Backward(projectDirs(spec.Cwd)) {
		add(dir)
	}
	roots = append(roots, filepath.Join(spec.ConfigDir, "skills"))
	if home := harness.Env(spec.Env).Get("HOME"); home != "" {
		add(home)
	}
	for _, root := range roots {
		entries, _ := os.ReadDir(root) // most of them do not exist
		for _, entry := range entries {
			switch s, err := readSkill(filepath.Join(root, entry.Name())); {
			case errors.Is(err, fs.ErrNotExist), errors.Is(err, proc.ErrNotFolder):
			case err != nil:
				problems = append(problems, fmt.Errorf("the skill in %s is left out: %w", s.dir, err))
			case !slices.ContainsFunc(skills, func(other skill) bool { return other.name == s.name }):
				skills = append(skills, s)
			}
		}
	}
	return skills, problems
}

func readSkill(dir string) (skill, error) {
	text, err := textfile.Read(filepath.Join(dir, skillFile), maxInstructions)
	if err == nil && strings.TrimSpace(text) == "" {
		err = errors.New(skillFile + " is empty")
	}
	fields, body := widgets.FrontMatter(text)
	body = strings.TrimSpace(body)
	firstLine, _, _ := strings.Cut(body, "\n")
	return skill{
		name: cmp.Or(fields["name"], filepath.Base(dir)), dir: dir, body: body,
		description: tools.Clip(cmp.Or(fields["description"], firstLine), maxSkillDescription),
	}, err
}

func (a *agent) skillList() string {
	var list strings.Builder
	for _, s := range a.skills {
		fmt.Fprintf(&list, "- %s: %s\n", s.name, s.description)
	}
	return list.String()
}

type skillInput struct {
	Name string `json:"name" jsonschema:"The skill's name."`
}

func (a *agent) skillTool() tool {
	return reading("skill", "Load the instructions of one of the skills that your system prompt lists.",
		func(_ context.Context, in skillInput) (string, error) { return a.loadSkill(in.Name) })
}

var errNoSkill = errors.New("there is no such skill")

func (a *agent) loadSkill(name string) (string, error) {
	i := slices.IndexFunc(a.skills, func(s skill) bool { return s.name == name })
	if i < 0 {
		return "", fmt.Errorf("%w; there are:\n%s", errNoSkill, cmp.Or(a.skillList(), "none"))
	}
	s, err := readSkill(a.skills[i].dir)
	return fmt.Sprintf("The skill %s, whose files are in %s:\n\n%s", name, s.dir, s.body), err
}
