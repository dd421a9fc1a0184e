package history

import (
	"context"

	"asof/internal/engine"
)

// ListAll returns the histories with a ledger in every schema of the session's database. Those of the default schema name none.
func ListAll(ctx context.Context, session engine.Session) (all []engine.Relation, err error) {
	schemas, err := engine.Strings(ctx, session, render("schemas with a ledger", session.Literal("%"+string(Ledger))))
	if err != nil {
		return nil, err
	}
	for _, schema := range append([]string{""}, schemas...) {
		beside := engine.Relation{Schema: schema}
		names, err := List(ctx, session, beside)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			all = append(all, beside.Beside(name))
		}
	}
	return all, nil
}
