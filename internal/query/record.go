package query

import (
	"database/sql"
	"slices"
)

type cells = []sql.NullString

// record reaches the cells of a report's row by name.
type record struct {
	names []string
	cells cells
}

func (r record) cell(name string) *sql.NullString { return &r.cells[slices.Index(r.names, name)] }

func (r record) text(name string) string { return orNull(*r.cell(name)) }

// kind says to which part of the report the row belongs.
func (r record) kind() string { return r.text("kind") }
