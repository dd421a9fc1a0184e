package trino

import (
	"database/sql"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"asof/internal/engine"
)

// plainTypes has Iceberg's first. Asof's own types take the first name that fits.
var plainTypes = []engine.Type{
	{Name: "boolean", Kind: engine.Boolean},
	{Name: "integer", Kind: engine.Integer, Size: 32},
	{Name: "bigint", Kind: engine.Integer, Size: 64},
	{Name: "real", Kind: engine.Float, Size: 32},
	{Name: "double", Kind: engine.Float, Size: 64},
	{Name: "varchar", Kind: engine.Text},
	{Name: "date", Kind: engine.Date},
	{Name: "timestamp(6)", Kind: engine.Timestamp, Scale: 6},
	{Name: "timestamp(6) with time zone", Kind: engine.TimestampTZ, Scale: 6},
	{Name: "time(6)", Kind: engine.TimeOfDay, Scale: 6},
	{Name: "uuid", Kind: engine.UUID},
	{Name: "varbinary", Kind: engine.Binary},
	{Name: "tinyint", Kind: engine.Integer, Size: 8},
	{Name: "smallint", Kind: engine.Integer, Size: 16},
	{Name: "char", Kind: engine.Text, Size: -1},
	{Name: "decimal", Kind: engine.Decimal},
	{Name: "json", Kind: engine.Nested},
}

var modifier = regexp.MustCompile(`\((\d+)(?:, *(\d+))?\)`)

func (d dialect) ParseType(name string) engine.Type {
	name = strings.ToLower(name)
	if element, isArray := strings.CutPrefix(name, "array("); isArray {
		return engine.Type{Name: name, Kind: engine.Nested, Element: new(d.ParseType(strings.TrimSuffix(element, ")")))}
	}
	if strings.HasPrefix(name, "map(") || strings.HasPrefix(name, "row(") {
		return engine.Type{Name: name, Kind: engine.Nested}
	}
	var t engine.Type
	for _, plain := range plainTypes {
		if modifier.ReplaceAllString(plain.Name, "") == modifier.ReplaceAllString(name, "") {
			t = plain
		}
	}
	t.Name = name
	if numbers := modifier.FindStringSubmatch(name); numbers != nil {
		first, _ := strconv.Atoi(numbers[1])
		second, _ := strconv.Atoi(numbers[2]) // zero if there is none
		if t.Scale > 0 {
			t.Scale = first
		} else if t.Size == 0 {
			t.Size, t.Scale = first, second
		}
	}
	return t
}

// TypeName gives a type that asof made up the name of one that Iceberg has. JSON is text there.
func (dialect) TypeName(t engine.Type) string {
	switch {
	case t.Name != "":
		return t.Name
	case t.Kind == engine.Decimal && t.Size > 0:
		return fmt.Sprintf("decimal(%d,%d)", t.Size, t.Scale)
	}
	for _, plain := range plainTypes {
		if plain.Kind == t.Kind && plain.Size >= t.Size && t.Kind != engine.Nested && t.Kind != engine.Decimal {
			return plain.Name
		}
	}
	return "varchar"
}

// These match a type's name, alone or within that of an array, a map or a row.
var (
	textType    = regexp.MustCompile(`\b(?:varchar\(\d+\)|char\(\d+\)|unknown)([,)]|$)`)
	smallType   = regexp.MustCompile(`\b(?:tinyint|smallint)([,)]|$)`)
	coarseType  = regexp.MustCompile(`\b(time|timestamp)\([0-5]\)`)
	foreignType = regexp.MustCompile(`\bjson([,)]|$)|\btime(stamp)?\(([7-9]|\d\d)\)|\btime\(\d\) with`)
)

func (d dialect) Storable(t engine.Type) (engine.Type, bool) {
	if t.Name == "" {
		return t, true
	}
	name := coarseType.ReplaceAllString(smallType.ReplaceAllString(textType.ReplaceAllString(t.Name, "varchar$1"), "integer$1"), "$1(6)")
	t = d.ParseType(name)
	return t, t.Kind != engine.Other && !foreignType.MatchString(name)
}

func columnsOf(rows *sql.Rows) ([]engine.Column, error) {
	types, err := rows.ColumnTypes()
	columns := make([]engine.Column, len(types))
	for i, t := range types {
		name := strings.ToLower(t.DatabaseTypeName())
		if length, isSized := t.Length(); isSized && length < math.MaxInt32 {
			name = fmt.Sprintf("%s(%d)", name, length)
		}
		if precision, scale, isSized := t.DecimalSize(); isSized && name == "decimal" {
			name = fmt.Sprintf("%s(%d,%d)", name, precision, scale)
		} else if isSized {
			word, zone, _ := strings.Cut(name, " ")
			name = strings.TrimSpace(fmt.Sprintf("%s(%d) %s", word, precision, zone))
		}
		columns[i] = engine.Column{Name: t.Name(), Type: dialect{}.ParseType(name)}
	}
	return columns, err
}
