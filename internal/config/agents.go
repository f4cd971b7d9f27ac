package config

// Agent gives a name to a way of starting an agent.
type Agent struct{}

func (c *Config) checkAgents() *mistake { return nil }
