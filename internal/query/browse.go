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

// Columns are those that came from the source, at any time.
func (h *History) Columns() []engine.Column { return h.columns }

// Key has the parts of the key as they were named. It is empty if that is not known.
func (h *History) Key() []string {
	names := make([]string, len(h.keys))
	for i, part := range h.keys {
		names[i] = part.Text
	}
	return names
}

// IsKey reports whether a column is a part of the key.
func (h *History) IsKey(column string) bool {
	return slices.ContainsFunc(h.keys, func(part history.Term) bool { return part.SQL == h.session.Quote(column) })
}

// Table is the history as it is stored.
func (h *History) Table() *history.Table { return h.table }

// Resolve places a moment on the history's clock.
func (h *History) Resolve(moment history.Moment) time.Time { return moment.Resolve(h.zone, h.now) }

// Extent is roughly the time that the history covers, found without reading all of it. An empty history covers none.
func (h *History) Extent(ctx context.Context) (first, last time.Time, err error) {
	if last = h.now.In(h.zone); h.table.Last != nil {
		last = h.table.Last.At.In(h.zone)
	}
	var start sql.NullTime
	if err := engine.Scan(ctx, h.session, h.sql("early start", nil), &start); err != nil || !start.Valid {
		return last, last, h.failure(err)
	}
	if first = h.Resolve(history.WallClock(start.Time)); first.After(last) {
		last = first
	}
	return first, last, nil
}

// browsing is what the templates of sql/browse.sql are filled with.
type browsing struct {
	statement
	Filters, Order []string
	// Page has no size for a whole result.
	Page Page
	Most int
}

func (h *History) browse(columns []engine.Column, where ...string) browsing {
	return browsing{statement: statement{Dialect: h.session, Validity: h.validity, Table: h.table.SQL(h.session), Columns: columns, Keys: h.keys, Where: where}}
}

// gather holds the rows of a query whose last columns are the key.
func (h *History) gather(ctx context.Context, query string) (rows []Row, err error) {
	err = h.session.Stream(ctx, query, eachRow(func(all cells) {
		width := len(all) - len(h.keys)
		row := Row{Cells: slices.Clone(all[:width])}
		for _, part := range all[width:] {
			row.Key = append(row.Key, orNull(part))
		}
		rows = append(rows, row)
	}))
	return rows, h.failure(err)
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
