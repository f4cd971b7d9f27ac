package term

import (
	"encoding/base64"
	"regexp"
)

// Salvage returns a terminal whose history is all that can still be read after Restore has failed. Each of packs is
// blocks end to end, oldest first. Damaged is what is left of the checkpoint, perhaps within other JSON.
// A line in the history marks each place where rows are missing.
func Salvage(packs [][]byte, damaged []byte, o Options) *Terminal {
	t := New(o)
	marked := false // the last line is such a mark
	add := func(list []byte, whole bool) {
		rows, err := leadingRows(list)
		for _, row := range rows {
			t.history.add([]byte(row.body), row.wrapped)
			marked = false
		}
		if (err != nil || !whole) && !marked {
			marked = true
			t.history.endLine()
			t.history.add([]byte(pack(Row{Spans: lostLine()}).body), false)
		}
	}
	for _, list := range packs {
		add(list, true)
	}
	add(salvageField(damaged, "tail"))
	add(salvageField(damaged, "main"))
	t.history.endLine()
	return t
}

// salvageField decodes as much as there is of a field of bytes in broken JSON, and reports whether that was all of it.
func salvageField(damaged []byte, name string) (data []byte, whole bool) {
	m := regexp.MustCompile(`"` + name + `":(?:null|"([A-Za-z0-9+/]*)=*("?))`).FindSubmatch(damaged)
	if m == nil {
		return nil, false
	}
	data, _ = base64.RawStdEncoding.AppendDecode(nil, m[1]) // it returns what came before an error
	return data, m[1] == nil || len(m[2]) > 0
}

// lostLine stands for history that cannot be read.
func lostLine() Line { return Line{{"[history lost]", Style{Attr: Dim}}} }
