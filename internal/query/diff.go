package query

import (
	"context"
	"database/sql"
	"fmt"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/report"
)

// Diff prints a row for each key that differs between two times. The remark counts them.
func (h *History) Diff(ctx context.Context, from, to history.Moment, out *report.Rows) (remark string, err error) {
	b, err := h.comparing(ctx, Comparison{From: from, To: to})
	if err != nil {
		return "", err
	}
	printer := &diffPrinter{out: out, columns: b.Columns, counts: map[string]int{}}
	err = h.streamDifferences(ctx, b, printer)
	n := printer.counts
	return fmt.Sprintf("%d added, %d changed, %d deleted", n["added"], n["changed"], n["deleted"]), err
}

// diffPrinter gets the kind of change, and then each column before and after.
// People see "old → new" in a changed cell; programs get the old values in the column was.
type diffPrinter struct {
	out     *report.Rows
	columns []engine.Column
	counts  map[string]int
}

func (p *diffPrinter) Columns([]engine.Column) error {
	columns := append([]engine.Column{report.TextColumn(ownName("change", p.columns))}, p.columns...)
	if !p.out.ForPeople() {
		columns = append(columns, engine.Column{Name: ownName("was", p.columns), Type: engine.Type{Kind: engine.Nested}})
	}
	return p.out.Columns(columns)
}

func (p *diffPrinter) Row(row []sql.NullString) error {
	change := row[0].String
	p.counts[change]++
	cells, marked := []sql.NullString{row[0]}, make([]bool, len(p.columns)+1)
	var was []byte
	for i, column := range p.columns {
		before, cell := row[1+2*i], row[2+2*i]
		switch {
		case change == "deleted":
			cell = before
		case change == "added" || before == cell:
		case p.out.ForPeople():
			cell, marked[i+1] = report.Cell(orNull(before)+" → "+orNull(cell)), true
		default:
			was = report.AppendJSON(append(was, ','), report.Cell(column.Name), engine.TextType())
			was = report.AppendJSON(append(was, ':'), before, column.Type)
		}
		cells = append(cells, cell)
	}
	switch {
	case p.out.ForPeople():
	case was == nil:
		cells = append(cells, sql.NullString{})
	default:
		cells = append(cells, report.Cell("{"+string(was[1:])+"}"))
	}
	return p.out.MarkedRow(cells, marked)
}

func orNull(cell sql.NullString) string {
	if !cell.Valid {
		return "NULL"
	}
	return cell.String
}
