package postgres

import (
	"fmt"
	"strings"

	"asof/internal/engine"
)

type dialect struct {
	engine.PlainSpelling
	// version is server_version_num, and zero without a session.
	version int
	// scratchSuffix keeps this session's plain scratch tables apart from those of others.
	scratchSuffix string
	// lacksTemp is set for a role that may create no temporary tables, and mayCreate
	// for one that may create plain ones beside the table that it has locked.
	lacksTemp, mayCreate bool
}

// Dialect returns PostgreSQL's spelling, for use without a session.
func Dialect() engine.Dialect { return dialect{} }

func (dialect) Name() string { return "postgres" }

func (dialect) Quote(name string) string {
	return `"` + strings.ReplaceAll(withoutNUL(name), `"`, `""`) + `"`
}

// Literal means the same whatever standard_conforming_strings says.
func (dialect) Literal(text string) string {
	quoted := "'" + strings.ReplaceAll(withoutNUL(text), "'", "''") + "'"
	if strings.Contains(text, `\`) {
		return "E" + strings.ReplaceAll(quoted, `\`, `\\`)
	}
	return quoted
}

// withoutNUL replaces the one character that the server can neither store nor be sent.
func withoutNUL(text string) string { return strings.ReplaceAll(text, "\x00", "\uFFFD") }

func (d dialect) Convert(value string, _, to engine.Type) string {
	return "cast(" + value + " as " + d.TypeName(to) + ")"
}

func (d dialect) InZone(value string, _ engine.Type, zone string) string {
	return "timezone(" + d.Literal(zone) + ", " + value + ")"
}

func (dialect) AddMicroseconds(timestamp string, _ engine.Type, count string) string {
	return timestamp + " + (" + count + ") * interval '1 microsecond'"
}

func (dialect) QuickHash(text string) string { return "hashtextextended(" + text + ", 0)" }

// Exact compares text in the database's collation, which unlike a column's always tells
// all texts apart. Types with no equality, or with a loose one, are compared as text.
func (d dialect) Exact(value string, t engine.Type) string {
	switch {
	case hasExactEquality(t):
		return value
	case t.Element != nil && t.Element.Kind == engine.Text:
		return "cast(" + value + ` as text[]) collate "default"`
	default:
		return "cast(" + value + ` as text) collate "default"`
	}
}

// JoinOrBothNull uses arrays, in which NULLs are equal. IS NOT DISTINCT FROM cannot be hashed.
func (dialect) JoinOrBothNull(left, right string) string {
	return "array[" + left + "] = array[" + right + "]"
}

func (dialect) RowID(table engine.Entry, _ []engine.Column) string {
	if table.IsPartitioned {
		return "" // ctid repeats from one partition to the next
	}
	return "ctid"
}

// Scratch falls back on a plain table, which no other session sees if one transaction creates and drops it.
func (d dialect) Scratch(beside engine.Relation, purpose string) (name, createAs string) {
	return d.scratch(beside, purpose, d.lacksTemp)
}

func (d dialect) scratch(beside engine.Relation, purpose string, plain bool) (name, createAs string) {
	name, kind := "pg_temp.asof_"+purpose, "temp"
	if plain {
		name, kind = beside.Beside("asof_"+purpose+d.scratchSuffix).SQL(d), "unlogged"
	}
	return name, fmt.Sprintf("drop table if exists %s;\ncreate %s table %[1]s as", name, kind)
}

// Sift prefers a plain table, since a join with a temporary one gets no parallel workers.
func (d dialect) Sift(beside engine.Relation, purpose string, sieve engine.Sieve) (name, statements string) {
	shape, createShape := d.Scratch(beside, purpose+"_shape")
	name, create := d.scratch(beside, purpose, d.lacksTemp || d.mayCreate)
	return name, render("sift", struct {
		engine.Sieve
		Shape, CreateShape, Create string
	}{sieve, shape, createShape, create})
}

func (d dialect) CreateSchema(of engine.Relation) string {
	return d.block(render("create schema", d.Literal(of.Schema)))
}

func (d dialect) CreateIndex(index engine.Index) string {
	return d.block(render("create index", map[string]any{"Index": index, "NullsCanBeEqual": d.version >= 150000}))
}

func (d dialect) Rename(kind string, from engine.Relation, to string) string {
	return fmt.Sprintf("alter %s if exists %s rename to %s", kind, from.SQL(d), d.Quote(to))
}

func (d dialect) AddFilledColumn(table, column string, t engine.Type, value string) string {
	return fmt.Sprintf("alter table %s add column %s %s default %s", table, column, d.TypeName(t), value)
}

func (d dialect) ChangeType(table, column string, to engine.Type) string {
	return fmt.Sprintf("alter table %s alter column %s type %s using cast(%[2]s as %[3]s)", table, column, d.TypeName(to))
}

func (dialect) Overwrite(o engine.Overwrite) string { return engine.UpdateInPlace(o) }

// block makes a statement of PL/pgSQL code.
func (dialect) block(code string) string {
	quote := "$asof$"
	for strings.Contains(code, quote) {
		quote = "$_" + quote[1:]
	}
	return "do " + quote + "\n" + code + "\n" + quote
}

// schemaOf gives the name of a relation's schema as an expression.
func (d dialect) schemaOf(relation engine.Relation) string {
	if relation.Schema == "" {
		return "current_schema()"
	}
	return d.Literal(relation.Schema)
}

// AsGiven is for engine.AsGiven.
func (dialect) AsGiven() string { return "overriding system value" }

func (dialect) Digest(values string) string {
	return "cast(sum(hashtextextended(cast(row(" + values + ") as text), 0)) as text)"
}
