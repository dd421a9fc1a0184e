package trino

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	driver "github.com/trinodb/trino-go-client/trino"

	"asof/internal/engine"
)

// Stream puts off the columns until there is a row, so that a query that fails at once prints nothing.
func (s *session) Stream(ctx context.Context, query string, sink engine.Sink) (err error) {
	rows, err := s.Query(ctx, query)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, rows.Close()) }()
	columns, err := columnsOf(rows)
	if err != nil {
		return translate(ctx, err)
	}
	more := rows.Next()
	if err := translate(ctx, rows.Err()); err != nil {
		return err
	}
	zone, _ := time.LoadLocation(s.zone) // one that Go does not know still gives the right instants in UTC
	values, targets, cells := make([]any, len(columns)), make([]any, len(columns)), make([]sql.NullString, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	for err = sink.Columns(columns); err == nil && more; more = rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for i, value := range values {
			cells[i] = sql.NullString{String: spell(value, columns[i].Type, cmp.Or(zone, time.UTC)), Valid: value != nil}
		}
		err = sink.Row(cells)
	}
	return cmp.Or(err, translate(ctx, rows.Err()))
}

const clock = "15:04:05.999999999"

// spell gives a value the text that the other engines give it.
func spell(value any, t engine.Type, zone *time.Location) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case []byte:
		return fmt.Sprintf(`\x%x`, value)
	case float64:
		if size := math.Abs(value); size == 0 || size >= 1e-4 && size < 1e15 {
			return strconv.FormatFloat(value, 'f', -1, 64)
		}
		return strings.NewReplacer("+Inf", "Infinity", "Inf", "Infinity").Replace(strconv.FormatFloat(value, 'e', -1, 64))
	case time.Time:
		switch t.Kind {
		case engine.Date:
			return value.Format(time.DateOnly)
		case engine.TimeOfDay:
			return value.Format(clock)
		case engine.TimestampTZ:
			return strings.TrimSuffix(value.In(zone).Format(time.DateOnly+" "+clock+"-07:00"), ":00")
		case engine.Other:
			return value.Format(clock + "-07:00")
		default:
			return value.Format(time.DateOnly + " " + clock)
		}
	case bool, int64:
		return fmt.Sprint(value)
	default:
		encoded, _ := json.Marshal(plain(value)) // it came as JSON
		return string(encoded)
	}
}

// plain turns the driver's rows within a nested value into objects.
func plain(value any) any {
	switch value := value.(type) {
	case driver.Row:
		fields := map[string]any{}
		for i := range value.Len() {
			fields[cmp.Or(value.Name(i), fmt.Sprint("field", i))] = plain(value.Value(i))
		}
		return fields
	case []any:
		for i := range value {
			value[i] = plain(value[i])
		}
	case map[string]any:
		for key := range value {
			value[key] = plain(value[key])
		}
	case float64:
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return spell(value, engine.Type{}, nil)
		}
	}
	return value
}
