package history

import (
	"context"
	"slices"
	"strings"

	"asof/internal/engine"
)

// Lister is List or ListDropped.
type Lister func(ctx context.Context, session engine.Session, beside engine.Relation) ([]string, error)

// ListDropped returns the names of the histories of which only the ledger is left in the schema of beside.
func ListDropped(ctx context.Context, session engine.Session, beside engine.Relation) (names []string, err error) {
	entries, err := session.Relations(ctx, beside)
	owned := map[string]bool{}
	for _, entry := range entries {
		owned[strings.ToLower(Ledger.Of(entry.Name))] = true
	}
	for _, entry := range entries {
		if name := strings.ToLower(entry.Name); strings.HasSuffix(name, string(Ledger)) && !owned[name] {
			names = append(names, entry.Name[:len(entry.Name)-len(Ledger)])
		}
	}
	slices.Sort(names)
	return names, err
}

// ListAll lists histories in every schema of the session's database. Those of the default schema name none.
func ListAll(ctx context.Context, session engine.Session, list Lister) (all []engine.Relation, err error) {
	schemas, err := engine.Strings(ctx, session, render("schemas with a ledger", session.Literal("%"+string(Ledger))))
	if err != nil {
		return nil, err
	}
	for _, schema := range append([]string{""}, schemas...) {
		beside := engine.Relation{Schema: schema}
		names, err := list(ctx, session, beside)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			all = append(all, beside.Beside(name))
		}
	}
	return all, nil
}
