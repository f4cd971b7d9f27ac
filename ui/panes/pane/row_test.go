package pane

import (
	"math/rand/v2"
	"reflect"
	"testing"
)

func TestDrawingOnlyWhatChangedShowsWhatDrawingAllWould(t *testing.T) {
	pieces := []string{"a", "e", "word ", "\u0301", "世", "⚠", "\ufe0f", "\b", "\b\b\b", "\r", "\x1b[K", "\x1b[P", "\x1b[2@", "\x1b[31m", "\x1b[44m", "\x1b[m", "\x1b[A", "\n"}
	random := rand.New(rand.NewPCG(1, 2))
	f := newFixture(t, 14, 3)
	for step := range 3000 {
		var output string
		for range 1 + random.IntN(3) {
			output += pieces[random.IntN(len(pieces))]
		}
		f.write(output)
		frame, _ := f.child.Frame(&f.viewer)
		f.view.Apply(frame)
		f.view.DrawChanged(f.host.Screen)
		f.host.Screen.Show()
		partly := f.host.Rows()
		f.view.Draw(f.host.Screen)
		f.host.Screen.Show()
		if wholly := f.host.Rows(); !reflect.DeepEqual(partly, wholly) {
			t.Fatalf("step %d, after %q:\n%v\n%v", step, output, partly, wholly)
		}
	}
}
