package postgres

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"asof/internal/engine"
)

// plainTypes has each type under the name that format_type gives it, and the catalog's short one.
var plainTypes = []struct {
	short string
	engine.Type
}{
	{"bool", engine.Type{Name: "boolean", Kind: engine.Boolean}},
	{"int2", engine.Type{Name: "smallint", Kind: engine.Integer, Size: 16}},
	{"int4", engine.Type{Name: "integer", Kind: engine.Integer, Size: 32}},
	{"int8", engine.Type{Name: "bigint", Kind: engine.Integer, Size: 64}},
	{"decimal", engine.Type{Name: "numeric", Kind: engine.Decimal}},
	{"float4", engine.Type{Name: "real", Kind: engine.Float, Size: 32}},
	{"float8", engine.Type{Name: "double precision", Kind: engine.Float, Size: 64}},
	{"text", engine.Type{Name: "text", Kind: engine.Text}},
	{"varchar", engine.Type{Name: "character varying", Kind: engine.Text}},
	{"citext", engine.Type{Name: "citext", Kind: engine.Text}},
	{"bpchar", engine.Type{Name: "character", Kind: engine.Text, Size: -1}},
	{"name", engine.Type{Name: "name", Kind: engine.Text, Size: -1}},
	{"date", engine.Type{Name: "date", Kind: engine.Date}},
	{"timestamp", engine.Type{Name: "timestamp without time zone", Kind: engine.Timestamp, Scale: 6}},
	{"timestamptz", engine.Type{Name: "timestamp with time zone", Kind: engine.TimestampTZ, Scale: 6}},
	{"time", engine.Type{Name: "time without time zone", Kind: engine.TimeOfDay, Scale: 6}},
	{"uuid", engine.Type{Name: "uuid", Kind: engine.UUID}},
	{"bytea", engine.Type{Name: "bytea", Kind: engine.Binary}},
	{"json", engine.Type{Name: "json", Kind: engine.Nested}},
	{"jsonb", engine.Type{Name: "jsonb", Kind: engine.Nested}},
}

var modifier = regexp.MustCompile(`\((\d+)(?:, *(-?\d+))?\)`)

func (d dialect) ParseType(name string) engine.Type {
	if element, isArray := strings.CutSuffix(name, "[]"); isArray {
		return engine.Type{Name: name, Kind: engine.Nested, Element: new(d.ParseType(element))}
	}
	base := strings.ToLower(modifier.ReplaceAllString(name, ""))
	var t engine.Type
	for _, plain := range plainTypes {
		if base == plain.Name || base == plain.short {
			t = plain.Type
		}
	}
	t.Name = name
	if numbers := modifier.FindStringSubmatch(name); numbers != nil {
		first, _ := strconv.Atoi(numbers[1])
		second, _ := strconv.Atoi(numbers[2]) // zero if there is none
		switch {
		case t.Kind == engine.Decimal, t.Kind == engine.Text && t.Size == 0:
			t.Size, t.Scale = first, second
		case t.Scale > 0:
			t.Scale = first
		}
	}
	return t
}

func (dialect) TypeName(t engine.Type) string {
	switch {
	case t.Name != "":
		return t.Name
	case t.Kind == engine.Decimal && t.Size > 0:
		return fmt.Sprintf("numeric(%d,%d)", t.Size, t.Scale)
	}
	for _, plain := range plainTypes {
		if t.Name = plain.Name; t == plain.Type {
			return plain.Name
		}
	}
	panic(fmt.Sprintf("PostgreSQL has no type of kind %d and size %d", t.Kind, t.Size))
}

// hasExactEquality is true of the types that need neither a collation nor a cast to be compared.
func hasExactEquality(t engine.Type) bool {
	switch t.Kind {
	case engine.Text:
		isEnum := t.Size < 0 && dialect{}.ParseType(t.Name).Kind == engine.Other
		return isEnum
	case engine.Nested:
		return t.Name == "jsonb" || t.Element != nil && hasExactEquality(*t.Element)
	case engine.Other:
		return slices.Contains([]string{"inet", "cidr", "macaddr", "oid"}, t.Name) // not interval, to which a month is 30 days
	default:
		return true
	}
}
