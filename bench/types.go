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
				if err := raceTypes(b, name, s); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
		}
		return nil
	}}
}

func raceTypes(b *bench, name string, s shape) (err error) {
	var jobs []func() (measure, error)
	for i, columns := range []map[string]string{nil, {"seats": "type1", "plan": "type6"}} {
		r := &race{b: b, dbtRow: dbtRow{s, "check", "invalidate", fmt.Sprint("types ", i)}, columnTypes: columns, left: map[string]string{}}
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
		b.print("snapshot | Type 2 only | with Types 1 and 6 | ratio", name, m[0].time(), m[1].time(), m[1].over(m[0]))
	}
	return err
}
