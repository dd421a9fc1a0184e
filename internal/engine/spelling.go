package engine

import "strings"

// PlainSpelling is the part of a Dialect that DuckDB and PostgreSQL share. Another engine may begin from it.
type PlainSpelling struct{}

// Quote implements Dialect.
func (PlainSpelling) Quote(name string) string {
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// CreateTable uses one statement, which unlike INSERT writes in bulk.
func (PlainSpelling) CreateTable(table string, columns []Column, query string) string {
	return "create table " + table + " (" + strings.Join(Names(columns), ", ") + ") as\n" + query
}

// Fold implements Dialect.
func (PlainSpelling) Fold(name string) string { return name }

// DistinctText implements Dialect.
func (PlainSpelling) DistinctText(value string, _ Type) string {
	return "cast(" + value + " as varchar)"
}

// RoundsTimes implements Dialect.
func (PlainSpelling) RoundsTimes() bool { return false }

// RowNumber implements Dialect.
func (PlainSpelling) RowNumber() string { return "row_number() over ()" }

// Folded applies Fold to a relation that a user typed. One that names its database comes from a project, and is as stored.
func (r Relation) Folded(d Dialect) Relation {
	if r.Database == "" {
		r.Schema, r.Name = d.Fold(r.Schema), d.Fold(r.Name)
	}
	return r
}

// Bytewise implements Dialect.
func (PlainSpelling) Bytewise(text string) string { return text + ` collate "C"` }

// BitOr implements Dialect.
func (PlainSpelling) BitOr(integer string) string { return "bit_or(" + integer + ")" }

// Storable implements Dialect.
func (PlainSpelling) Storable(t Type) (Type, bool) { return t, true }

// Epoch implements Dialect.
func (PlainSpelling) Epoch(instant string) string { return "extract(epoch from " + instant + ")" }

// Median implements Dialect.
func (PlainSpelling) Median(number string) string {
	return "percentile_cont(0.5) within group (order by " + number + ")"
}

// MD5 implements Dialect.
func (PlainSpelling) MD5(text string) string { return "md5(" + text + ")" }

// Apply implements Dialect.
func (PlainSpelling) Apply(set ChangeSet) []Statement {
	return UpdateThenInsert(set)
}
