package duckdb_test

import (
	"strings"
	"testing"

	"asof/internal/engine"
	"asof/internal/engine/duckdb"
)

func TestCommonTypes(t *testing.T) {
	for _, line := range []string{
		"INTEGER + BIGINT = BIGINT",
		"UINTEGER + SMALLINT = BIGINT",
		"UBIGINT + TINYINT = DECIMAL(20,0)",
		"INTEGER + DECIMAL(5,2) = DECIMAL(12,2)",
		"DECIMAL(10,2) + DECIMAL(6,4) = DECIMAL(12,4)",
		"DECIMAL(38,0) + DECIMAL(6,4) = none",
		"HUGEINT + DECIMAL(6,4) = none",
		"INTEGER + FLOAT = DOUBLE",
		"BIGINT + DOUBLE = none",
		"DECIMAL(6,4) + DOUBLE = none",
		"DATE + TIMESTAMP = TIMESTAMP",
		"TIMESTAMP_MS + TIMESTAMP = TIMESTAMP",
		"TIMESTAMP + TIMESTAMP WITH TIME ZONE = none",
		"INTEGER + VARCHAR = none",
		"BOOLEAN + INTEGER = none",
		"ENUM('a') + ENUM('a', 'b') = VARCHAR",
		"INTEGER[] + BIGINT[] = BIGINT[]",
		"UUID + UUID = UUID",
		"STRUCT(a INTEGER) + STRUCT(b INTEGER) = none",
	} {
		pair, want, _ := strings.Cut(line, " = ")
		a, b, _ := strings.Cut(pair, " + ")
		for _, order := range [][2]string{{a, b}, {b, a}} {
			got := "none"
			if common, ok := engine.Common(duckdb.ParseType(order[0]), duckdb.ParseType(order[1])); ok {
				got = duckdb.Dialect().TypeName(common)
			}
			if got != want {
				t.Errorf("%s and %s have %s in common, want %s", order[0], order[1], got, want)
			}
		}
	}
}
