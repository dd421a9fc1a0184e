package query

import (
	"database/sql"
	"slices"
	"strings"

	"asof/internal/engine"
)

type cells = []sql.NullString

// record reaches the cells of a report's row by name.
type record struct {
	names []string
	cells cells
}

// lowerNames gives a report's columns the names that its SQL has, which an engine may have folded.
func lowerNames(columns []engine.Column) []string {
	for i := range columns {
		columns[i].Name = strings.ToLower(columns[i].Name)
	}
	return engine.Names(columns)
}

func (r record) cell(name string) *sql.NullString { return &r.cells[slices.Index(r.names, name)] }

func (r record) text(name string) string { return orNull(*r.cell(name)) }

// kind says to which part of the report the row belongs.
func (r record) kind() string { return r.text("kind") }
