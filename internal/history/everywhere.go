package history

import (
	"context"
	"slices"
	"strings"

	"asof/internal/engine"
)

// List returns the names of the histories that have a ledger in the schema of beside.
func List(ctx context.Context, session engine.Session, beside engine.Relation) ([]string, error) {
	entries, err := session.Relations(ctx, beside)
	return keptAmong(entries), err
}

// Found are the histories that have a ledger. Those of the session's default schema name none.
type Found struct {
	Kept []engine.Relation
	// Dropped are those of which only the ledger is left.
	Dropped []engine.Relation
}

// FindAll searches every schema of the session's database.
func FindAll(ctx context.Context, session engine.Session) (Found, error) {
	schemas, err := engine.Strings(ctx, session, render("schemas with a ledger", session.Literal("%"+string(Ledger))))
	if err != nil {
		return Found{}, err
	}
	return Find(ctx, session, schemas...)
}

// Find searches the session's default schema, and then some others.
func Find(ctx context.Context, session engine.Session, others ...string) (found Found, err error) {
	for _, schema := range append([]string{""}, others...) {
		beside := engine.Relation{Schema: schema}
		entries, err := session.Relations(ctx, beside)
		if err != nil {
			return Found{}, err
		}
		for _, name := range keptAmong(entries) {
			found.Kept = append(found.Kept, beside.Beside(name))
		}
		for _, name := range droppedAmong(entries) {
			found.Dropped = append(found.Dropped, beside.Beside(name))
		}
	}
	return found, nil
}

func keptAmong(entries []engine.Entry) (names []string) {
	for _, entry := range entries {
		if slices.Contains(entries, engine.Entry{Name: Ledger.Of(entry.Name)}) {
			names = append(names, entry.Name)
		}
	}
	slices.Sort(names)
	return names
}

func droppedAmong(entries []engine.Entry) (names []string) {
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
	return names
}
