package query

import (
	"context"

	"asof/internal/engine/duckdb"
)

// UseLocator speeds up Log and Versions on DuckDB, for a caller who asks for many keys.
func (h *History) UseLocator(locator *duckdb.Locator) { h.locator = locator }

// PrepareLocator does now the reading that the first key would otherwise wait for.
func (h *History) PrepareLocator(ctx context.Context) { h.rowsWith(ctx, nil) }

// rowsWith is a relation that has at least the versions of a key, whose parts are SQL. Those that are left out are NULL.
func (h *History) rowsWith(ctx context.Context, values []string) string {
	if h.locator == nil {
		return h.table.SQL(h.session)
	}
	key := make([]duckdb.KeyPart, len(h.keys))
	for i, part := range h.keys {
		if key[i] = (duckdb.KeyPart{SQL: part.SQL, Type: part.Type, Value: "null"}); i < len(values) {
			key[i].Value = values[i]
		}
	}
	return h.locator.Narrow(ctx, h.session, h.table.Relation, h.table.Columns, key)
}
