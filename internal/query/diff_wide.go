package query

import (
	"database/sql"

	"asof/internal/engine"
)

// A result on PostgreSQL has at most 1,664 columns, so a wider table cannot show both sides of a key in one row.
const mostColumnsSideBySide = 800

// sideBySide gets the rows of the template "diff in two rows", and passes on those of "comparison".
type sideBySide struct {
	engine.Sink
	row []sql.NullString
}

// Row has the kind of change, the side as 0 or 1, and that side's cells.
func (s *sideBySide) Row(half []sql.NullString) error {
	change, cells, side := half[0], half[2:], 0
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
	return s.Sink.Row(s.row)
}
