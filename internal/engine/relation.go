package engine

import "strings"

// Relation names a table or a view. An empty part means the session's default.
type Relation struct {
	Database, Schema, Name string
}

// LongestName is the most bytes that every engine keeps of a name.
const LongestName = 63

// ParseRelation reads NAME or SCHEMA.NAME, with each part as it is written.
func ParseRelation(name string) Relation {
	if schema, table, qualified := strings.Cut(name, "."); qualified {
		return Relation{Schema: schema, Name: table}
	}
	return Relation{Name: name}
}

// Entry is a relation that exists.
type Entry struct {
	Name   string
	IsView bool
	// IsMaterialized is set for a view that stores its rows.
	IsMaterialized bool
	// IsPartitioned is set for a table whose rows stand in other tables.
	IsPartitioned bool
}

// Index describes an index to create. Its strings are SQL.
type Index struct {
	Name, Table string
	Parts       []string
	// Where is empty for all rows.
	Where  string
	Unique bool
	// NullsAreEqual is a wish, which older servers cannot meet.
	NullsAreEqual bool
}

// SQL returns the relation's quoted name.
func (r Relation) SQL(d Dialect) string {
	return r.join(d.Quote)
}

// String returns the name as messages show it.
func (r Relation) String() string {
	return Relation{Schema: r.Schema, Name: r.Name}.join(func(part string) string { return part })
}

// Beside returns the relation of that name in the same schema.
func (r Relation) Beside(name string) Relation {
	r.Name = name
	return r
}

func (r Relation) join(spell func(string) string) string {
	var parts []string
	for _, part := range []string{r.Database, r.Schema, r.Name} {
		if part != "" {
			parts = append(parts, spell(part))
		}
	}
	return strings.Join(parts, ".")
}

// Case says how an engine reads the letter case of a name.
type Case int

// An engine that folds an unquoted name tells quoted ones apart by their case.
const (
	IgnoresCase Case = iota
	FoldsToLower
	FoldsToUpper
)

// Fold returns the name that an unquoted one stands for.
func (c Case) Fold(name string) string {
	switch c {
	case FoldsToLower:
		return strings.ToLower(name)
	case FoldsToUpper:
		return strings.ToUpper(name)
	default:
		return name
	}
}
