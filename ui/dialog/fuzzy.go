package dialog

import (
	"cmp"
	"slices"
	"strings"
)

// rank returns the choices that match every word of a query, the best first and else in their order.
func rank(choices []Choice, query string) []Choice {
	wanted := strings.Fields(strings.ToLower(query))
	if len(wanted) == 0 {
		return choices
	}
	type match struct{ index, cost int }
	var matches []match
	for i, c := range choices {
		name, about := strings.ToLower(c.Name), strings.ToLower(c.About+" "+strings.Join(c.Aliases, " "))
		if spells(name, wanted) {
			matches = append(matches, match{i, 0})
			continue
		}
		if rest, ok := afterAlias(c, query); ok {
			matches = append(matches, match{i, 1 + len(strings.Fields(rest))})
			continue
		}
		total, ok := 0, true
		for _, word := range wanted {
			cost, found := matchCost(name, about, word)
			total, ok = total+cost, ok && found
		}
		if ok {
			matches = append(matches, match{i, total})
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.cost, b.cost) })
	ranked := make([]Choice, len(matches))
	for i, m := range matches {
		ranked[i] = choices[m.index]
	}
	return ranked
}

// spells reports whether words are a name or, if there are several, the start of one with blanks for its hyphens.
func spells(name string, words []string) bool {
	return name == strings.Join(words, " ") || len(words) > 1 && strings.HasPrefix(name, strings.Join(words, "-"))
}

// afterAlias returns what follows the longest alias that a query begins with, as it was typed.
func afterAlias(c Choice, query string) (rest string, ok bool) {
	if spells(strings.ToLower(c.Name), strings.Fields(strings.ToLower(query))) {
		return "", false
	}
	var words []string
	for _, word := range strings.Fields(query) {
		_, query, _ = strings.Cut(query, word)
		if words = append(words, word); slices.Contains(c.Aliases, strings.Join(words, " ")) {
			rest, ok = strings.TrimSpace(query), true
		}
	}
	return rest, ok
}

// matchCost says how far a word is from naming a choice. From best to worst it is the name, starts it,
// starts a word of it, lies in it, lies in the description, or has its letters scattered through the name.
func matchCost(name, about, word string) (cost int, ok bool) {
	switch at := strings.Index(name, word); {
	case name == word:
		return 0, true
	case at == 0:
		return 1, true
	case at > 0 && strings.ContainsRune(" -_/.:@", rune(name[at-1])):
		return 2, true
	case at > 0:
		return 3, true
	case strings.Contains(about, word):
		return 4, true
	}
	cost = 5
	for _, letter := range word {
		skipped, rest, found := strings.Cut(name, string(letter))
		if !found {
			return 0, false
		}
		cost, name = cost+len(skipped), rest
	}
	return cost, true
}
