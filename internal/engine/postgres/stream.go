package postgres

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"asof/internal/engine"
)

func (s *session) Stream(ctx context.Context, query string, sink engine.Sink) error {
	columns, err := s.Describe(ctx, query)
	if err != nil {
		return err
	}
	query = respelled(query, len(columns), func(i int, cell string) string {
		if columns[i].Type.Element != nil {
			return "to_json(" + cell + ")"
		}
		return cell
	})
	reading, stop := context.WithCancel(ctx)
	defer stop()
	return orCancelled(ctx, s.wire(func(conn *pgconn.PgConn) error {
		result := conn.ExecParams(reading, query, nil, nil, nil, nil)
		rows, sinkErr := deliver(result, columns, sink)
		if sinkErr != nil {
			stop() // or the rest would be read to no purpose
		}
		_, err := result.Close()
		if err = cmp.Or(sinkErr, err); err != nil || rows > 0 {
			return err
		}
		return sink.Columns(columns)
	}))
}

// deliver puts off the columns until there is a row, so that a query that fails at once prints nothing.
func deliver(result *pgconn.ResultReader, columns []engine.Column, sink engine.Sink) (rows int64, err error) {
	row := make([]sql.NullString, len(columns))
	for ; err == nil && result.NextRow(); rows++ {
		if rows == 0 {
			if err := sink.Columns(columns); err != nil {
				return 0, err
			}
		}
		for i, value := range result.Values() {
			row[i] = sql.NullString{String: string(value), Valid: value != nil}
			if value != nil && columns[i].Type.Kind == engine.Boolean {
				row[i].String = fmt.Sprint(value[0] == 't')
			}
		}
		err = sink.Row(row)
	}
	return rows, err
}

// respelled passes each of a query's columns through spell. A query that this would not change is left as it is.
func respelled(query string, width int, spell func(i int, cell string) string) string {
	aliases, cells := make([]string, width), make([]string, width)
	changed := false
	for i := range width {
		aliases[i] = fmt.Sprint("c", i)
		cells[i] = spell(i, aliases[i])
		changed = changed || cells[i] != aliases[i]
	}
	if !changed {
		return query
	}
	return fmt.Sprintf("select %s from (\n%s\n) as result (%s)", strings.Join(cells, ", "), query, strings.Join(aliases, ", "))
}
