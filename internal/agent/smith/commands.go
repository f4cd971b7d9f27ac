package smith

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

type command struct {
	name, usage string
	run         func(a *agent, ctx context.Context, argument string) error
}

func commands() []command {
	return []command{
		{"/model", "[NAME] shows or changes the model", (*agent).modelCommand},
		{"/clear", "starts a new conversation", (*agent).clearCommand},
		{"/compact", "[FOCUS] replaces the conversation by a summary", (*agent).compactCommand},
		{"/context", "shows what fills the model's window", (*agent).contextCommand},
		{"/skills", "lists the skills; /NAME uses one", (*agent).skillsCommand},
		{"/help", "shows this", (*agent).helpCommand},
	}
}

// Commands names the slash commands, for the chat to complete.
func Commands() (names []string) {
	for _, c := range commands() {
		names = append(names, c.name)
	}
	return names
}

// command carries out a prompt that is a slash command. One that begins with a path is not.
func (a *agent) command(ctx context.Context, prompt string) (handled bool, err error) {
	words := regexp.MustCompile(`(?s)^(/[^\s/]+)(?:\s+(.*))?$`).FindStringSubmatch(strings.TrimSpace(prompt))
	if words == nil {
		return false, nil
	}
	name, argument := words[1], words[2]
	for _, c := range commands() {
		if c.name == name {
			return true, c.run(a, ctx, argument)
		}
	}
	switch instructions, err := a.loadSkill(name[1:]); {
	case errors.Is(err, errNoSkill) && argument != "":
		return false, nil // such as "/tmp is full"
	case errors.Is(err, errNoSkill):
		return true, fmt.Errorf("there is no command %s; /help lists them", name)
	case err != nil:
		return true, err
	default:
		return true, a.work(ctx, a.host.keys.Replace(instructions)+"\n\nUse this skill now. "+argument)
	}
}

func (a *agent) modelCommand(_ context.Context, name string) error {
	if name != "" {
		if err := a.useModel(name); err != nil {
			return err
		}
	}
	a.say(fmt.Sprintf("The model is `%s`.", a.model.Model))
	return nil
}

func (a *agent) clearCommand(context.Context, string) error {
	fresh, err := a.renew(conversation{Model: a.conversation.Model})
	if err != nil {
		return err
	}
	a.conversation = fresh
	if err := a.prepare(); err != nil {
		return err
	}
	a.host.Identify(fresh.id)
	a.say("This is a new conversation.")
	return nil
}

func (a *agent) compactCommand(ctx context.Context, focus string) error {
	if len(a.conversation.Messages) == 0 {
		a.say("There is nothing to compact yet.")
		return nil
	}
	return a.compact(ctx, focus, "")
}

func (a *agent) contextCommand(context.Context, string) error {
	c := a.context()
	text := fmt.Sprintf("%d of %d tokens are in use.\n\n| Section | Tokens |\n|---|--:|\n", c.Used, c.Window)
	for _, p := range c.Parts {
		text += fmt.Sprintf("| %s | ~%d |\n", p.Name, p.Tokens)
	}
	a.say(text)
	return nil
}

func (a *agent) skillsCommand(context.Context, string) error {
	text := a.skillList()
	for _, problem := range a.badSkills {
		text += fmt.Sprintf("- %v\n", problem)
	}
	a.say(cmp.Or(text, "There are no skills. Put one in `.agents/skills/NAME/"+skillFile+"`, then `/clear`."))
	return nil
}

func (a *agent) helpCommand(context.Context, string) error {
	var text strings.Builder
	for _, c := range commands() {
		fmt.Fprintf(&text, "- `%s` %s\n", c.name, c.usage)
	}
	a.say(text.String())
	return nil
}
