//go:build unix

package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// lateSuite times extracts that do not come one by one in order.
func lateSuite() suite {
	keys := flag.Int("late-keys", 1_000_000, "late: keys of the late extract")
	archiveKeys := flag.Int("archive-keys", 100_000, "late: keys of each of the archive's 365 extracts")
	return suite{"late", func(b *bench) error {
		if name := count(*keys) + " keys, one late extract"; b.wants(name) {
			if err := raceLate(b, name, *keys); err != nil {
				return err
			}
		}
		if name := count(*archiveKeys) + " keys, 365 extracts in one pass"; b.wants(name) {
			return raceArchive(b, name, *archiveKeys)
		}
		return nil
	}}
}

// raceLate records the same extract after the latest run, and before it.
func raceLate(b *bench, name string, keys int) error {
	folder, err := b.folder(name)
	if err != nil {
		return err
	}
	w, err := newWorkload(b.binary, folder, keys)
	if err != nil {
		return err
	}
	// A fifth run that changed nothing leaves room before it for an extract in which 1% of the keys differ.
	if err := w.export(fmt.Sprintf("(select range as i, 3 as v from range(%d))", keys), "same.parquet"); err != nil {
		return err
	}
	if _, err := w.asof("track", "same.parquet", "--db", "base.duckdb", "--as", "accounts", "--at", "2026-04-30"); err != nil {
		return err
	}
	m, err := alternate(b.rounds,
		func() (measure, error) { return w.track("parquet", "check") },
		func() (measure, error) { return w.track("parquet", "check", "--at", "2026-04-15") })
	if err == nil {
		b.print("track | in order | late | ratio", name, m[0].time(), m[1].time(), m[1].over(m[0]))
	}
	return cmp.Or(err, b.discard(folder))
}

// raceArchive changes each key every 100 days. dbt takes the first ten days, a run each.
func raceArchive(b *bench, name string, keys int) error {
	const days, daysOfDbt = 365, 10
	folder, err := b.folder(name)
	if err != nil {
		return err
	}
	w := &workload{binary: b.binary, folder: folder}
	for path, text := range map[string]string{
		"dbt_project.yml": "{name: archive, profile: archive, snapshot-paths: [snapshots]}",
		"profiles.yml":    "archive: {target: dev, outputs: {dev: {type: duckdb, path: dbt.duckdb}}}",
		"snapshots/history.sql": `{% snapshot history %}{{ config(unique_key='id', strategy='check', check_cols='all', hard_deletes='invalidate') }}
			select * from read_parquet('archive/day={{ env_var("DAY") }}/*.parquet', hive_partitioning = false){% endsnapshot %}`,
	} {
		path = filepath.Join(folder, path)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			return err
		}
	}
	rows := fmt.Sprintf("(select k.range as i, cast((d.range + k.range %% 100) // 100 as integer) as v, d.range as n from range(%d) as k, range(%d) as d)", keys, days)
	if _, err := w.asof("sql", "--db", ":memory:", "copy (select date '2026-01-01' + cast(n as integer) as day, "+accounts[len("select "):]+rows+
		") to 'archive' (format parquet, partition_by day)"); err != nil {
		return err
	}
	whole, err := w.asof("track", "archive", "--at-column", "day", "--key", "id", "--db", "asof.duckdb")
	if err != nil {
		return err
	}
	var byDbt measure
	for day := 0; day < daysOfDbt && os.Getenv("DBT") != ""; day++ {
		m, err := execute(folder, "env", "DO_NOT_TRACK=1", "DAY="+time.Date(2026, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), os.Getenv("DBT"), "snapshot")
		if err != nil {
			return err
		}
		byDbt.seconds += m.seconds * days / daysOfDbt
	}
	cells := []string{name, "", whole.time(), "", whole.memory()}
	if byDbt.seconds > 0 {
		cells[1], cells[3] = byDbt.time(), byDbt.over(whole)
	}
	b.print("track | dbt, from ten runs | asof | dbt / asof | asof's memory", cells...)
	return b.discard(folder)
}
