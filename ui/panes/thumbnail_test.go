package panes

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"testing"

	"construct/term"
)

// redOverBlue is a page whose top half is red.
func redOverBlue(t testing.TB) []byte {
	page := image.NewRGBA(image.Rect(0, 0, 320, 200))
	draw.Draw(page, page.Rect, image.NewUniform(color.RGBA{B: 255, A: 255}), image.Point{}, draw.Src)
	draw.Draw(page, image.Rect(0, 0, 320, 100), image.NewUniform(color.RGBA{R: 255, A: 255}), image.Point{}, draw.Src)
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, page); err != nil {
		t.Fatal(err)
	}
	return encoded.Bytes()
}

func TestThumbnail(t *testing.T) {
	rows := halfBlocks(shrink(redOverBlue(t)), 32)
	if len(rows) != 10 || term.LineWidth(rows[0].Spans) != 32 || rows[0].Spans[0].Style.Fg != term.RGB(255, 0, 0) ||
		rows[9].Spans[31].Style.Bg != term.RGB(0, 0, 255) {
		t.Errorf("got %d rows: %v", len(rows), rows)
	}
	if rows := halfBlocks(shrink([]byte("not a picture")), 32); rows != nil {
		t.Errorf("got %v", rows)
	}
}
