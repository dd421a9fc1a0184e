// Package query answers questions about a history.
package query

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"slices"
	"time"

	"asof/dbt"
	"asof/internal/engine"
	"asof/internal/engine/duckdb"
	"asof/internal/history"
)

//go:embed sql
var sqlFiles embed.FS

var render = engine.Templates(sqlFiles, "sql/*.sql")

// History is a stored history that is open for reading.
type History struct {
	session  engine.Session
	table    *history.Table
	validity history.Validity
	columns  []engine.Column
	keys     []history.Term
	zone     *time.Location
	now      time.Time
	// versionID is a column, or empty if the table has none.
	versionID string
	// isForeign is set for a table that follows rules other than asof's.
	isForeign bool
	// These are the columns of such a table, and the unit by which its versions outlast their ends.
	meta         history.MetaColumns
	inclusiveEnd string
	macros       *dbt.Renderer
	locator      *duckdb.Locator
}

// Open leaves the session in the table's time zone. Without a key in the
// settings, only At can be asked.
func Open(ctx context.Context, session engine.Session, table *history.Table, settings history.Settings) (h *History, err error) {
	h = &History{session: session, table: table, columns: table.DataColumns(settings.Meta)}
	if h.validity, err = table.Validity(settings); err != nil {
		return nil, err
	}
	id, _ := table.Column(settings.Meta.ID)
	h.versionID = id.Name
	if err := h.useKey(ctx, settings.Key); err != nil {
		return nil, err
	}
	if h.zone, _, err = table.UseZone(ctx, ""); err != nil {
		return nil, err
	}
	h.now, err = session.Now(ctx)
	return h, err
}

func (h *History) useKey(ctx context.Context, key []string) (err error) {
	h.keys, err = h.scope().terms(ctx, "the key", key)
	return err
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

// IsPlanned reports that a version's start or end is yet to come.
func (h *History) IsPlanned(t time.Time) bool { return h.isForeign && t.After(h.now) }

// plannedAfter spells the present for a table whose versions may be planned ahead.
// It is empty for a snapshot, whose open version is what the source has.
func (h *History) plannedAfter() string {
	if !h.isForeign {
		return ""
	}
	return timestamp(h.session, h.now.In(h.zone))
}

func (h *History) scope() scope {
	return scope{h.session, h.table.String(), h.table.SQL(h.session), h.table.Columns}
}

// WrongCall is a fault in a command's arguments that shows only beside the tables.
type WrongCall struct{ error }

func (w WrongCall) Unwrap() error { return w.error }

func wrongCallf(format string, args ...any) error { return WrongCall{fmt.Errorf(format, args...)} }

// ErrNoKey is returned for a question about keys on a table whose key is not known.
var ErrNoKey error = WrongCall{errors.New("asof has not recorded this table and does not know its key; name it with --key")}

// columnsAt leaves out the columns that the source did not have at any of these
// times. Of a column that no recorded run saw, that cannot be told.
func (h *History) columnsAt(ctx context.Context, times ...time.Time) ([]engine.Column, error) {
	seenBy, err := h.table.ColumnsSeen(ctx, times)
	return slices.DeleteFunc(slices.Clone(h.columns), func(c engine.Column) bool {
		atTheTime, ever := seenBy[c.Name]
		return ever && !atTheTime
	}), err
}

// statement is what the SQL templates are filled with.
type statement struct {
	engine.Dialect
	history.Validity
	Table   string
	Columns []engine.Column
	Keys    []history.Term
	// Where selects versions; a diff has one for each of its times.
	Where []string
	// Filters and Order narrow and sort the rows that those give.
	Filters, Order []string
	// Page has no size for a whole result.
	Page Page
	// Most is how many versions a search reads.
	Most int
}

func (h *History) statement(columns []engine.Column, where ...string) statement {
	return statement{Dialect: h.session, Validity: h.validity, Table: h.table.SQL(h.session), Columns: columns, Keys: h.keys, Where: where}
}

func (h *History) failure(err error) error {
	if errors.As(err, new(*engine.Error)) {
		return fmt.Errorf("cannot read %s: %w", h.table.Relation, err)
	}
	return err
}
