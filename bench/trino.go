//go:build unix

package main

import (
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"asof/internal/engine"
)

//go:embed sql/trino.sql
var trinoSQL embed.FS

// trinoSuite times a snapshot beside dbt-trino's statements, on the server of scripts/with-trino.
func trinoSuite() suite {
	keys := flag.Int("trino-keys", 5_000_000, "trino: keys, at most 20M")
	return suite{"trino", func(b *bench) (err error) {
		address := os.Getenv("ASOF_TEST_TRINO")
		l := lake{b: b, OnTrino: true, Keys: *keys, Versions: 4, Schema: fmt.Sprint("bench_", *keys), At: "2026-01-01"}
		l.db = address + "/" + l.Schema
		for _, row := range []struct {
			name, strategy string
			run            func(lake) error
		}{{"check", "check", lake.race}, {"timestamp", "timestamp", lake.race}, {"a worker is killed", "check", lake.loseWorker}} {
			if address == "" && !b.list || !b.wants(count(*keys)+" keys, "+row.name) {
				continue
			}
			l.Strategy = row.strategy
			if l.folder, err = b.folder("project"); err == nil {
				err = l.setUp()
			}
			if err == nil {
				err = cmp.Or(row.run(l), b.discard(l.folder))
			}
			if err != nil {
				return err
			}
		}
		return nil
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

func (lake) Tables() []string {
	return []string{"history", "history__asof_ledger", "history__asof_journal"}
}

func (l lake) TenThousands() int { return l.Keys * l.Versions / 10_000 }

// ask runs a template. The output has a line for each row of its result, which has one column.
func (l lake) ask(template string, data any) (measure, error) {
	return l.send(engine.Templates(trinoSQL, "sql/*.sql")(template, data))
}

func (l lake) send(statements string) (measure, error) {
	m, err := execute("", l.b.binary, "sql", "--db", l.db, "--format", "csv", statements)
	_, cells, _ := strings.Cut(strings.TrimSpace(m.output), "\n")
	m.output = strings.ReplaceAll(cells, `"`, "")
	return m, err
}

func (l lake) snapshot() (measure, error) { return l.record("select * from " + l.Schema + ".accounts") }

func (l lake) record(source string) (measure, error) {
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
		"history.sql": fmt.Sprintf("{%% snapshot history %%}{{ config(unique_key='id', hard_deletes='invalidate', %s) }} %s {%% endsnapshot %%}", config, source),
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(l.folder, name), []byte(text), 0o600))
	}
	if err != nil {
		return measure{}, err
	}
	return execute(l.folder, l.b.binary, "snapshot", "--at", l.At, "--target-path", "../target")
}

// setUp keeps the tables that the server has already. asof has made one run on them, which found no change.
func (l lake) setUp() error {
	if l.goBack() == nil {
		return nil
	}
	_, err := l.ask("set up", l)
	if l.At = "2025-12-01"; err == nil {
		_, err = l.record("select " + strings.Join(l.Names(), ", ") + " from " + l.Schema + ".history where dbt_valid_to is null")
	}
	return err
}

func (l lake) goBack() error {
	calls, err := l.ask("ways back", l)
	if err == nil {
		_, err = l.send(calls.output)
	}
	return err
}

// account is what Trino tells of one run.
type account struct{ steps, shares, written measure }

func (l lake) race() error {
	var accounts [2]account
	accounted := func(a *account, run func() (measure, error)) func() (measure, error) {
		return func() (measure, error) {
			if err := l.goBack(); err != nil {
				return measure{}, err
			}
			var errs [3]error
			began := time.Now().UnixMilli()
			m, err := run()
			a.steps, errs[0] = l.ask("work", began)
			a.shares, errs[1] = l.ask("shares", began)
			a.written, errs[2] = l.ask("rows written", nil)
			return m, cmp.Or(err, errors.Join(errs[:]...))
		}
	}
	m, err := alternate(l.b.rounds, accounted(&accounts[0], func() (measure, error) { return l.ask("as dbt", l) }), accounted(&accounts[1], l.snapshot))
	if err != nil {
		return err
	}
	sides := []string{"dbt-trino's statements", "asof"}
	for i, a := range accounts {
		l.b.print("Trino | time | dbt's over it | client's memory | rows + deletes written | each worker's share",
			fmt.Sprintf("%s keys, %s: %s", count(l.Keys), l.Strategy, sides[i]), m[i].time(), m[0].over(m[i]), m[i].memory(), a.written.output, a.shares.output)
	}
	for i, a := range accounts {
		for step := range strings.SplitSeq(a.steps.output, "\n") {
			l.b.print("the last round | time | workers' CPU | rows scanned | read | written", sides[i]+": "+step)
		}
	}
	return l.expectAsOnDuckDB()
}

func (l lake) expectAsOnDuckDB() error {
	duck := l
	duck.OnTrino, duck.db = false, filepath.Join(l.folder, "lake.duckdb")
	_, err := duck.ask("set up", duck)
	if err == nil {
		_, err = duck.snapshot()
	}
	want, wantErr := duck.ask("fingerprint", duck)
	got, gotErr := l.ask("fingerprint", l)
	if err = cmp.Or(err, wantErr, gotErr); err != nil || got.output != want.output {
		return cmp.Or(err, fmt.Errorf("the history has %s on Trino, and %s on DuckDB", got.output, want.output))
	}
	l.b.print("the same history as on DuckDB | fingerprint", l.Strategy, got.output)
	return nil
}

// loseWorker kills one in the midst of the merge. It comes last, since the worker stays dead.
func (l lake) loseWorker() error {
	text, err := os.ReadFile(filepath.Join(os.Getenv("ASOF_TEST_TRINO_DIR"), "worker2", "pid"))
	pid, notANumber := strconv.Atoi(strings.TrimSpace(string(text)))
	if err = cmp.Or(err, notANumber); err != nil {
		return fmt.Errorf("this row needs scripts/with-trino --cluster: %w", err)
	}
	const commitsSoFar = `select count(*) from "history$history" where is_current_ancestor`
	before, err := l.send(commitsSoFar)
	if err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { _, err := l.snapshot(); ended <- err }()
	for seen := (measure{output: "0"}); seen.output == "0"; {
		if seen, err = l.ask("merges under way", nil); err != nil || len(ended) > 0 {
			return errors.Join(errors.New("the merge was not seen under way"), err, <-ended)
		}
		time.Sleep(2 * time.Second)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		return errors.Join(err, <-ended)
	}
	failure := <-ended
	commits, err := l.send("select (" + commitsSoFar + ") - " + before.output)
	if err != nil || (failure == nil) != (commits.output != "0") {
		return errors.Join(fmt.Errorf("the run left %s commits", commits.output), err, failure)
	}
	l.b.print("a worker is killed | the run failed | commits that it left", count(l.Keys)+" keys", fmt.Sprint(failure != nil), commits.output)
	if _, err := l.snapshot(); err != nil {
		return err
	}
	surplus, err := l.send("select (select count(*) from history where dbt_valid_to is null) - (select count(*) from accounts)")
	if err == nil && surplus.output != "0" {
		err = fmt.Errorf("after the next run, the open versions are off by %s", surplus.output)
	}
	return err
}
