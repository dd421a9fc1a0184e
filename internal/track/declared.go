package track

import "asof/internal/engine"

// DeclaredTypes reads the values of --type, for a file that is read but not tracked.
func DeclaredTypes(entries []string) (map[string]engine.Type, error) {
	names, err := Options{Types: entries}.declaredTypes(nil)
	types := map[string]engine.Type{}
	for column, name := range names {
		types[column], _ = parseType(name)
	}
	return types, err
}
