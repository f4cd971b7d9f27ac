package approval

import (
	"encoding/json"
	"slices"
	"testing"

	"construct/internal/api"
	"construct/term"
	"construct/ui/text"
)

func TestTheWholeRequestShowsItsOtherArguments(t *testing.T) {
	input, err := json.Marshal(
		map[string]any{"command": "a && b", "sandbox": false, "then": []string{"c > d"}, "size": int64(1<<62 + 1)})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	rows, _ := Rows(api.Approval{Tool: "Bash", Summary: "a && b", Input: input}, text.Theme{}, 40)
	for _, r := range rows {
		got = append(got, term.Plain(r.Spans))
	}
	if want := []string{
		"Bash", "a && b", "", "sandbox: false", "size: 4611686018427387905", `then: ["c > d"]`,
	}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
