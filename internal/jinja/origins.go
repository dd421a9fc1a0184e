package jinja

import "sort"

// Origins tells which part of a template wrote each part of its output.
type Origins struct{ pieces []origin }

type origin struct {
	site
	// start is the piece's offset in the output.
	start  int
	isText bool
}

// At returns the place of the template's own text, or of the expression, that gave the byte at an offset of the output.
func (o *Origins) At(offset int) Position {
	i := sort.Search(len(o.pieces), func(i int) bool { return o.pieces[i].start > offset }) - 1
	if i < 0 {
		return Position{}
	}
	piece := o.pieces[i]
	if piece.isText {
		piece.offset = min(piece.offset+offset-piece.start, len(piece.source.text))
	}
	return piece.position()
}

// noteOrigin comes before a write. What a macro writes counts as part of the expression that calls it.
func (r *renderer) noteOrigin(at site, isText bool) {
	if r.origins != nil && r.captures == 0 {
		r.origins.pieces = append(r.origins.pieces, origin{at, len(r.output.text), isText})
	}
}
