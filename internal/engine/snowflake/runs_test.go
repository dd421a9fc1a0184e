package snowflake_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"asof/internal/engine"
	"asof/internal/engine/enginetest"
	"asof/internal/engine/snowflake"
	"asof/internal/engine/snowflake/snowtest"
	"asof/internal/history"
)

// site is a schema with a history H.
type site struct {
	*testing.T
	db      *snowflake.Database
	session engine.Session
	table   engine.Relation
}

func newSite(t *testing.T) *site {
	s := &site{T: t, db: enginetest.Open(t, snowflake.Open, snowtest.Options(t)), table: engine.Relation{Schema: "ASOF_TEST_" + rand.Text()[:10], Name: "H"}}
	s.session = s.another()
	s.exec("create schema " + s.table.Schema)
	first := s.session
	t.Cleanup(func() { must(first.Exec(context.Background(), "drop schema "+s.table.Schema+" cascade")) })
	return s
}

func (s *site) another() engine.Session {
	session := must(s.db.Session(s.Context()))
	s.Cleanup(func() { check(s.T, session.Close()) })
	return session
}

func (s *site) exec(statement string) {
	s.Helper()
	_, err := s.session.Exec(s.Context(), strings.ReplaceAll(statement, "@", s.table.Schema+"."))
	check(s.T, err)
}

// read takes a query of one column, in which @ stands for the schema.
func (s *site) read(query string) string {
	s.Helper()
	rows, err := engine.Strings(s.Context(), s.session, strings.ReplaceAll(query, "@", s.table.Schema+"."))
	check(s.T, err)
	slices.Sort(rows)
	return strings.Join(rows, " ")
}

func (s *site) expect(query, want string) {
	s.Helper()
	if got := s.read(query); got != want {
		s.Errorf("%s gave %q, want %q", query, got, want)
	}
}

func (s *site) run(at, query string) history.Run {
	settings := history.Defaults()
	settings.Key, settings.Strategy = []string{"id"}, history.Check
	return history.Run{Table: s.table, Source: history.Source{Query: query}, Settings: settings, At: must(history.ParseMoment(at))}
}

func (s *site) record(run history.Run) {
	s.Helper()
	_, err := history.Record(s.Context(), s.session, run)
	check(s.T, err)
}

func (s *site) fails(run history.Run, words string) {
	s.Helper()
	if _, err := history.Record(s.Context(), s.session, run); !strings.Contains(fmt.Sprint(err), words) {
		s.Errorf("got %v, want %q", err, words)
	}
}

func TestIDsAreDbts(t *testing.T) {
	s := newSite(t)
	const dbtsID = "md5(coalesce(cast(id as varchar), '') || '|' || coalesce(cast(changed as varchar), ''))"
	for _, kind := range []string{"timestamp_ntz", "timestamp_tz", "timestamp_ltz"} {
		s.table.Name = strings.ToUpper(kind) + "_H"
		for i, second := range []string{"00.123456", "01.5", "01.500001"} {
			run := s.run(fmt.Sprint("2026-03-0", i+1), fmt.Sprintf("select 1 as id, %d as v, cast('2026-01-01 12:00:%s' as %s) as changed", i, second, kind))
			run.Settings.Strategy, run.Settings.UpdatedAt = history.Timestamp, "changed"
			s.record(run)
		}
		// dbt would give the third version the id of the second.
		s.expect("select v from @"+s.table.Name+" where dbt_scd_id = "+dbtsID, "0 1")
		s.expect("select count(distinct dbt_scd_id) from @"+s.table.Name+" where dbt_valid_from = changed", "3")
	}
}

func TestTableThatDbtBegan(t *testing.T) {
	s := newSite(t)
	s.exec(`create transient table @h as select 1 as id, 'a' as "name", 'x' as dbt_scd_id, began as dbt_updated_at, began as dbt_valid_from,
		nullif(began, began) as dbt_valid_to from (select cast('2026-03-01' as timestamp_ntz(3)) as began); comment on table @h is 'kept'`)
	run := s.run("2026-03-01 00:00:00.000001", `select 1 as id, 'it''s \\; b' as "name"`)
	run.Settings.Deletes, run.Settings.Columns = history.NewRecord, map[string]history.ColumnType{"name": history.Type6}
	s.record(run)
	s.expect(`select "name" || ',' || current_name || ',' || dbt_is_deleted from @h where dbt_valid_to > dbt_valid_from`, `a,it's \; b,False`)
	s.expect("select outcome from @h__asof_ledger", "recorded")
	if comment := must(s.session.Comment(t.Context(), s.table)); comment != "kept" {
		t.Errorf("the comment is %q after the times were widened", comment)
	}
}

func TestRewriteThatWouldLoseSomething(t *testing.T) {
	s := newSite(t)
	s.record(s.run("2026-02-01", "select 1 as id, cast(1.5 as number(4,1)) as v"))
	s.exec("alter table @h alter column id set not null")
	s.fails(s.run("2026-03-01", "select 1 as id, cast(1.25 as number(4,2)) as v"), "would lose its NOT NULL")
	s.expect("select v from @h", "1.5")
}

// failing lets so many statements through, and then none.
type failing struct {
	engine.Session
	left int
}

var errCut = errors.New("cut off")

func (f *failing) Exec(ctx context.Context, statement string) (int64, error) {
	if f.left--; f.left < 0 {
		return 0, errCut
	}
	return f.Session.Exec(ctx, statement)
}

func TestFailureAtAnyStatement(t *testing.T) {
	s := newSite(t)
	state := func() string {
		table := must(history.Open(t.Context(), s.session, s.table))
		if !table.Exists() {
			return fmt.Sprint(must(s.session.Relations(t.Context(), s.table)))
		}
		return fmt.Sprint(table.Columns, table.Last.Run, s.read("select dbt_scd_id || case when dbt_valid_to is null then '' else '.' end from @h"))
	}
	archive := s.run("now", `select 1 as id, cast(column2 as number(6,2)) as v, 'new' as w, cast(column1 as date) as taken
		from (values ('2026-01-01', 7), ('2026-04-01', 8))`)
	archive.AtColumn = "taken"
	for _, run := range []history.Run{
		s.run("2026-02-01", "select 1 as id, cast(1.5 as number(4,1)) as v"),
		s.run("2026-03-01", "select 1 as id, cast(1.25 as number(6,2)) as v, 'new' as w"),
		archive,
	} {
		before := state()
		for allowed := 0; ; allowed++ {
			_, err := history.Record(t.Context(), &failing{s.session, allowed}, run)
			if err == nil {
				break
			}
			if after := state(); !errors.Is(err, errCut) || after != before {
				t.Fatalf("after %d statements, %v, and\n%s\nbecame\n%s", allowed, err, before, after)
			}
		}
	}
	s.expect("select v from @h", "1.25 1.50 7.00 8.00")
}

func TestRunsSideBySide(t *testing.T) {
	s := newSite(t)
	var runs sync.WaitGroup
	for v := range 3 {
		session := s.another()
		runs.Go(func() {
			if _, err := history.Record(t.Context(), session, s.run("now", fmt.Sprintf("select 1 as id, %d as v", v))); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	s.expect("select count(*) || ',' || count(dbt_valid_to) from @h", "3,2")
	s.expect("select run from @h__asof_ledger", "1 2 3")
}

// overtaken lets something else write just before the run's first write to the history.
type overtaken struct {
	engine.Session
	write func()
}

func (o overtaken) Together(ctx context.Context, w engine.Write, execute func(engine.Statement) error) error {
	if len(w.Statements) > 1 {
		o.write()
	}
	return o.Session.Together(ctx, w, execute)
}

func TestStaleRun(t *testing.T) {
	s := newSite(t)
	s.record(s.run("2026-02-01", "select 1 as id"))
	other := *s
	s.session = overtaken{s.another(), func() { other.exec("insert into @h select 2, 'x', dbt_updated_at, dbt_valid_from, null from @h") }}
	s.fails(s.run("2026-03-01", "select 2 as id"), "something else wrote")
	s.expect("select id from @h", "1 2")
}

func TestHooks(t *testing.T) {
	s := newSite(t)
	s.record(s.run("2026-02-01", "select 1 as id, 'a' as v"))
	hook := func(statement string) func(context.Context) error {
		return func(context.Context) error { s.exec(statement); return nil }
	}
	run := s.run("2026-03-01", "select 1 as id, 'b' as v")
	run.Before = hook("update @h set v = 'A'")
	run.After = func(ctx context.Context) error { return errors.Join(hook("delete from @h")(ctx), errCut) }
	s.fails(run, errCut.Error())
	s.expect("select v from @h", "A")
	run.After = hook("create view @latest as select v from @h where dbt_valid_to is null")
	s.record(run)
	s.expect("select v from @latest", "b")
}
