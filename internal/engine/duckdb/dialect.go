package duckdb

import (
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
)

type dialect struct{ engine.PlainSpelling }

// Dialect returns DuckDB's spelling, for use without a session.
func Dialect() engine.Dialect { return dialect{} }

func (dialect) Name() string { return "duckdb" }

func (dialect) Literal(text string) string {
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.Contains(text, "\x00") { // a NUL would end the statement
		return "(" + strings.ReplaceAll(quoted, "\x00", "' || chr(0) || '") + ")"
	}
	return quoted
}

func (d dialect) Convert(value string, _, to engine.Type) string {
	return "cast(" + value + " as " + d.TypeName(to) + ")"
}

func (d dialect) InZone(value string, _ engine.Type, zone string) string {
	return "timezone(" + d.Literal(zone) + ", " + value + ")"
}

func (dialect) AddMicroseconds(timestamp string, _ engine.Type, count string) string {
	return timestamp + " + to_microseconds(" + count + ")"
}

func (dialect) QuickHash(text string) string { return "hash(" + text + ")" }

func (dialect) Exact(value string, t engine.Type) string {
	if t.Kind == engine.Text && t.Size == 0 {
		return value + ` collate "C"` // a column's own collation may ignore case or accents
	}
	return value
}

func (dialect) JoinOrBothNull(left, right string) string {
	return left + " is not distinct from " + right
}

func (dialect) RowID(_ engine.Entry, columns []engine.Column) string {
	if slices.ContainsFunc(columns, func(c engine.Column) bool { return strings.EqualFold(c.Name, "rowid") }) {
		return ""
	}
	return "rowid"
}

func (dialect) Scratch(_ engine.Relation, purpose string) (name, createAs string) {
	name = "temp.main.asof_" + purpose
	return name, "create or replace temp table " + name + " as"
}

func (d dialect) Sift(beside engine.Relation, purpose string, sieve engine.Sieve) (name, statements string) {
	name, createAs := d.Scratch(beside, purpose)
	return name, createAs + "\n" + engine.GroupByColumns(sieve)
}

func (d dialect) CreateSchema(of engine.Relation) string {
	return "create schema if not exists " + of.Beside("").SQL(d)
}

// CreateTable spells out the columns, or they would take on the collation of Exact.
func (d dialect) CreateTable(table string, columns []engine.Column, query string) string {
	definitions := make([]string, len(columns))
	for i, column := range columns {
		definitions[i] = column.Name + " " + d.TypeName(column.Type)
	}
	return fmt.Sprintf("create table %s (\n  %s\n);\ninsert into %[1]s\n%[3]s", table, strings.Join(definitions, ",\n  "), query)
}

func (dialect) CreateIndex(engine.Index) string { return "" }

func (d dialect) Rename(kind string, from engine.Relation, to string) string {
	return fmt.Sprintf("alter %s if exists %s rename to %s", kind, from.SQL(d), d.Quote(to))
}

func (d dialect) AddFilledColumn(table, column string, t engine.Type, value string) string {
	return fmt.Sprintf("alter table %s add column %s %s default %s", table, column, d.TypeName(t), value)
}

func (d dialect) ChangeType(table, column string, to engine.Type) string {
	return fmt.Sprintf("alter table %s alter column %s type %s", table, column, d.TypeName(to))
}

// Narrow is for engine.Narrowing.
func (d dialect) Narrow(table, column string, to engine.Type) string {
	return fmt.Sprintf("%s using try_cast(%s as %s)", d.ChangeType(table, column, to), column, d.TypeName(to))
}

// Overwrite moves scattered rows to the table's end. An update would have the commit
// compress these columns again for every row group, which is most of the table.
func (d dialect) Overwrite(o engine.Overwrite) string {
	if !o.Scattered {
		return engine.UpdateInPlace(o)
	}
	moved, createAs := d.Scratch(engine.Relation{}, "moved")
	return render("move rows", map[string]any{"O": o, "Moved": moved, "CreateAs": createAs})
}

func (dialect) Digest(values string) string { return "cast(sum(hash(" + values + ")) as varchar)" }

// DisableOptimizer returns a statement that turns one off, beside those that are off already.
func DisableOptimizer(name string) string {
	return "set disabled_optimizers = concat_ws(',', nullif(current_setting('disabled_optimizers'), ''), " + dialect{}.Literal(name) + ")"
}
