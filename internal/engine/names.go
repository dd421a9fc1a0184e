package engine

import (
	"slices"
	"strings"
)

// IndexOfName finds a name in any letter case, and prefers the exact one.
func IndexOfName(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// HasName reports whether a name is among some, in any letter case.
func HasName(names []string, name string) bool { return IndexOfName(names, name) >= 0 }

// FindColumn finds a column by its name in any letter case.
func FindColumn(columns []Column, name string) (Column, bool) {
	if i := IndexOfName(Names(columns), name); i >= 0 {
		return columns[i], true
	}
	return Column{}, false
}
