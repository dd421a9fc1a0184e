package api

import (
	"cmp"
	"regexp"
	"strings"

	"asof/internal/engine"
)

// Postgres is the type of a target on PostgreSQL.
const Postgres = "postgres"

// MaxNameLength is the most bytes that a name has on PostgreSQL.
const MaxNameLength = 63

var typeModifier = regexp.MustCompile(`\(.*\)`)

// postgresColumn describes a column as information_schema does.
func postgresColumn(column engine.Column) Column {
	t := column.Type
	c := Column{Name: column.Name, DataType: typeModifier.ReplaceAllString(t.Name, "")}
	switch {
	case t.Element != nil:
		c.DataType = "ARRAY"
	case t.Kind == engine.Integer:
		c.Precision = t.Size
	case t.Kind == engine.Float:
		c.Precision = map[int]int{32: 24, 64: 53}[t.Size]
	case t.Kind == engine.Decimal:
		c.Precision, c.Scale = t.Size, t.Scale
	case t.Kind == engine.Text && c.family() == "string":
		c.Size = atoi(strings.Trim(typeModifier.FindString(t.Name), "()"))
	case t.Kind == engine.Text && t.Name != "name":
		c.DataType = "USER-DEFINED"
	}
	return c
}

func postgresQueryColumn(column engine.Column) Column {
	return Column{Name: column.Name, DataType: AdapterFor(Postgres).TranslateType(DriverType(column.Type))}
}

// DriverType is what dbt-postgres calls a type of a query's column. It tells fewer types apart than the server does.
func DriverType(t engine.Type) string {
	if t.Element != nil {
		return DriverType(*t.Element) + "ARRAY"
	}
	if t.Kind == engine.Integer && t.Size == 64 {
		return "LONGINTEGER"
	}
	return cmp.Or(map[engine.Kind]string{
		engine.Integer: "INTEGER", engine.Decimal: "DECIMAL", engine.Float: "FLOAT", engine.Text: "STRING",
		engine.Timestamp: "DATETIME", engine.TimestampTZ: "DATETIMETZ", engine.TimeOfDay: "TIME", engine.Binary: "BINARY",
	}[t.Kind], strings.ToUpper(typeModifier.ReplaceAllString(t.Name, "")))
}
