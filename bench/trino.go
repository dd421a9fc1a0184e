//go:build unix

package main

import (
	"cmp"
	"crypto/rand"
	"embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"asof/internal/engine"
)

//go:embed sql/trino.sql
var trinoSQL embed.FS

// trinoSuite times a snapshot beside dbt-trino's statements, on the server of scripts/with-trino.
func trinoSuite() suite {
	keys := flag.Int("trino-keys", 5_000_000, "trino: keys, at most 9M")
	versions := flag.Int("trino-versions", 4, "trino: stored versions of each key")
	return suite{"trino", func(b *bench) (err error) {
		address := os.Getenv("ASOF_TEST_TRINO")
		var strategies []string
		for _, strategy := range []string{"check", "timestamp"} {
			if (address != "" || b.list) && b.wants(count(*keys)+" keys, "+strategy) {
				strategies = append(strategies, strategy)
			}
		}
		if strategies == nil {
			return nil
		}
		l := lake{b: b, Keys: *keys, Versions: *versions, Schema: "bench_" + strings.ToLower(rand.Text()[:8]), At: "2026-01-01"}
		if l.folder, err = b.folder("project"); err != nil {
			return err
		}
		duck := l
		l.OnTrino, l.db, duck.db = true, address+"/"+l.Schema, filepath.Join(l.folder, "lake.duckdb")
		return cmp.Or(l.race(duck, strategies), b.discard(l.folder))
	}}
}

// lake is a history and its source on Trino, or the same on DuckDB. It fills sql/trino.sql.
type lake struct {
	b                    *bench
	db, folder           string
	OnTrino              bool
	Keys, Versions       int
	Schema, Strategy, At string
}

func (lake) Checked() []string { return shape{}.Checked() }

func (lake) Names() []string { return shape{}.Names() }

func renderTrino(template string, data any) string {
	return engine.Templates(trinoSQL, "sql/*.sql")(template, data)
}

// ask returns the time that statements take, with the first cell of the result as its output.
func (l lake) ask(statements string) (measure, error) {
	m, err := execute("", l.b.binary, "sql", "--db", l.db, "--format", "csv", statements)
	_, cell, _ := strings.Cut(strings.TrimSpace(m.output), "\n")
	m.output = strings.Trim(cell, `"`)
	return m, err
}

func (l lake) snapshot() (measure, error) {
	target := map[string]any{"type": onDuckDB, "path": l.db, "schema": l.Schema}
	if address, _, _ := strings.Cut(strings.TrimPrefix(l.db, "trino://tester@"), "/"); l.OnTrino {
		host, port, _ := strings.Cut(address, ":")
		target = map[string]any{"type": "trino", "host": host, "port": port, "user": "tester", "database": "iceberg", "schema": l.Schema}
	}
	config := "strategy='timestamp', updated_at='updated_at'"
	if l.Strategy == "check" {
		config = "strategy='check', check_cols=['" + strings.Join(l.Checked(), "', '") + "']"
	}
	profiles, err := json.Marshal(map[string]any{"lake": map[string]any{"outputs": map[string]any{"default": target}}})
	for name, text := range map[string]string{
		"profiles.yml": string(profiles), "dbt_project.yml": "{name: lake, profile: lake, snapshot-paths: [.]}",
		"history.sql": fmt.Sprintf("{%% snapshot history %%}{{ config(unique_key='id', hard_deletes='invalidate', %s) }} select * from %s.accounts {%% endsnapshot %%}", config, l.Schema),
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(l.folder, name), []byte(text), 0o600))
	}
	if err != nil {
		return measure{}, err
	}
	return execute(l.folder, l.b.binary, "snapshot", "--at", l.At, "--target-path", "../target")
}

// race has each run begin on the table as dbt would have left it, with no ledger. That costs asof one more check.
func (l lake) race(duck lake, strategies []string) error {
	_, err := l.ask(renderTrino("set up", l))
	if err != nil {
		return err
	}
	saved, err := l.ask(`select snapshot_id from "history$refs"`)
	if err != nil {
		return err
	}
	for _, l.Strategy = range strategies {
		var work [2]string
		from := func(side int, run func() (measure, error)) func() (measure, error) {
			return func() (measure, error) {
				if _, err := l.ask(fmt.Sprintf("drop table if exists history__asof_ledger; drop table if exists history__asof_journal; "+
					"call system.rollback_to_snapshot('%s', 'history', %s)", l.Schema, saved.output)); err != nil {
					return measure{}, err
				}
				began := time.Now().UnixMilli()
				m, err := run()
				done, workErr := l.ask(renderTrino("work", began))
				work[side] = done.output
				return m, cmp.Or(err, workErr)
			}
		}
		m, err := alternate(l.b.rounds, from(0, func() (measure, error) { return l.ask(renderTrino("as dbt", l)) }), from(1, l.snapshot))
		if err != nil {
			return err
		}
		duck.Strategy = l.Strategy
		if err := l.expectAsOn(duck); err != nil {
			return err
		}
		const header = "Trino | time | dbt's over it | client's memory | workers' CPU | rows scanned | written | each node's share"
		for side, who := range []string{"dbt-trino's statements", "asof"} {
			l.b.print(header, fmt.Sprintf("%s keys, %s: %s", count(l.Keys), l.Strategy, who), m[side].time(), m[0].over(m[side]), m[side].memory(), work[side])
		}
	}
	return nil
}

// expectAsOn makes the same run on DuckDB, and compares the histories.
func (l lake) expectAsOn(duck lake) error {
	_, err := duck.ask("drop schema if exists " + l.Schema + " cascade; " + renderTrino("set up", duck))
	if err == nil {
		_, err = duck.snapshot()
	}
	want, wantErr := duck.ask(renderTrino("fingerprint", duck))
	got, gotErr := l.ask(renderTrino("fingerprint", l))
	if err = cmp.Or(err, wantErr, gotErr); err == nil && got.output != want.output {
		err = fmt.Errorf("the history has %s on Trino, and %s on DuckDB", got.output, want.output)
	}
	return err
}
