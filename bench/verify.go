//go:build unix

package main

import (
	"cmp"
	"flag"
	"fmt"
	"slices"
	"strings"
)

// verifySuite times the check of a sound history beside a sort of it.
func verifySuite() suite {
	onDuck := flag.Int("verify-versions", 20_000_000, "verify: versions on DuckDB")
	onServer := flag.Int("verify-postgres-versions", 4_000_000, "verify: versions on PostgreSQL")
	return suite{"verify", func(b *bench) error {
		for _, s := range []shape{{Engine: onDuckDB, Keys: *onDuck / 4}, {Engine: onPostgres, Keys: *onServer / 4}} {
			s.Key, s.Columns = "integer", usualColumns
			if name := fmt.Sprintf("%s, %s versions", s.Engine, count(4*s.Keys)); b.wants(name) {
				if err := raceVerify(b, name, s); err != nil {
					return err
				}
			}
		}
		return nil
	}}
}

// raceVerify sorts whole rows, and also just the four columns that verify reads. It throws the results away.
func raceVerify(b *bench, name string, s shape) error {
	db, err := b.newStore(s.Engine, name)
	if err != nil {
		return err
	}
	if _, err := db.exec(s.sql("history") + "analyze"); err != nil {
		return err
	}
	address := fmt.Sprint(db.target()["path"])
	if server, isServer := db.(*postgresStore); isServer {
		address = server.url()
	}
	sort := func(columns ...string) func() (measure, error) {
		query := fmt.Sprintf("select count(%s) from (select %s from history order by id, dbt_valid_from offset 1) as sorted",
			strings.Join(columns, "), count("), strings.Join(columns, ", "))
		return func() (measure, error) { return execute("", b.binary, "sql", "--db", address, query) }
	}
	m, err := alternate(b.rounds,
		func() (measure, error) {
			return execute("", b.binary, "verify", "history", "--key", "id", "--db", address)
		},
		sort(slices.Concat(s.Names(), s.MetaTimes(), []string{"dbt_scd_id"})...),
		sort("id", "dbt_scd_id", "dbt_valid_from", "dbt_valid_to"))
	if err == nil {
		b.print("verify | asof | sort of the table | ratio | sort of four columns | ratio | asof's memory",
			name, m[0].time(), m[1].time(), m[0].over(m[1]), m[2].time(), m[0].over(m[2]), m[0].memory())
	}
	return cmp.Or(err, db.discard())
}
