package query

import (
	"context"
	"errors"

	"asof/internal/engine"
	"asof/internal/engine/duckdb"
)

// work is a transaction that is tuned for large joins, with the scratch tables made in it.
type work struct {
	engine.Session
	scratches []string
}

func inTransaction(ctx context.Context, session engine.Session, do func(*work) error) error {
	w := &work{Session: session}
	err := w.begin(ctx)
	if err == nil {
		err = do(w)
	}
	for i := 0; i < len(w.scratches) && err == nil; i++ {
		_, err = w.Exec(ctx, "drop table "+w.scratches[i])
	}
	if err != nil {
		return errors.Join(err, w.Rollback())
	}
	return w.Commit(ctx)
}

func (w *work) begin(ctx context.Context) error {
	if err := w.Begin(ctx, engine.Relation{}); err != nil {
		return err
	}
	return w.TuneForLargeJoins(ctx)
}

// keep stores a query's rows until the work ends.
func (w *work) keep(ctx context.Context, purpose, query string) (table string, err error) {
	table, createAs := w.Scratch(engine.Relation{}, purpose)
	w.scratches = append(w.scratches, table)
	_, err = w.Exec(ctx, createAs+"\n"+query)
	return table, err
}

// isEmbedded reports whether an engine reads and writes files itself. For one that does not, a DuckDB in memory does so.
func isEmbedded(d engine.Dialect) bool { return d.Name() == duckdb.Dialect().Name() }
