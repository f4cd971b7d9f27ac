package api

import "testing"

func TestAMessageNamesTheSessionsThatItMentions(t *testing.T) {
	find := func(id string) *Session {
		return map[string]*Session{"abcd1234": {Title: "fix the cart", Badges: Badges{Project: "shop"}}}[id]
	}
	const want = `session abcd1234 ("fix the cart" in shop) has ended, like session zzzz9999`
	if got := NameSessions(NameSessions("session abcd1234 has ended, like session zzzz9999", find), find); got != want {
		t.Errorf("got %s", got)
	}
}
