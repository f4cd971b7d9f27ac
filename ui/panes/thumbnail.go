package panes

import (
	"bytes"
	"cmp"
	"image"
	"image/png"

	"golang.org/x/image/draw"

	"construct/internal/api"
	"construct/term"
	"construct/ui/text"
	"construct/widgets"
)

const (
	maxThumbnailSide = 4096 // pixels of a picture that is worth decoding
	thumbnailCols    = 48
	thumbnailRows    = 16
)

// Preview shows the page that a session's browser is on, as a panel.
func (b *Panels) Preview(s api.Signal) {
	st := b.st
	b.previews++
	number := b.previews
	st.Spawn(func() {
		picture := shrink(s.Image)
		// No widget has this id, which is not a file's name.
		p := &panel{id: "/browser", title: cmp.Or(s.Title, "Browser"), render: func(width int) widgets.Rendered {
			address := []term.Row{{Spans: text.New(s.Text, text.Muted)}}
			return widgets.Rendered{Rows: append(address, halfBlocks(picture, width)...)}
		}}
		st.Update(func() {
			if number == b.previews {
				b.browser = p
			}
		})
	})
}

// shrink decodes a PNG to the most pixels that a thumbnail shows. The result is empty if it cannot.
func shrink(encoded []byte) *image.RGBA {
	size, err := png.DecodeConfig(bytes.NewReader(encoded))
	if err != nil || max(size.Width, size.Height) > maxThumbnailSide {
		return &image.RGBA{}
	}
	picture, err := png.Decode(bytes.NewReader(encoded))
	if err != nil {
		return &image.RGBA{}
	}
	return scale(picture, thumbnailCols)
}

// scale fits a picture to a width, and keeps its top if it is too tall.
func scale(picture image.Image, width int) *image.RGBA {
	from := picture.Bounds()
	whole := image.Rect(0, 0, width, max(1, from.Dy()*width/from.Dx()))
	from.Max.Y = min(from.Max.Y, from.Min.Y+max(1, 2*thumbnailRows*from.Dx()/width))
	scaled := image.NewRGBA(whole.Intersect(image.Rect(0, 0, width, 2*thumbnailRows)))
	draw.BiLinear.Scale(scaled, scaled.Rect, picture, from, draw.Src, nil)
	return scaled
}

// halfBlocks draws a picture with two pixels to a cell, one above the other.
func halfBlocks(picture *image.RGBA, width int) (rows []term.Row) {
	if picture.Rect.Empty() {
		return nil
	}
	picture = scale(picture, min(width, thumbnailCols))
	color := func(x, y int) term.Color {
		c := picture.RGBAAt(x, min(y, picture.Rect.Dy()-1))
		return term.RGB(c.R, c.G, c.B)
	}
	for y := 0; y < picture.Rect.Dy(); y += 2 {
		var r term.Row
		for x := range picture.Rect.Dx() {
			r.Spans = append(r.Spans, term.Span{Text: "▀", Style: term.Style{Fg: color(x, y), Bg: color(x, y+1)}})
		}
		rows = append(rows, r)
	}
	return rows
}
