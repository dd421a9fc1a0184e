package engine

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// StreamRows is Session.Stream for a driver that holds few rows at a time. plain turns the driver's own values into usual ones.
// The columns wait until there is a row, so that a query that fails at once prints nothing.
func StreamRows(rows *sql.Rows, columns []Column, zone string, sink Sink, plain func(any, Type) any) (err error) {
	more := rows.Next()
	if err := rows.Err(); err != nil {
		return err
	}
	place, _ := time.LoadLocation(zone) // one that Go does not know still gives the right instants in UTC
	values, targets, cells := make([]any, len(columns)), make([]any, len(columns)), make([]sql.NullString, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	for err = sink.Columns(columns); err == nil && more; more = rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for i, value := range values {
			cells[i] = sql.NullString{String: Spell(plain(value, columns[i].Type), columns[i].Type, cmp.Or(place, time.UTC)), Valid: value != nil}
		}
		err = sink.Row(cells)
	}
	return cmp.Or(err, rows.Err())
}

const clock = "15:04:05.999999999"

// Spell gives a value from a driver the text that DuckDB and PostgreSQL give it.
func Spell(value any, t Type, zone *time.Location) string {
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
		case Date:
			return value.Format(time.DateOnly)
		case TimeOfDay:
			return value.Format(clock)
		case TimestampTZ:
			return strings.TrimSuffix(value.In(zone).Format(time.DateOnly+" "+clock+"-07:00"), ":00")
		case Other:
			return value.Format(clock + "-07:00")
		default:
			return value.Format(time.DateOnly + " " + clock)
		}
	case bool, int64:
		return fmt.Sprint(value)
	default:
		encoded, _ := json.Marshal(value) // it came as JSON
		return string(encoded)
	}
}
