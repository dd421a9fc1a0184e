package web

import (
	"database/sql"
	"regexp"
	"sync"

	"asof/internal/engine"
	"asof/internal/report"
)

// cell is a stored value as a page shows it.
type cell struct {
	Text             string
	IsNull, IsNumber bool
}

// cellOf groups the digits of amounts only, since a whole number may be an id or a year.
func cellOf(value sql.NullString, column engine.Column) cell {
	c := cell{Text: shortened(value.String), IsNull: !value.Valid, IsNumber: column.Type.IsNumber()}
	if column.Type.Kind == engine.Decimal && column.Type.Scale > 0 {
		c.Text = report.Grouped(c.Text)
	}
	return c
}

func cellsOf(values []sql.NullString, columns []engine.Column) []cell {
	cells := make([]cell, len(values))
	for i, value := range values {
		cells[i] = cellOf(value, columns[i])
	}
	return cells
}

// valueChange has no Before for a key that came or went.
type valueChange struct {
	Column string
	Before *cell
	After  cell
}

// valueChanges lists the values that differ, or with nothing before, all that are there. The key is left out.
func (v *visit) valueChanges(before, after []sql.NullString, columns []engine.Column) (changes []valueChange) {
	for i, column := range columns {
		change := valueChange{Column: column.Name, After: cellOf(after[i], column)}
		switch {
		case v.history.IsKey(column.Name):
		case before == nil && after[i].Valid:
			changes = append(changes, change)
		case before != nil && before[i] != after[i]:
			change.Before = new(cellOf(before[i], column))
			changes = append(changes, change)
		}
	}
	return changes
}

// nameOf takes the first column that is called like a name, since an id says little to a reader.
func (v *visit) nameOf(values []sql.NullString, columns []engine.Column) string {
	for i, column := range columns {
		if column.Type.Kind == engine.Text && values[i].String != "" && !v.history.IsKey(column.Name) && isName().MatchString(column.Name) {
			return report.Clipped(values[i].String, 80)
		}
	}
	return ""
}

var isName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)name$|^(title|company|customer|label)$`) })
