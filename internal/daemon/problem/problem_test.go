package problem

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestATrackedProblemIsListedOnlyWhileItLasts(t *testing.T) {
	var l List
	l.Add("a file was set aside")
	l.Track("saving", errors.New("disk full"))
	l.Track("saving", errors.New("disk full"))
	if got := l.All(); !slices.Equal(got, []string{"a file was set aside", "saving: disk full"}) {
		t.Errorf("while it lasts: %q", got)
	}
	l.Track("saving", nil)
	if got := l.All(); !slices.Equal(got, []string{"a file was set aside"}) {
		t.Errorf("once it is over: %q", got)
	}
}

func TestAProblemThatNobodySawIsShownOnce(t *testing.T) {
	var l List
	attached := false
	l.ShowWith(func(string) bool { return attached })
	func() {
		defer l.Guard("counting")
		panic("oops")
	}()
	attached = true
	l.Add("seen at once")
	if first, second := l.TakeUnshown(), l.TakeUnshown(); len(first) != 1 || !strings.Contains(first[0], "counting: oops") || second != nil {
		t.Errorf("got %q, then %q", first, second)
	}
}
