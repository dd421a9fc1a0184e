//go:build unix

package main

import (
	"errors"
	"flag"
	"fmt"
)

// typesSuite times a snapshot with a Type 1 and a Type 6 column beside one without. Both
// columns change in every changed key, so all five versions of each are written.
func typesSuite() suite {
	duckKeys := flag.Int("types-duckdb-keys", 5_000_000, "types: keys on DuckDB")
	postgresKeys := flag.Int("types-postgres-keys", 1_000_000, "types: keys on PostgreSQL")
	return suite{"types", func(b *bench) error {
		for _, s := range []shape{{Engine: onDuckDB, Keys: *duckKeys}, {Engine: onPostgres, Keys: *postgresKeys, Indexed: true}} {
			s.Columns, s.Key, s.Changed = usualColumns, "integer", 1
			if name := fmt.Sprintf("%s, %s keys, 1%% changed", s.Engine, count(s.Keys)); b.wants(name) {
				if err := raceSettings(b, "snapshot | Type 2 only | with Types 1 and 6 | ratio", name, s, nil, map[string]any{"columns": typedColumns()}); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
		}
		return nil
	}}
}

func typedColumns() map[string]string { return map[string]string{"seats": "type1", "plan": "type6"} }

// raceSettings times one snapshot under two of meta.asof.
func raceSettings(b *bench, header, name string, s shape, yardstick, other map[string]any) (err error) {
	var jobs []func() (measure, error)
	for i, own := range []map[string]any{yardstick, other} {
		r := &race{b: b, dbtRow: dbtRow{s, "check", "invalidate", fmt.Sprint("settings ", i)}, own: own, left: map[string]string{}}
		if r.db, err = b.newStore(s.Engine, r.name()); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, r.db.discard()) }()
		if err = r.writeProject(); err == nil {
			err = r.fillStore()
		}
		if err != nil {
			return err
		}
		jobs = append(jobs, func() (measure, error) { return r.snapshot(b.binary) })
	}
	m, err := alternate(b.rounds, jobs...)
	if err == nil {
		b.print(header, name, m[0].time(), m[1].time(), m[1].over(m[0]))
	}
	return err
}
