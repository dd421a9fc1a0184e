package snowflake

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"asof/internal/engine"
)

// These are the lengths that Snowflake gives a text or bytes of no stated length, or once gave.
const (
	anyText  = 16 << 20
	anyBytes = 8 << 20
)

var typeSpelling = regexp.MustCompile(`^([A-Z_0-9 ]+?)(?:\((\d+)(?:, *(\d+))?\))?(?: COLLATE .*)?$`)

// ParseType gives each type one name, whichever of its synonyms it is given.
func (dialect) ParseType(name string) engine.Type {
	name = strings.ToUpper(name)
	parts := typeSpelling.FindStringSubmatch(name)
	if parts == nil {
		return engine.Type{Name: name}
	}
	number := func(part, otherwise int) int {
		if n, err := strconv.Atoi(parts[part]); err == nil {
			return n
		}
		return otherwise
	}
	clock := func(word string, kind engine.Kind) engine.Type {
		return engine.Type{Name: fmt.Sprintf("%s(%d)", word, number(2, 9)), Kind: kind, Scale: number(2, 9)}
	}
	is := func(words string) bool { return slices.Contains(strings.Split(words, ","), parts[1]) }
	switch {
	case is("NUMBER,FIXED,DECIMAL,NUMERIC,INT,INTEGER,BIGINT,SMALLINT,TINYINT"):
		size, scale := number(2, engine.MaxDigits), number(3, 0)
		return engine.Type{Name: fmt.Sprintf("NUMBER(%d,%d)", size, scale), Kind: engine.Decimal, Size: size, Scale: scale}
	case is("FLOAT,FLOAT4,FLOAT8,REAL,DOUBLE,DOUBLE PRECISION"):
		return engine.Type{Name: "FLOAT", Kind: engine.Float, Size: 64}
	case is("VARCHAR,TEXT,STRING"):
		if size := number(2, anyText); size < anyText {
			return engine.Type{Name: fmt.Sprintf("VARCHAR(%d)", size), Kind: engine.Text, Size: max(size, 1)}
		}
		return engine.Type{Name: "VARCHAR", Kind: engine.Text}
	case is("BINARY") && number(2, anyBytes) >= anyBytes:
		return engine.Type{Name: "BINARY", Kind: engine.Binary}
	case is("TIMESTAMP_NTZ,TIMESTAMP,DATETIME"):
		return clock("TIMESTAMP_NTZ", engine.Timestamp)
	case is("TIMESTAMP_TZ,TIMESTAMP_LTZ"):
		return clock(parts[1], engine.TimestampTZ)
	case is("TIME"):
		return clock(parts[1], engine.TimeOfDay)
	}
	return engine.Type{Name: name, Kind: map[string]engine.Kind{
		"BOOLEAN": engine.Boolean, "DATE": engine.Date, "BINARY": engine.Binary, "UUID": engine.UUID,
		"VARIANT": engine.Nested, "OBJECT": engine.Nested, "ARRAY": engine.Nested,
	}[parts[1]]}
}

// TypeName gives a time the nine digits that dbt's tables have. An integer keeps room for a fraction to come.
func (dialect) TypeName(t engine.Type) string {
	switch {
	case t.Name != "":
		return t.Name
	case t.Kind == engine.Integer:
		return fmt.Sprintf("NUMBER(%d,0)", min(t.WholeDigits(), engine.MaxDigits))
	case t.Kind == engine.Decimal && t.Size > 0:
		return fmt.Sprintf("NUMBER(%d,%d)", t.Size, t.Scale)
	}
	if name, found := map[engine.Kind]string{
		engine.Boolean: "BOOLEAN", engine.Float: "FLOAT", engine.Date: "DATE", engine.Binary: "BINARY", engine.Nested: "VARIANT",
		engine.Timestamp: "TIMESTAMP_NTZ(9)", engine.TimestampTZ: "TIMESTAMP_TZ(9)", engine.TimeOfDay: "TIME(9)",
	}[t.Kind]; found {
		return name
	}
	return "VARCHAR"
}

// Storable leaves out the types that a run cannot be sure to compare and group: GEOGRAPHY, VECTOR, MAP and their like.
func (d dialect) Storable(t engine.Type) (engine.Type, bool) {
	if t.Name == "" {
		return d.ParseType(d.TypeName(t)), true
	}
	if t.Kind == engine.Binary { // such a column could not be lengthened
		return d.ParseType("BINARY"), true
	}
	return t, t.Kind != engine.Other
}
