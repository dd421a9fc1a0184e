package build

import (
	"strings"

	"asof/internal/engine"
)

// columnChanges are what it takes to get from one set of columns to another.
type columnChanges struct {
	// retyped have their new types.
	added, removed, retyped []engine.Column
}

func compareColumns(before, after []engine.Column) (changes columnChanges) {
	for _, column := range after {
		if old, found := engine.FindColumn(before, column.Name); !found {
			changes.added = append(changes.added, column)
		} else if old.Type.Name != column.Type.Name {
			changes.retyped = append(changes.retyped, column)
		}
	}
	for _, column := range before {
		if _, found := engine.FindColumn(after, column.Name); !found {
			changes.removed = append(changes.removed, column)
		}
	}
	return changes
}

// String is empty if nothing changed.
func (c columnChanges) String() string {
	var parts []string
	for i, columns := range [][]engine.Column{c.added, c.removed, c.retyped} {
		if columns != nil {
			parts = append(parts, []string{"new: ", "gone: ", "of another type: "}[i]+strings.Join(engine.Names(columns), ", "))
		}
	}
	return strings.Join(parts, "; ")
}
