package engine

import (
	"context"
	"database/sql"
	"errors"
)

// Each calls visit once for every row of a small result.
func Each(ctx context.Context, s Session, query string, visit func(*sql.Rows) error) (err error) {
	rows, err := s.Query(ctx, query)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Scan reads a result of at most one row. With no row, the targets keep their values.
func Scan(ctx context.Context, s Session, query string, targets ...any) error {
	return Each(ctx, s, query, func(row *sql.Rows) error { return row.Scan(targets...) })
}

// Strings reads a small result of one text column that is never NULL.
func Strings(ctx context.Context, s Session, query string) ([]string, error) {
	var values []string
	err := Each(ctx, s, query, func(row *sql.Rows) error {
		values = append(values, "")
		return row.Scan(&values[len(values)-1])
	})
	return values, err
}
