package api

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/google/uuid"
	"go.starlark.net/starlark"

	"asof/internal/engine"
	"asof/internal/jinja"
	"asof/internal/jinja/pymodules"
)

// Fill runs statements and keeps the last one's result.
func (t *Table) Fill(ctx context.Context, session engine.Session, statements string) (err error) {
	zone, err := sessionZone(ctx, session)
	if err != nil {
		return err
	}
	if AdapterFor(session.Name()).fetchesText {
		return engine.Run(ctx, session, statements, &textSink{table: t, zone: zone})
	}
	rows, err := session.Query(ctx, statements)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Err(), rows.Close()) }()
	columns, err := rows.ColumnTypes()
	cells, targets := make([]any, len(columns)), make([]any, len(columns))
	for i, column := range columns {
		t.Names, targets[i] = append(t.Names, column.Name()), &cells[i]
	}
	for err == nil && rows.Next() {
		err = rows.Scan(targets...)
		row := make(starlark.Tuple, len(cells))
		for i, cell := range cells {
			row[i] = cellValue(cell, columns[i], zone)
		}
		t.Rows = append(t.Rows, row)
	}
	return err
}

func sessionZone(ctx context.Context, session engine.Session) (*time.Location, error) {
	name, err := session.Zone(ctx)
	zone, _ := time.LoadLocation(name) // one that Go does not know still gives the right instants in UTC
	return cmp.Or(zone, time.UTC), err
}

// interval has the fields of the driver's own type, which only the engine may import.
type interval struct {
	Days, Months int32
	Micros       int64
}

// cellValue gives a cell the type that it has in dbt, where fractions are decimals and nested values are JSON.
func cellValue(cell any, column *sql.ColumnType, zone *time.Location) starlark.Value {
	typeName := column.DatabaseTypeName()
	switch cell := cell.(type) {
	case time.Time:
		switch typeName {
		case "DATE":
			return pymodules.Date(cell)
		case "TIME":
			return pymodules.Time(cell)
		case "TIMESTAMPTZ":
			return pymodules.Datetime(cell.In(zone))
		}
		return pymodules.NaiveDatetime(cell)
	case []byte:
		if id, err := uuid.FromBytes(cell); err == nil && typeName == "UUID" {
			return starlark.String(id.String())
		}
	case []any, map[string]any:
		if text, err := jinja.JSON(jinja.FromGo(cell), false); err == nil {
			return starlark.String(text)
		}
	}
	if span := reflect.ValueOf(cell); cell != nil && span.CanConvert(reflect.TypeFor[interval]()) {
		parts := span.Convert(reflect.TypeFor[interval]()).Interface().(interval)
		return pymodules.Timedelta(int64(parts.Months)*30+int64(parts.Days), parts.Micros)
	}
	value := jinja.FromGo(cell)
	var precision, scale int
	if n, _ := fmt.Sscanf(typeName, "DECIMAL(%d,%d)", &precision, &scale); n > 0 || typeName == "DOUBLE" || typeName == "FLOAT" {
		return cmp.Or(jinja.Decimal(jinja.Str(value), scale), value)
	}
	return value
}
