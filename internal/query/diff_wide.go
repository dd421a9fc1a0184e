package query

import (
	"context"
	"database/sql"

	"asof/internal/engine"
)

// A result on PostgreSQL has at most 1,664 columns, so a wider table cannot show both sides of a key in one row.
const mostColumnsSideBySide = 800

// streamDifferences delivers the rows of the template "comparison", however wide the table is.
func (h *History) streamDifferences(ctx context.Context, b statement, sink engine.Sink) error {
	if len(b.Columns)+len(b.Keys) <= mostColumnsSideBySide {
		return h.failure(h.session.Stream(ctx, render("comparison", b), sink))
	}
	return h.failure(h.session.Stream(ctx, render("comparison in two rows", b), &sideBySide{Sink: sink, width: len(b.Columns)}))
}

// sideBySide gets the rows of the template "comparison in two rows", and passes on those of "comparison".
type sideBySide struct {
	engine.Sink
	width int
	row   []sql.NullString
}

// Row has the kind of change, the side as 0 or 1, that side's cells, and on a page the key.
func (s *sideBySide) Row(half []sql.NullString) error {
	change, cells, side := half[0], half[2:2+s.width], 0
	if half[1].String == "1" {
		side = 1
	}
	if side == 0 || change.String == "added" {
		s.row = make([]sql.NullString, 1+2*len(cells))
	}
	s.row[0] = change
	for i, cell := range cells {
		s.row[1+2*i+side] = cell
	}
	if side == 0 && change.String == "changed" {
		return nil
	}
	return s.Sink.Row(append(s.row, half[2+s.width:]...))
}
