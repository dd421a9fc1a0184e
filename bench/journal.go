//go:build unix

package main

import (
	"flag"
	"fmt"
)

// journalSuite times a snapshot that keeps a journal beside one that keeps none.
func journalSuite() suite {
	duckKeys := flag.Int("journal-duckdb-keys", 5_000_000, "journal: keys on DuckDB")
	postgresKeys := flag.Int("journal-postgres-keys", 1_000_000, "journal: keys on PostgreSQL")
	return suite{"journal", func(b *bench) error {
		for _, base := range []shape{{Engine: onDuckDB, Keys: *duckKeys}, {Engine: onPostgres, Keys: *postgresKeys, Indexed: true}} {
			for _, row := range []struct {
				keys, changed int
				varies        string
				columns       map[string]string
			}{{100, 10, "", nil}, {base.Keys, 1, "", nil}, {base.Keys / 5, 50, "", nil}, {base.Keys, 1, ", Types 1 and 6", typedColumns()}} {
				s := base
				s.Keys, s.Changed, s.Columns, s.Key = row.keys, row.changed, usualColumns, "integer"
				name := fmt.Sprintf("%s, %s keys, %d%% changed%s", s.Engine, count(s.Keys), s.Changed, row.varies)
				if !b.wants(name) {
					continue
				}
				with, without := map[string]any{"columns": row.columns}, map[string]any{"columns": row.columns, "undo_runs": 0}
				if err := raceSettings(b, "snapshot | no journal | with the journal | ratio", name, s, without, with); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
		}
		return nil
	}}
}
