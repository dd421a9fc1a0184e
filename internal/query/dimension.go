package query

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"asof/dbt"
	"asof/internal/engine"
	"asof/internal/history"
)

// Dimension is a history's versions, ready for facts to refer to.
type Dimension struct {
	// Columns are those beside the key, or none for all.
	Columns []string
	// CreatedAt is the column to which first versions reach back, if there is one.
	CreatedAt string
	// Merge makes one row of neighbours that are equal in Columns.
	Merge bool
	// SurrogateKey names that column.
	SurrogateKey string
}

// Dimension returns the number of rows.
func (h *History) Dimension(ctx context.Context, d Dimension, to Destination) (rows int64, err error) {
	if len(h.keys) == 0 {
		return 0, ErrNoKey
	}
	columns := h.columnsBut(nil)
	if d.Columns != nil {
		if columns, err = h.scope().chosen(ctx, "--columns", d.Columns); err != nil {
			return 0, err
		}
	}
	arguments := dbt.Arguments{"merge": d.Merge}
	if d.CreatedAt != "" {
		created, err := h.scope().term(ctx, "--created-at", d.CreatedAt)
		if err != nil {
			return 0, err
		}
		if !created.Type.IsTime() {
			return 0, wrongCallf("--created-at names %q, which holds %s and not times", d.CreatedAt, created.Type.Name)
		}
		arguments["created_at"] = "cast(" + created.SQL + " as " + h.session.TypeName(h.validity.Clock) + ")"
	}
	shown, values := h.dimensionRow(cmp.Or(d.SurrogateKey, surrogateKey), columns)
	arguments["columns"] = values
	query, err := h.macro("dimension", h.arguments(arguments))
	if err != nil {
		return 0, err
	}
	r := result{query: renamed(h.session, query, shown), columns: namesOf(shown), zone: h.zone.String()}
	for _, part := range shown[1 : 1+len(h.keys)] {
		r.order += h.session.Quote(part.Name) + ", "
	}
	r.order += validFrom
	return h.deliver(ctx, r, to, h.refuseOverlaps)
}

// dimensionRow gives the columns of the result, and the values that the macro is to carry. It
// compares those, so they are in their exact form, and get their types back afterwards.
func (h *History) dimensionRow(keyName string, columns []named) (shown []named, values map[string]string) {
	values = map[string]string{}
	shown = []named{{history.Term{SQL: surrogateKey}, h.session.Fold(freeName(keyName, dimensionColumns()))}}
	show := func(column named, source string) {
		if h.session.Exact(source, column.Type) != source {
			source = "cast(" + source + " as " + h.session.TypeName(column.Type) + ")"
		}
		shown = append(shown, named{history.Term{SQL: source}, freeName(column.Name, append(namesOf(shown), dimensionColumns()...))})
	}
	for i, part := range h.keys {
		source := fmt.Sprint("key_", i+1)
		if part.Column < 0 {
			show(named{part, source}, source)
		} else {
			show(named{part, h.table.Columns[part.Column].Name}, source)
		}
	}
	for i, column := range columns {
		if engine.HasName(namesOf(shown[1:1+len(h.keys)]), column.Name) && column.Column >= 0 && strings.EqualFold(column.Text, column.Name) {
			continue // the key is there already
		}
		source := fmt.Sprint("asof_c", i)
		values[source] = h.session.Exact(column.SQL, column.Type)
		show(column, source)
	}
	for _, name := range dimensionColumns() {
		shown = append(shown, named{history.Term{SQL: name}, h.session.Fold(name)})
	}
	return shown, values
}

// MiniDimension has a row for each combination that some columns have had. It returns their number.
func (h *History) MiniDimension(ctx context.Context, items []string, keyName string, to Destination) (rows int64, err error) {
	columns, err := h.scope().chosen(ctx, "--mini", items)
	if err != nil {
		return 0, err
	}
	keyName = h.session.Fold(freeName(cmp.Or(keyName, miniKey), namesOf(columns)))
	r := result{columns: append([]string{keyName}, namesOf(columns)...)}
	var order []string
	for _, column := range columns {
		order = append(order, h.session.Quote(column.Name))
	}
	r.order = strings.Join(order, ", ")
	r.query, err = h.macro("mini_dimension", h.arguments(dbt.Arguments{"columns": h.byName(columns), miniKey: h.session.Quote(keyName)}))
	if err != nil {
		return 0, err
	}
	return h.deliver(ctx, r, to, func(context.Context) error { return nil })
}

func (h *History) byName(columns []named) map[string]string {
	values := map[string]string{}
	for _, column := range columns {
		values[h.session.Quote(column.Name)] = h.session.Exact(column.SQL, column.Type)
	}
	return values
}

func (h *History) deliver(ctx context.Context, r result, to Destination, check func(context.Context) error) (rows int64, err error) {
	if err := to.check(ctx, h.session, []*History{h}); err != nil {
		return 0, err
	}
	r.inspect = func(from string) error { return engine.Scan(ctx, h.session, "select count(*) from "+from, &rows) }
	err = inTransaction(ctx, h.session, func(w *work) error {
		if err := check(ctx); err != nil {
			return err
		}
		return to.deliver(ctx, w, r)
	})
	return rows, asFailureOf("the dimension", err)
}
