package views

import (
	"testing"

	"construct/internal/api"
)

func TestAddressMessage(t *testing.T) {
	members := []api.Member{{Label: "fix"}, {Label: "fix the cart"}}
	for message, want := range map[string][2]string{
		"stop @once": {"*", "stop @once"}, "@fix the cart stop": {"fix the cart", "stop"}, "@fix the bug": {"fix", "the bug"}, "@tag:ui go": {"tag:ui", "go"},
	} {
		if got := addressMessage(message, members); got.To != want[0] || got.Body != want[1] {
			t.Errorf("%q gives %+v, want %q", message, got, want)
		}
	}
}
