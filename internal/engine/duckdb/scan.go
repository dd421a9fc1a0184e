package duckdb

import (
	"context"

	"asof/internal/engine"
)

// ScanBindingOnce is engine.Scan for a user's query of one row, on any engine.
//
// The driver prepares each statement, and DuckDB binds one that reads a file again when it runs, so it
// works out a CSV file's dialect twice. A query that comes as a parameter is bound only when it runs.
func ScanBindingOnce(ctx context.Context, s engine.Session, query string, targets ...any) error {
	if own, isDuckDB := s.(*session); isDuckDB && own.conn.QueryRowContext(ctx, "select * from query(?)", query).Scan(targets...) == nil {
		return nil
	}
	return engine.Scan(ctx, s, query, targets...) // which also takes a pivot, and whose error quotes the query
}
