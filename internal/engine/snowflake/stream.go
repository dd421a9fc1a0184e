package snowflake

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/big"
	"strconv"

	driver "github.com/snowflakedb/gosnowflake"

	"asof/internal/engine"
)

// Stream asks for higher precision, without which the driver passes a decimal through a float.
func (s *session) Stream(ctx context.Context, query string, sink engine.Sink) (err error) {
	rows, err := s.Query(driver.WithHigherPrecision(ctx), query) //nolint:rowserrcheck // StreamRows does
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, rows.Close()) }()
	types, err := rows.ColumnTypes()
	if err != nil {
		return translate(ctx, err)
	}
	columns := make([]engine.Column, len(types))
	for i, t := range types {
		name := t.DatabaseTypeName()
		if digits, scale, _ := t.DecimalSize(); name == "FIXED" {
			name = fmt.Sprintf("%s(%d,%d)", name, digits, scale)
		}
		columns[i] = engine.Column{Name: t.Name(), Type: s.ParseType(name)}
	}
	return translate(ctx, engine.StreamRows(rows, columns, s.zone, sink, plain))
}

// plain evens out the driver's values, which differ as the server sends Arrow or JSON.
func plain(value any, t engine.Type) any {
	switch value := value.(type) {
	case big.Int:
		return value.String()
	case *big.Int:
		return value.String()
	case big.Float:
		return value.Text('f', t.Scale)
	case *big.Float:
		return value.Text('f', t.Scale)
	case string:
		switch t.Kind {
		case engine.Boolean:
			return value == "1" || value == "true"
		case engine.Float:
			if number, err := strconv.ParseFloat(value, 64); err == nil {
				return number
			}
		case engine.Nested:
			var compact bytes.Buffer
			if json.Compact(&compact, []byte(value)) == nil {
				return compact.String()
			}
		}
	}
	return value
}
