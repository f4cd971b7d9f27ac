package feed

import (
	"errors"
	"slices"
	"testing"

	"construct/internal/api"
)

func TestAFollowerGetsEverythingAndThenOnlyWhatChanged(t *testing.T) {
	var f Feed
	var sent [][2]bool
	source := func(_ *api.Update, c Changes) { sent = append(sent, [2]bool{c.Has(Order), c.Has(Layout)}) }
	enough := errors.New("enough")
	err := f.Follow(t.Context(), nil, func(api.Update) error {
		if len(sent) == 2 {
			return enough
		}
		f.Touch(Layout) // two changes while the follower is busy make one update
		f.Touch(Layout)
		return nil
	}, source)
	if !errors.Is(err, enough) || !slices.Equal(sent, [][2]bool{{true, true}, {false, true}}) {
		t.Errorf("got %v, %v", sent, err)
	}
}
