package query

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"asof/internal/engine"
	"asof/internal/history"
)

// Page is a part of a result.
type Page struct{ Skip, Size int }

// Row is a row that is held in memory.
type Row struct {
	Cells []sql.NullString
	// Key is spelt as Log and Versions take it.
	Key []string
}

// Extent is roughly the time that the history covers, found without reading all of it. An empty history covers none.
func (h *History) Extent(ctx context.Context) (first, last time.Time, err error) {
	if last = h.now.In(h.zone); h.table.Last != nil {
		last = h.table.Last.At.In(h.zone)
	}
	var start sql.NullTime
	if err := engine.Scan(ctx, h.session, render("early start", h.statement(nil)), &start); err != nil || !start.Valid {
		return last, last, h.failure(err)
	}
	if first = h.Resolve(history.WallClock(start.Time)); first.After(last) {
		last = first
	}
	return first, last, nil
}

// gather holds the rows of a query whose last columns are the key.
func (h *History) gather(ctx context.Context, query string) (rows []Row, err error) {
	err = h.session.Stream(ctx, query, h.into(&rows))
	return rows, h.failure(err)
}

func (h *History) into(rows *[]Row) engine.Sink {
	return eachRow(func(all cells) {
		width := len(all) - len(h.keys)
		row := Row{Cells: slices.Clone(all[:width])}
		for _, part := range all[width:] {
			row.Key = append(row.Key, orNull(part))
		}
		*rows = append(*rows, row)
	})
}

// eachRow is a sink for a caller who knows the columns.
type eachRow func(cells)

func (eachRow) Columns([]engine.Column) error { return nil }

func (visit eachRow) Row(row cells) error {
	visit(row)
	return nil
}

// indexOfColumn takes only a name, so that nothing which a reader types becomes SQL.
func indexOfColumn(columns []engine.Column, name string) (int, error) {
	if i := slices.Index(engine.Names(columns), name); i >= 0 {
		return i, nil
	}
	return -1, wrongCallf("there is no column %q", name)
}
