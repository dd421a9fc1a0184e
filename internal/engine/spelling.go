package engine

// PlainSpelling is the part of a Dialect that only Snowflake has in another way.
type PlainSpelling struct{}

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
