package query

import (
	"context"

	"asof/internal/engine"
	"asof/internal/report"
)

// result is a query on its way to a Destination.
type result struct {
	query   string
	columns []string
	// order is for destinations that have one. It may name further columns of the query.
	order string
	// zone is that of the versions' times, if the rows are versions.
	zone string
	// inspect, if set, gets a relation that holds the rows.
	inspect func(from string) error
}

func (r result) selectFrom(d engine.Dialect, from string, ordered bool) string {
	return render("result", map[string]any{"D": d, "Columns": r.columns, "From": from, "Order": r.order, "Ordered": ordered})
}

func (r result) subquery() string { return "(\n" + r.query + "\n) as result" }

func (r result) look(from string) error {
	if r.inspect == nil {
		return nil
	}
	return r.inspect(from)
}

// Destination is where a join or a dimension goes: Printed, File or Stored.
type Destination interface {
	// check fails before any work is done.
	check(ctx context.Context, session engine.Session, inputs []*History) error
	deliver(ctx context.Context, w *work, r result) error
}

// Printed sends the rows to a report.
type Printed struct{ Rows *report.Rows }

func (Printed) check(context.Context, engine.Session, []*History) error { return nil }

func (p Printed) deliver(ctx context.Context, w *work, r result) (err error) {
	from := r.subquery()
	if r.inspect != nil {
		if from, err = w.keep(ctx, "result", r.query); err != nil {
			return err
		}
	}
	if err := r.look(from); err != nil {
		return err
	}
	return w.Stream(ctx, r.selectFrom(w, from, true), p.Rows)
}
