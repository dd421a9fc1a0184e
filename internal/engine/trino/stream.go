package trino

import (
	"cmp"
	"context"
	"fmt"
	"math"

	driver "github.com/trinodb/trino-go-client/trino"

	"asof/internal/engine"
)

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
	return translate(ctx, engine.StreamRows(rows, columns, s.zone, sink, func(value any, _ engine.Type) any { return plain(value) }))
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
			return engine.Spell(value, engine.Type{}, nil)
		}
	}
	return value
}
