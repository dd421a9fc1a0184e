package build

import (
	"database/sql"
	"slices"
	"strconv"
	"strings"

	"asof/internal/engine"
	"asof/internal/report"
)

// mostUnequalRows bounds what a failed unit test shows.
const mostUnequalRows = 50

// cell is a value as text, with a rank that equal values of its column share.
type cell struct{ text, rank string }

// unequalRows is an engine.Sink for the template of that name.
type unequalRows struct{ expected, actual [][]cell }

func (*unequalRows) Columns([]engine.Column) error { return nil }

func (u *unequalRows) Row(values []sql.NullString) error {
	var row []cell
	for pair := range slices.Chunk(values[1:], 2) {
		row = append(row, cell{report.Spelt(pair[0]), pair[1].String})
	}
	surplus, err := strconv.Atoi(values[0].String)
	side := &u.actual
	if surplus < 0 {
		side, surplus = &u.expected, -surplus
	}
	*side = append(*side, slices.Repeat([][]cell{row}, min(surplus, mostUnequalRows))...)
	return err
}

// table sets each expected row against the actual one that is most like it.
func (u *unequalRows) table(compared []compared) (string, error) {
	return report.AsTable(func(rows *report.Rows) error {
		columns := []engine.Column{report.TextColumn("row")}
		for _, column := range compared {
			columns = append(columns, report.TextColumn(column.name))
		}
		err := rows.Columns(columns)
		line := func(what string, expected, actual []cell) {
			cells := []sql.NullString{report.Cell(what)}
			for i := range expected {
				texts := []string{expected[i].text}
				if expected[i].rank != actual[i].rank {
					texts = append(texts, actual[i].text)
				}
				cells = append(cells, report.Cell(strings.Join(texts, " → ")))
			}
			if err == nil {
				err = rows.Row(cells)
			}
		}
		if len(u.expected) == 1 && len(u.actual) == 1 {
			line("differs", u.expected[0], u.actual[0])
			return err
		}
		for e, a := u.closestPair(); e >= 0; e, a = u.closestPair() {
			line("differs", u.expected[e], u.actual[a])
			u.expected, u.actual = slices.Delete(u.expected, e, e+1), slices.Delete(u.actual, a, a+1)
		}
		for _, row := range u.expected {
			line("missing", row, row)
		}
		for _, row := range u.actual {
			line("extra", row, row)
		}
		return err
	})
}

// closestPair gives -1 when no two rows share a cell.
func (u *unequalRows) closestPair() (expected, actual int) {
	expected, most := -1, 0
	for e, wanted := range u.expected {
		for a, got := range u.actual {
			shared := 0
			for i := range wanted {
				if wanted[i].rank == got[i].rank {
					shared++
				}
			}
			if shared > most {
				expected, actual, most = e, a, shared
			}
		}
	}
	return expected, actual
}
