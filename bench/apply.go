//go:build unix

package main

import (
	"cmp"
	"embed"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"asof/internal/engine"
)

//go:embed sql/changes.sql
var changesSQL embed.FS

// applySuite times a change log of 4 events a key, into a history that has as many already.
func applySuite() suite {
	events := flag.Int("apply-events", 1_000_000, "apply: events in the log")
	return suite{"apply", func(b *bench) error {
		plain := []string{"--time", "committed", "--sequence", "lsn"}
		for _, log := range []struct {
			name, template, extension string
			flags                     []string
		}{
			{"Parquet", "rows", "parquet", plain},
			{"CSV", "rows", "csv", plain},
			{"Debezium", "envelopes", "jsonl", []string{
				"--type", "signed_up=date", "--type", "last_login=timestamp", "--type", "updated_at=timestamp", "--type", "mrr=decimal(18,2)",
			}},
		} {
			if name := count(*events) + " events, " + log.name; b.wants(name) {
				if err := raceApply(b, name, *events, log.template, log.extension, log.flags); err != nil {
					return err
				}
			}
		}
		return nil
	}}
}

func raceApply(b *bench, name string, events int, template, extension string, flags []string) error {
	folder, err := b.folder(name)
	if err != nil {
		return err
	}
	w, keys := &workload{binary: b.binary, folder: folder}, events/4
	for half, file := range []string{"first.", "next."} {
		query := engine.Templates(changesSQL, "sql/*.sql")(template, map[string]any{"Accounts": accounts, "Keys": keys, "From": half * 4 * keys})
		if _, err := w.asof("sql", "--db", ":memory:", "copy ("+query+") to '"+file+extension+"'"); err != nil {
			return err
		}
	}
	apply := func(file string, want counts) (measure, error) {
		m, err := w.asof(append([]string{"apply", file + extension, "--db", "run.duckdb", "--as", "accounts", "--key", "id", "--format", "json"}, flags...)...)
		if got, unread := countsIn(m); err == nil && (unread != nil || got != want) {
			err = fmt.Errorf("%s gave %+v, want %+v", name, got, want)
		}
		return m, err
	}
	m, err := alternate(b.rounds,
		func() (measure, error) {
			if err := os.RemoveAll(filepath.Join(folder, "run.duckdb")); err != nil {
				return measure{}, err
			}
			return apply("first.", counts{New: keys, Changed: 3 * keys})
		},
		func() (measure, error) { return apply("next.", counts{Changed: 4 * keys}) })
	if err == nil {
		rate := func(m measure) string { return fmt.Sprintf("%.0f", float64(4*keys)/m.seconds) }
		b.print("apply | into a new history | events a second | into that history | events a second | memory",
			name, m[0].time(), rate(m[0]), m[1].time(), rate(m[1]), m[1].memory())
	}
	return cmp.Or(err, b.discard(folder))
}
