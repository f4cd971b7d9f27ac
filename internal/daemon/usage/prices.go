package usage

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"charm.land/catwalk/pkg/embedded"

	"construct/harness"
	"construct/internal/config"
)

type listed struct {
	model string
	price config.Price
}

// table is Catwalk's prices: each model's maker first, and its newest models first.
var table = sync.OnceValue(func() (all []listed) {
	for _, provider := range embedded.GetAll() {
		for _, m := range provider.Models {
			// The two cached prices are those of writing and of reading, in either order. Reading is the cheaper.
			cached := min(cmp.Or(m.CostPer1MInCached, m.CostPer1MIn), cmp.Or(m.CostPer1MOutCached, m.CostPer1MIn))
			if m.CostPer1MOut > 0 {
				all = append(all, listed{plainModel(m.ID), config.Price{
					Input: config.Dollars(m.CostPer1MIn), Output: config.Dollars(m.CostPer1MOut), Cached: config.Dollars(cached),
				}})
			}
		}
	}
	return all
})

// plainModel takes the provider and any variant, such as "[1m]", off a model's name.
func plainModel(name string) string {
	name, _, _ = strings.Cut(name[strings.LastIndexByte(name, '/')+1:], "[")
	if provider, rest, named := strings.Cut(name, ":"); named && !strings.ContainsAny(provider, "0123456789") {
		name = rest // smith's PROVIDER:MODEL, and not a model's own tag, as in qwen3:8b
	}
	return strings.ToLower(name)
}

// found holds a *config.Price, or nil, for each name that has been looked up.
var found sync.Map

// priceOf returns the user's price for a model, or else the table's.
func priceOf(own map[string]config.Price, model string) (_ config.Price, known bool) {
	for _, name := range []string{model, plainModel(model)} {
		if p, ok := own[name]; ok {
			return p, true
		}
	}
	cached, ok := found.Load(model)
	if !ok {
		cached, _ = found.LoadOrStore(model, lookUp(plainModel(model)))
	}
	if p := cached.(*config.Price); p != nil {
		return *p, true
	}
	return config.Price{}, false
}

// lookUp finds a model or, failing that, the newest of its family: claude-opus-9 costs what the last claude-opus did,
// and gpt-9-mini what the last mini did.
func lookUp(name string) *config.Price {
	all := table()
	i := slices.IndexFunc(all, func(l listed) bool { return l.model == name })
	for words := strings.Split(name, "-"); i < 0 && len(words) >= 2; words = words[:len(words)-1] {
		family := strings.Join(words, "-")
		if i = slices.IndexFunc(all, func(l listed) bool { return l.model == family }); i < 0 {
			i = slices.IndexFunc(all, func(l listed) bool { return strings.HasPrefix(l.model, family+"-") })
		}
	}
	if family := withoutVersion(name); i < 0 && family != name {
		i = slices.IndexFunc(all, func(l listed) bool { return withoutVersion(l.model) == family })
	}
	if i < 0 {
		return nil
	}
	return &all[i].price
}

// withoutVersion turns gpt-5.1-codex into gpt-codex, and gemini-pro-latest into gemini-pro.
func withoutVersion(name string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(name, "-"), func(word string) bool {
		return strings.Trim(word, "0123456789.") == "" || word == "latest" || word == "preview"
	}), "-")
}

func estimate(p config.Price, u harness.Usage) float64 {
	cost := config.Dollars(u.Input)*p.Input + config.Dollars(u.Output)*p.Output + config.Dollars(u.Cached)*cmp.Or(p.Cached, p.Input)
	return float64(cost) / 1e6
}
