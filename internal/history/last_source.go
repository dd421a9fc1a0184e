package history

import (
	"context"

	"asof/internal/engine"
)

// LastSource returns the name of what the latest recorded run read. The table must have a ledger.
func (t *Table) LastSource(ctx context.Context) (name string, err error) {
	err = engine.Scan(ctx, t.session, render("last source", map[string]string{"Ledger": t.ledger().SQL(t.session)}), &name)
	return name, err
}
