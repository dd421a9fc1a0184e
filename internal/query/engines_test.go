package query_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"asof/internal/engine"
	"asof/internal/engine/duckdb"
	"asof/internal/engine/postgres"
	"asof/internal/engine/postgres/pgtest"
	"asof/internal/history"
	"asof/internal/query"
	"asof/internal/report"
)

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Context() context.Context
}

// database is a session in UTC on which a failure ends the test.
type database struct {
	t tester
	engine.Session
}

func onEachEngine(t *testing.T, test func(*testing.T, database)) {
	for name, open := range map[string]func(*testing.T) (engine.Database, error){
		"duckdb": func(t *testing.T) (engine.Database, error) {
			return duckdb.Open(t.Context(), duckdb.InMemory, duckdb.Options{})
		},
		"postgres": func(t *testing.T) (engine.Database, error) {
			return postgres.Open(t.Context(), pgtest.Start(t).URL("postgres"), postgres.Options{})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db, err := open(t)
			d := database{t: t}
			d.must(err)
			d.Session, err = db.Session(t.Context())
			d.must(err)
			t.Cleanup(func() { d.must(errors.Join(d.Close(), db.Close())) })
			d.must(d.SetZone(t.Context(), "UTC"))
			test(t, d)
		})
	}
}

func (d database) in(t tester) database { return database{t, d.Session} }

func (d database) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatalf("%v", err)
	}
}

func (d database) exec(statements string) {
	d.t.Helper()
	_, err := d.Exec(d.t.Context(), statements)
	d.must(err)
}

// table makes one anew from rows of SQL values.
func (d database) table(name, columns string, rows ...string) {
	d.t.Helper()
	d.exec(fmt.Sprintf("drop table if exists %s; create table %[1]s (%s)", name, columns))
	if len(rows) > 0 {
		d.exec("insert into " + name + " values (" + strings.Join(rows, "), (") + ")")
	}
}

func (d database) foreign(name string, layout query.Layout, key ...string) *query.History {
	d.t.Helper()
	table, err := history.Open(d.t.Context(), d.Session, engine.Relation{Name: name})
	d.must(err)
	h, err := query.OpenForeign(d.t.Context(), d.Session, table, key, layout)
	d.must(err)
	return h
}

// lines gives some columns of what print prints, each row as its cells with spaces between.
func (d database) lines(columns string, print func(*report.Sections) error) []string {
	d.t.Helper()
	var printed bytes.Buffer
	out := report.NewSections(report.JSON, &printed)
	d.must(print(out))
	d.must(out.Close())
	var rows []map[string]any
	decoder := json.NewDecoder(&printed)
	decoder.UseNumber()
	d.must(decoder.Decode(&rows))
	lines := make([]string, len(rows))
	for i, row := range rows {
		var cells []any
		for name := range strings.FieldsSeq(columns) {
			cell, found := row[name]
			if !found {
				d.t.Fatalf("there is no column %s in %v", name, row)
			}
			cells = append(cells, cell)
		}
		lines[i] = line(cells...)
	}
	return lines
}

func line(cells ...any) string {
	return strings.NewReplacer("<nil>", "-", " 00:00:00+00", "", " 00:00:00", "", "+00", "").Replace(strings.TrimSpace(fmt.Sprintln(cells...)))
}

func (d database) rows(columns, from string) []string {
	d.t.Helper()
	return d.lines(columns, func(out *report.Sections) error { return d.Stream(d.t.Context(), "select * from "+from, out) })
}

func (d database) join(columns string, join query.Join) (lines []string, tallies []query.Tally) {
	d.t.Helper()
	lines = d.lines(columns, func(out *report.Sections) (err error) {
		tallies, err = join.Run(d.t.Context(), query.Printed{Rows: out.Rows})
		return err
	})
	return lines, tallies
}

func (d database) expect(what string, got []string, want ...string) {
	d.t.Helper()
	if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
		d.t.Fatalf("%s:\n%s\nwant:\n%s", what, got, want)
	}
}

func (d database) expectError(err error, want string) {
	d.t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		d.t.Fatalf("got the error %v, want one with %q", err, want)
	}
}

func factsOf(table string) query.Facts {
	return query.Facts{Name: table, Query: "select * from " + table + " order by n"}
}
