package duckdb

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	driver "github.com/duckdb/duckdb-go/v2"

	"asof/internal/engine"
)

// The driver gathers a whole result before it returns the first row. So Stream
// has DuckDB push the rows into a function instead. Numbering the rows makes
// that last step serial, which keeps their order.
const streamQuery = `select count(asof_sink(position, %s))
from (select row_number() over () as position, * from (
%s
) as result (%s))`

// delivery is one Stream call's state, which reaches the function through the context.
type delivery struct {
	sink    engine.Sink
	columns []engine.Column
	started bool
	row     []sql.NullString
	err     error
}

type deliveryKey struct{}

func (s *session) Stream(ctx context.Context, query string, sink engine.Sink) error {
	s.db.registerSink.Do(func() { s.db.sinkErr = driver.RegisterScalarUDF(s.conn, "asof_sink", sinkFunction{}) })
	if s.db.sinkErr != nil {
		return s.db.sinkErr
	}
	columns, err := s.Describe(ctx, query)
	if err != nil {
		return err
	}
	aliases, texts := make([]string, len(columns)), make([]string, len(columns))
	for i, column := range columns {
		aliases[i] = fmt.Sprint("c", i)
		texts[i] = "cast(" + aliases[i] + " as varchar)"
		if column.Type.Kind == engine.Nested {
			texts[i] = "cast(to_json(" + aliases[i] + ") as varchar)"
			if column.Type.Name == "JSON" {
				texts[i] = "cast(" + aliases[i] + " as varchar)"
			}
		}
	}
	d := &delivery{sink: sink, columns: columns, row: make([]sql.NullString, len(columns))}
	_, err = s.Exec(context.WithValue(ctx, deliveryKey{}, d),
		fmt.Sprintf(streamQuery, strings.Join(texts, ", "), query, strings.Join(aliases, ", ")))
	switch {
	case d.err != nil:
		return d.err
	case err != nil:
		return err
	default:
		return d.start()
	}
}

// start is put off until there is a row, so that a query that fails at once prints nothing.
func (d *delivery) start() error {
	if d.started {
		return nil
	}
	d.started = true
	return d.sink.Columns(d.columns)
}

func (d *delivery) send(chunk *driver.ChunkIteratorState) error {
	if err := d.start(); err != nil {
		return err
	}
	for row, err := range chunk.Rows() {
		if err != nil {
			return err
		}
		for i := range d.row {
			d.row[i].String, d.row[i].Valid = (*row.GetValuePtr(i + 1)).(string)
		}
		if err := d.sink.Row(d.row); err != nil {
			return err
		}
		if err := row.SetResult(true); err != nil {
			return err
		}
	}
	return nil
}

type sinkFunction struct{}

func (sinkFunction) Config() driver.ScalarFuncConfig {
	info := func(t driver.Type) driver.TypeInfo {
		info, _ := driver.NewTypeInfo(t) // fails only for types with parameters
		return info
	}
	return driver.ScalarFuncConfig{
		VariadicTypeInfo:    info(driver.TYPE_ANY),
		ResultTypeInfo:      info(driver.TYPE_BOOLEAN),
		Volatile:            true,
		SpecialNullHandling: true,
	}
}

func (sinkFunction) Executor() driver.ScalarFuncExecutor {
	return driver.ScalarFuncExecutor{ChunkContextExecutor: func(ctx context.Context, chunk *driver.ChunkIteratorState) error {
		d, ok := ctx.Value(deliveryKey{}).(*delivery)
		if !ok {
			return fmt.Errorf("asof_sink is not for use in queries")
		}
		d.err = d.send(chunk)
		return d.err
	}}
}
