//go:build unix

package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
)

// dbtSuite times asof snapshot and dbt snapshot in the same project, from the same database.
func dbtSuite() suite {
	duckKeys := flag.Int("duckdb-keys", 5_000_000, "dbt: keys of the base rows on DuckDB")
	postgresKeys := flag.Int("postgres-keys", 1_000_000, "dbt: keys of the base rows on PostgreSQL")
	shrink := flag.Int("shrink", 5, "dbt: the other rows have this many times fewer keys, and 5 times fewer again with 100 columns")
	return suite{"dbt", func(b *bench) error {
		if os.Getenv("DBT") == "" && !b.list {
			log.Print("skipping the suite dbt: set DBT to dbt's executable")
			b.matched = true
			return nil
		}
		if err := os.Setenv("DO_NOT_TRACK", "1"); err != nil {
			return err
		}
		rows := slices.Concat(dbtRows(onDuckDB, *duckKeys, max(*shrink, 1)), dbtRows(onPostgres, *postgresKeys, max(*shrink, 1)))
		rows = slices.DeleteFunc(rows, func(r dbtRow) bool { return !b.wants(r.name()) })
		for len(rows) > 0 {
			alike := 1
			for alike < len(rows) && rows[alike].shape == rows[0].shape {
				alike++
			}
			if err := raceOnOneStore(b, rows[:alike]); err != nil {
				return err
			}
			rows = rows[alike:]
		}
		return nil
	}}
}

type dbtRow struct {
	shape
	strategy, deletes string
	// varies says how the row differs from the base row.
	varies string
}

func (r dbtRow) name() string {
	return fmt.Sprintf("%s, %s keys, %s, %s", r.Engine, count(r.Keys), r.strategy, r.varies)
}

// mostlyWrites marks the rows beside which the engine's bare write is timed.
func (r dbtRow) mostlyWrites() bool { return r.FirstLoad || r.Changed >= 50 }

// dbtRows varies one thing at a time. The base row has an integer key, 12 columns, 1% of keys
// changed and deletes invalidated, in a history that dbt began and on which asof has run before.
func dbtRows(engine string, keys, shrink int) (rows []dbtRow) {
	check, both, fewer := []string{"check"}, []string{"check", "timestamp"}, keys/shrink
	add := func(varies string, keys int, strategies []string, vary func(*dbtRow)) {
		for _, strategy := range strategies {
			// Of fewer than 1,000 keys, 1% may be none.
			row := dbtRow{shape{Engine: engine, Keys: max(keys, 1000), Columns: usualColumns, Key: "integer", Changed: 1}, strategy, "invalidate", varies}
			vary(&row)
			rows = append(rows, row)
		}
	}
	add("one small snapshot", 0, check, func(r *dbtRow) { r.Keys, r.Changed = 100, 10 })
	add("1% changed", keys, both, func(*dbtRow) {})
	if engine == onPostgres {
		add("1% changed, asof's indexes", keys, both, func(r *dbtRow) { r.Indexed = true })
		add("50% changed, asof's indexes", fewer, check, func(r *dbtRow) { r.Changed, r.Indexed = 50, true })
	}
	add("first load", fewer, both, func(r *dbtRow) { r.FirstLoad = true })
	add("no change", fewer, both, func(r *dbtRow) { r.Changed = 0 })
	add("50% changed", fewer, both, func(r *dbtRow) { r.Changed = 50 })
	add("100 columns", fewer/5, both, func(r *dbtRow) { r.Columns = 100 })
	add("text key", fewer, check, func(r *dbtRow) { r.Key = "text" })
	add("list key", fewer, check, func(r *dbtRow) { r.Key = "list" })
	add("deletes ignored", fewer, check, func(r *dbtRow) { r.deletes = "ignore" })
	add("deletes as new records", fewer, check, func(r *dbtRow) { r.deletes, r.Markers = "new_record", true })
	add("asof's first run after dbt", fewer, check, func(r *dbtRow) { r.NoLedger = true })
	return rows
}

// raceOnOneStore runs rows that have the same shape.
func raceOnOneStore(b *bench, rows []dbtRow) (err error) {
	db, err := b.newStore(rows[0].Engine, rows[0].name())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.discard()) }()
	for i, row := range rows {
		r := &race{b: b, dbtRow: row, db: db}
		if err = r.writeProject(); err == nil && i == 0 {
			err = r.fillStore()
		}
		if err == nil {
			err = r.run()
		}
		if err != nil {
			return fmt.Errorf("%s: %w", row.name(), err)
		}
	}
	return nil
}

// race is one row being run.
type race struct {
	dbtRow
	b       *bench
	db      store
	project string
	// own is the config meta.asof.
	own map[string]any
	// left has the fingerprint of the history that each program left.
	left map[string]string
	// madeIndexes are those of the history that asof left.
	madeIndexes []string
}

func (r *race) run() error {
	dbt := os.Getenv("DBT")
	// In daily use dbt has its parsed project from the run before.
	if _, err := execute(r.project, dbt, "parse"); err != nil {
		return err
	}
	r.left = map[string]string{}
	jobs := []func() (measure, error){
		func() (measure, error) { return r.snapshot(dbt) },
		func() (measure, error) { return r.snapshot(r.b.binary) },
	}
	if r.mostlyWrites() {
		jobs = append(jobs, r.bareWrite)
	}
	m, err := alternate(r.b.rounds, jobs...)
	if err != nil {
		return err
	}
	if r.left[dbt] != r.left[r.b.binary] {
		return fmt.Errorf("dbt left %s, and asof %s", r.left[dbt], r.left[r.b.binary])
	}
	if untouched := strings.HasPrefix(r.left[dbt], fmt.Sprint(4*r.Keys, " ")); untouched != (r.Changed == 0) {
		return fmt.Errorf("with %d%% changed, both left %s", r.Changed, r.left[dbt])
	}
	bare := ""
	if r.mostlyWrites() {
		bare = m[2].time()
	}
	r.b.print("snapshot | dbt | asof | dbt / asof | bare write | dbt's memory | asof's memory",
		r.name(), m[0].time(), m[1].time(), m[0].over(m[1]), bare, m[0].memory(), m[1].memory())
	if r.b.keep == "" {
		return nil
	}
	log.Printf("kept the project %s; before each run: %s", r.project, r.db.howToReset())
	return r.db.reset()
}

func (r *race) snapshot(program string) (measure, error) {
	if err := r.db.reset(); err != nil {
		return measure{}, err
	}
	m, err := execute(r.project, program, "snapshot")
	if err != nil || r.left[program] != "" {
		return m, err
	}
	fingerprint, err := r.db.texts(r.sql("fingerprint"))
	if err != nil {
		return m, err
	}
	if r.left[program] = fingerprint[0]; r.FirstLoad && program == r.b.binary {
		r.madeIndexes, err = r.db.indexes()
	}
	return m, err
}

// bareWrite times the engine as it writes rows that were worked out beforehand,
// and on a first load builds the indexes that asof does.
func (r *race) bareWrite() (measure, error) {
	if err := r.db.reset(); err != nil {
		return measure{}, err
	}
	if _, err := r.db.exec(r.sql("stage write") + "; analyze to_open"); err != nil {
		return measure{}, err
	}
	if err := r.db.settle(); err != nil {
		return measure{}, err
	}
	return r.db.exec(r.sql("bare write") + strings.Join(slices.Concat(r.madeIndexes, []string{"commit"}), ";\n"))
}
