package provider

import (
	"cmp"
	"slices"
	"strings"
)

// Redacted stands where a key stood.
const Redacted = "[redacted]"

// shortestKey keeps placeholders, such as "ollama" or "none", from being blanked out of ordinary text.
const shortestKey = 8

func isKey(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return slices.ContainsFunc(providers(), func(p provider) bool { return slices.Contains(p.keyVars, name) })
}

// WithoutKeys returns the environment less every provider's key.
func WithoutKeys(env []string) []string { return slices.DeleteFunc(slices.Clone(env), isKey) }

// Redactor returns what blanks out every provider's key that the environment holds.
func Redactor(env []string) *strings.Replacer {
	var keys, pairs []string
	for _, entry := range env {
		_, value, _ := strings.Cut(entry, "=")
		value = strings.TrimSpace(value)
		if len(value) >= shortestKey && isKey(entry) {
			keys = append(keys, value)
		}
	}
	slices.SortFunc(keys, func(a, b string) int { return cmp.Compare(len(b), len(a)) }) // one may begin with another
	for _, key := range keys {
		pairs = append(pairs, key, Redacted)
	}
	return strings.NewReplacer(pairs...)
}
