//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// accounts gives 12 columns from a relation of keys i and versions v.
const accounts = `select i as id, 'Account ' || i as name, 'user' || i || '@example.com' as email,
  ['free', 'team', 'business', 'enterprise'][1 + (i + v) % 4] as plan, cast(hash(i, v) % 500 as bigint) as seats,
  cast(hash(i, v, 1) % 100000 / 100 as decimal(18, 2)) as mrr, ['DE', 'US', 'FR', 'JP', 'BR'][1 + cast(hash(i) % 5 as bigint)] as country,
  'City ' || hash(i, 2) % 2000 as city, hash(i, v, 3) % 2 = 0 as active, date '2020-01-01' + cast(i % 2000 as integer) as signed_up,
  timestamp '2026-01-01' + to_months(v) + to_seconds(i % 86400) as last_login,
  timestamp '2026-01-01' + to_months(v) - to_seconds(i % 86400) as updated_at
from `

const checked = "name,email,plan,seats,mrr,country,city,active,signed_up"

// workload is a history with 4 versions of each key, and a next extract in
// which 1% of the keys changed, 0.2% are new and 0.1% are gone.
type workload struct {
	binary, folder        string
	keys                  int
	firstLoad, allChanged measure
	// want has the counts that SQL alone finds, which every run must report.
	want counts
}

type counts struct{ New, Changed, Deleted int }

func newWorkload(binary, folder string, keys int) (*workload, error) {
	w := &workload{binary: binary, folder: folder, keys: keys}
	for v := range 4 {
		if err := w.export(fmt.Sprintf("(select range as i, %d as v from range(%d))", v, keys), "next.parquet"); err != nil {
			return nil, err
		}
		m, err := w.asof("track", "next.parquet", "--db", "base.duckdb", "--as", "accounts", "--at", fmt.Sprintf("2026-%02d-01", v+1),
			"--key", "id", "--updated-at", "updated_at", "--check", checked)
		if err != nil {
			return nil, err
		}
		if w.allChanged = m; v == 0 {
			w.firstLoad = m
		}
	}
	next := fmt.Sprintf(`(select range as i, case when hash(range, 4) %% 100 = 0 then 4 else 3 end as v
		from range(%d) where hash(range, 5) %% 1000 <> 0)`, keys+keys/500)
	for _, file := range []string{"next.parquet", "next.csv"} {
		if err := w.export(next, file); err != nil {
			return nil, err
		}
	}
	m, err := w.floor("parquet", "check")
	if err == nil {
		w.want, err = countsIn(m)
	}
	return w, err
}

func (w *workload) asof(args ...string) (measure, error) {
	return execute(w.folder, w.binary, args...)
}

func (w *workload) export(keys, file string) error {
	_, err := w.asof("sql", "--db", ":memory:", "copy ("+accounts+keys+") to '"+file+"'")
	return err
}

// floor joins the source with the open versions, reads the rows that differ, and writes nothing.
func (w *workload) floor(format, strategy string) (measure, error) {
	changed := "s.updated_at > h.dbt_updated_at"
	if strategy == "check" {
		var differences []string
		for name := range strings.SplitSeq(checked, ",") {
			differences = append(differences, fmt.Sprintf("s.%s is distinct from h.%[1]s", name))
		}
		changed = strings.Join(differences, " or ")
	}
	source := "'next.parquet'"
	if format == "csv" { // with the types given, since detecting them is no part of a join
		source = `read_csv('next.csv', auto_detect = false, header = true, columns = {id: bigint, name: text, email: text, plan: text, seats: bigint,
			mrr: 'decimal(18,2)', country: text, city: text, active: boolean, signed_up: date, last_login: timestamp, updated_at: timestamp})`
	}
	return w.asof("sql", "--db", "base.duckdb", "--format", "json", `
		select count(*) filter (h.id is null) as new, count(*) filter (s.id = h.id) as changed,
		  count(*) filter (s.id is null) as deleted, max(hash(s)) as rows_read
		from `+source+` as s full join (from accounts where dbt_valid_to is null) as h on s.id = h.id
		where s.id is null or h.id is null or `+changed)
}

// track records the next extract in a fresh copy of the history.
func (w *workload) track(format, strategy string, flags ...string) (measure, error) {
	if _, err := execute(w.folder, "cp", "base.duckdb", "run.duckdb"); err != nil {
		return measure{}, err
	}
	syscall.Sync() // or the run's commit would wait for the copy
	m, err := w.asof(append([]string{
		"track", "next." + format, "--db", "run.duckdb", "--as", "accounts", "--at", "2026-05-01", "--strategy", strategy, "--format", "json",
	}, flags...)...)
	if err != nil {
		return m, err
	}
	got, err := countsIn(m)
	if err == nil && got != w.want {
		err = fmt.Errorf("%s by %s found %+v, and the floor %+v", format, strategy, got, w.want)
	}
	return m, err
}

func (w *workload) firstLoadOfCSV() (measure, error) {
	if err := os.RemoveAll(filepath.Join(w.folder, "run.duckdb")); err != nil {
		return measure{}, err
	}
	return w.asof("track", "next.csv", "--db", "run.duckdb", "--key", "id")
}

func countsIn(m measure) (counts, error) {
	var rows [1]counts
	err := json.Unmarshal([]byte(m.output), &rows)
	return rows[0], err
}
