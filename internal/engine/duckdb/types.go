package duckdb

import (
	"fmt"
	"strings"

	"asof/internal/engine"
)

var plainTypes = []engine.Type{
	{Name: "BOOLEAN", Kind: engine.Boolean},
	{Name: "TINYINT", Kind: engine.Integer, Size: 8},
	{Name: "SMALLINT", Kind: engine.Integer, Size: 16},
	{Name: "INTEGER", Kind: engine.Integer, Size: 32},
	{Name: "BIGINT", Kind: engine.Integer, Size: 64},
	{Name: "HUGEINT", Kind: engine.Integer, Size: 128},
	{Name: "UTINYINT", Kind: engine.Integer, Size: 8, Unsigned: true},
	{Name: "USMALLINT", Kind: engine.Integer, Size: 16, Unsigned: true},
	{Name: "UINTEGER", Kind: engine.Integer, Size: 32, Unsigned: true},
	{Name: "UBIGINT", Kind: engine.Integer, Size: 64, Unsigned: true},
	{Name: "UHUGEINT", Kind: engine.Integer, Size: 128, Unsigned: true},
	{Name: "FLOAT", Kind: engine.Float, Size: 32},
	{Name: "DOUBLE", Kind: engine.Float, Size: 64},
	{Name: "VARCHAR", Kind: engine.Text},
	{Name: "DATE", Kind: engine.Date},
	{Name: "TIMESTAMP_S", Kind: engine.Timestamp},
	{Name: "TIMESTAMP_MS", Kind: engine.Timestamp, Scale: 3},
	{Name: "TIMESTAMP", Kind: engine.Timestamp, Scale: 6},
	{Name: "TIMESTAMP_NS", Kind: engine.Timestamp, Scale: 9},
	{Name: "TIMESTAMP WITH TIME ZONE", Kind: engine.TimestampTZ, Scale: 6},
	{Name: "TIME", Kind: engine.TimeOfDay, Scale: 6},
	{Name: "UUID", Kind: engine.UUID},
	{Name: "BLOB", Kind: engine.Binary},
	{Name: "JSON", Kind: engine.Nested},
}

// ParseType reads a type's name as DESCRIBE spells it.
func ParseType(name string) engine.Type {
	for _, t := range plainTypes {
		if t.Name == name {
			return t
		}
	}
	t := engine.Type{Name: name}
	switch {
	case strings.HasSuffix(name, "[]"):
		element := ParseType(strings.TrimSuffix(name, "[]"))
		t.Kind, t.Element = engine.Nested, &element
	case strings.HasSuffix(name, "]"), strings.HasPrefix(name, "STRUCT("), strings.HasPrefix(name, "MAP("):
		t.Kind = engine.Nested
	case strings.HasPrefix(name, "ENUM("):
		t.Kind, t.Size = engine.Text, -1
	default:
		if _, err := fmt.Sscanf(name, "DECIMAL(%d,%d)", &t.Size, &t.Scale); err == nil {
			t.Kind = engine.Decimal
		}
	}
	return t
}

func (dialect) ParseType(name string) engine.Type { return ParseType(name) }

func (dialect) TypeName(t engine.Type) string {
	if t.Name != "" {
		return t.Name
	}
	if t.Kind == engine.Decimal {
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Size, t.Scale)
	}
	for _, plain := range plainTypes {
		if t.Name = plain.Name; t == plain {
			return plain.Name
		}
	}
	panic(fmt.Sprintf("DuckDB has no type of kind %d and size %d", t.Kind, t.Size))
}
