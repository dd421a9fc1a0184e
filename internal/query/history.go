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
}

func (h *History) sql(name string, columns []engine.Column, where ...string) string {
	return render(name, statement{h.session, h.validity, h.table.SQL(h.session), columns, h.keys, where})
}

// ownName keeps the name of a report's column apart from those of the table.
func ownName(name string, columns []engine.Column) string {
	return freeName(name, engine.Names(columns))
}

func freeName(name string, taken []string) string {
	for containsFold(taken, name) {
		name = "_" + name
	}
	return name
}

func (h *History) failure(err error) error {
	if errors.As(err, new(*engine.Error)) {
		return fmt.Errorf("cannot read %s: %w", h.table.Relation, err)
	}
	return err
}
