package query

import (
	"asof/internal/engine"
	"asof/internal/history"
)

// named is a value that a result shows under a name.
type named struct {
	history.Term
	Name string
}

func renamed(d engine.Dialect, query string, columns []named) string {
	return render("renamed", map[string]any{"D": d, "Query": query, "Columns": columns})
}

func namesOf(columns []named) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}

// ownName keeps the name of a report's column apart from those of the table.
func ownName(name string, columns []engine.Column) string {
	return freeName(name, engine.Names(columns))
}

func freeName(name string, taken []string) string {
	for engine.HasName(taken, name) {
		name = "_" + name
	}
	return name
}
