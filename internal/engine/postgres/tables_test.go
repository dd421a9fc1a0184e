package postgres_test

import (
	"fmt"
	"strings"

	"asof/internal/engine"
	"asof/internal/engine/postgres"
	"asof/internal/history"
)

// everyType changes one column at a time, by as little as its type can.
func everyType(s *site) {
	types := [][3]string{
		{"integer[]", "{1,NULL}", "{{1,NULL}}"}, {"varchar(5)[]", `{a,""}`, "{a,NULL}"}, {"mood[]", "{sad}", "{glad}"},
		{"json", `{"b": 1, "a": 2}`, `{"b": 1, "a": 3}`}, {"json[]", `{"{}"}`, `{"[]"}`}, {"jsonb", `{"a": null}`, "{}"},
		{"uuid", "00000000-0000-0000-0000-000000000001", "00000000-0000-0000-0000-000000000002"},
		{"mood", "sad", "glad"}, {"positive", "1", "2"}, {"pair", "(1,a)", "(1,)"},
		{"numeric", "NaN", "0.00000000000000000000000000000000000000000001"}, {"numeric(50,2)", "1.10", "1.11"},
		{"float8", "0.1", "0.10000000000000002"}, {"bytea", `\x00`, `\x0000`}, {"char(3)", "a", "b"},
		{"timestamptz", "2026-01-01 00:00+00", "2026-01-01 00:00:00.000001+00"}, {"interval", "1 month", "30 days"},
		{"point", "(1,2)", "(2,1)"}, {"box", "(0,0),(1,4)", "(0,0),(2,2)"}, {"xml", "<a/>", "<b/>"}, {"int4range", "[1,2)", "[1,3)"},
		{"inet", "10.0.0.1", "10.0.0.1/8"}, {"money", "1", "2"}, {"bit(2)", "01", "10"}, {"timetz", "12:00+00", "13:00+01"},
	}
	s.exec("create type mood as enum ('sad', 'glad'); create domain positive as integer check (value > 0); create type pair as (n integer, t text)")
	var columns, names []string
	for i, t := range types {
		columns, names = append(columns, fmt.Sprintf("cast('%s' as %s) as c%d", t[1], t[0], i)), append(names, fmt.Sprint("c", i))
	}
	s.exec("create table source as select id, " + strings.Join(columns, ", ") + " from generate_series(1, 2) as id")
	s.exec("insert into source select * from source where id = 2") // identical rows count as one
	s.settings.Deletes = history.NewRecord
	s.record(history.Counts{New: 2})
	for i, t := range types {
		s.exec(fmt.Sprintf("update source set c%d = '%s' where id = 1", i, t[2]))
		s.record(history.Counts{Changed: 1, Unchanged: 1})
	}
	whole := "cast(row(id, " + strings.Join(names, ", ") + ") as text)"
	s.expect("select " + whole + " from source except select " + whole + " from history where dbt_valid_to is null")
	s.exec("create table gone as select * from source where id = 2 limit 1; delete from source where id = 2")
	s.record(history.Counts{Deleted: 1, Unchanged: 1})
	s.expect("select " + whole + " from gone except select " + whole + " from history where dbt_is_deleted = 'True'")
	s.expect("select pg_typeof(c0), pg_typeof(c3), pg_typeof(c7), pg_typeof(c8) from history limit 1", "integer[] json mood integer")

	s.settings.Columns = map[string]history.ColumnType{}
	for _, name := range names {
		s.settings.Columns[name] = history.Type6
	}
	s.record(history.Counts{Unchanged: 1})
	s.expect("select previous_c3, current_c3 from history where id = 1 and dbt_valid_to is null", types[3][1]+" "+types[3][2])
}

func collations(s *site) {
	s.exec(`create collation loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
		create table source (id text collate loose, v text collate loose, w text[] collate loose);
		insert into source values ('a', 'x', '{x}'), ('A', 'x', '{x}');
		create table history (id text collate "POSIX", v text collate loose, w text[] collate loose,
			dbt_scd_id text, dbt_updated_at timestamp, dbt_valid_from timestamp, dbt_valid_to timestamp)`)
	s.settings.Indexes = new(true)
	s.record(history.Counts{New: 2})
	s.exec(`update source set v = 'X' where id = 'a' collate "C"; update source set w = '{X}' where id = 'A' collate "C"`)
	s.record(history.Counts{Changed: 2})
}

func partitioned(s *site) {
	s.exec(`create table source as select id, 'a' as v from generate_series(1, 4) as id;
		create table history (id integer, v text, dbt_scd_id text, dbt_updated_at timestamp, dbt_valid_from timestamp, dbt_valid_to timestamp)
			partition by list ((dbt_valid_to is null));
		create table closed partition of history for values in (false);
		create table opened partition of history for values in (true) partition by list ((id % 2));
		create table even partition of opened for values in (0);
		create table odd partition of opened for values in (1)`)
	s.settings.Indexes, s.settings.Columns = new(true), map[string]history.ColumnType{"v": history.Type6}
	s.record(history.Counts{New: 4})
	s.exec("update source set v = 'b' where id = 1") // 1 and 2 have the same ctid
	s.record(history.Counts{Changed: 1, Unchanged: 3})
	s.expect("select id, v, current_v from closed", "1 a b")
	s.expect("select id, v, current_v from opened", "1 b b", "2 a a", "3 a a", "4 a a")
}

func dependentViews(s *site) {
	reader, other := s.database+"_reader", s.database+"_other"
	s.exec("create table source as select 1 as id, cast('a' as varchar(1)) as v")
	s.record(history.Counts{New: 1})
	s.exec(`create role ` + reader + `; create role ` + other + `; create schema "Reports";
		create view "Reports"."Live" with (security_barrier) as select id, v from history where dbt_valid_to is null;
		create view above as select l.v, count(*) as n from "Reports"."Live" as l, history as h where h.v >= '' group by l.v;
		create materialized view kept as select * from above; create unique index kept_by_v on kept (v);
		create view unrelated as select id from history;
		grant select on above to ` + reader + ` with grant option; grant select (id) on "Reports"."Live" to ` + reader + `;
		alter view above owner to ` + reader + `; grant select on history, "Reports"."Live" to ` + reader + `; grant usage on schema "Reports" to ` + reader + `;
		comment on view above is 'it''s kept'; comment on column above.n is 'a count';
		alter default privileges grant select on tables to ` + other)
	const state = `select relname, relowner::regrole, reloptions, obj_description(oid), col_description(oid, 2),
		array(select a.grantee::regrole || a.privilege_type from aclexplode(relacl) as a where a.grantee <> relowner order by 1),
		array(select attacl::text from pg_attribute where attrelid = oid and attacl is not null), case when relname = 'unrelated' then oid end
		from pg_class where relname in ('Live', 'above', 'kept', 'kept_by_v', 'unrelated')`
	var before lines
	if err := s.session.Stream(s.Context(), state, &before); err != nil || len(before) != 5 {
		s.Fatal(before, err)
	}
	s.exec("alter table source alter column v type varchar(9); update source set v = 'longer'")
	s.record(history.Counts{Changed: 1})
	s.expect(state, before...)
	s.expect("select * from above union all select * from kept", "longer 2", "longer 2")
}

func indexes(s *site) {
	const definitions = `select regexp_replace(indexdef, '.*?(UNIQUE )?INDEX .* USING btree ', '\1') from pg_indexes where tablename = 'history'`
	s.exec("create table source as select 1 as id, 1 as tenant")
	s.record(history.Counts{New: 1})
	s.expect(definitions, "UNIQUE (id) WHERE (dbt_valid_to IS NULL)", "(id, dbt_valid_from)")

	s.exec("alter table history drop column dbt_valid_from, add column dbt_valid_from timestamp default '2020-01-01'") // as dbt widens a column
	s.record(history.Counts{Unchanged: 1})
	s.expect(definitions, "UNIQUE (id) WHERE (dbt_valid_to IS NULL)", "(id, dbt_valid_from)")

	s.settings.Key = []string{"tenant", "id"}
	s.exec("insert into source values (1, 2)")
	s.record(history.Counts{New: 1, Unchanged: 1})
	if _, err := s.session.Exec(s.Context(), "insert into history select * from history"); err == nil {
		s.Error("a second open version was let in")
	}

	s.settings.Indexes = new(false)
	s.record(history.Counts{Unchanged: 2})
	s.settings.Indexes = nil // now it is like a table that dbt made
	s.record(history.Counts{Unchanged: 2})
	s.expect(definitions)

	s.settings.Indexes, s.settings.Key = new(true), []string{"concat(tenant, id)"} // which cannot be indexed
	s.record(history.Counts{Unchanged: 2})
	s.settings.Key, s.settings.OpenEnd = []string{"tenant"}, "to_date('9999-12-31', 'YYYY-MM-DD')"
	s.record(history.Counts{Unchanged: 2})
	s.expect(definitions, "(tenant, dbt_valid_from)",
		"UNIQUE (tenant) WHERE ((dbt_valid_to IS NULL) OR (dbt_valid_to = '9999-12-31 00:00:00'::timestamp without time zone))")
}

func fewRights(s *site) {
	role := s.database + "_role"
	s.exec(fmt.Sprintf(`create role %s; revoke all on database %s from public; create schema snapshots;
		create table source as select 1 as id, 'a' as v;
		grant select on source to %[1]s; grant usage, create on schema snapshots to %[1]s`, role, s.database))
	owner, limited := s.session, s.connect(postgres.Options{SetUp: []string{"set role " + role}})
	s.table = engine.Relation{Schema: "snapshots", Name: "history"}
	for _, want := range []history.Counts{{New: 1}, {Changed: 1}} {
		s.session = limited
		s.record(want)
		s.session = owner
		s.exec("update source set v = 'b'; insert into source select * from source")
	}
	s.expect("select tablename from pg_tables where schemaname = 'snapshots'", "history", "history__asof_journal", "history__asof_ledger")
}

func caseOfColumns(s *site) {
	s.exec(`create table source as select 1 as id, 'a' as "Name"`)
	s.record(history.Counts{New: 1})
	s.exec(`alter table source add column name text default 'b'`)
	s.record(history.Counts{Changed: 1})
	s.expect(`select "Name", name from history`, "a", "a b")
}

func unusualSettings(s *site) {
	s.exec(fmt.Sprintf(`create table source as select 1 as id, cast('2026-02-03' as date) as day, array['a', null] as tags, cast('a <b/>' as xml) as doc;
		alter database %s set quote_all_identifiers = on; alter database %[1]s set array_nulls = off;
		alter database %[1]s set xmloption = 'document'; alter database %[1]s set datestyle = 'German'`, s.database))
	s.session = s.connect(postgres.Options{})
	columns, err := s.session.Describe(s.Context(), "select day from source")
	if err != nil || columns[0].Type.Kind != engine.Date {
		s.Fatal(columns, err)
	}
	s.record(history.Counts{New: 1})
	s.expect("select day, tags, doc from history", `2026-02-03 ["a",null] a <b/>`)
}

func zoneAsOffset(s *site) {
	s.exec("create table source as select 1 as id")
	for _, zone := range []string{"UTC+3", "-7", "10", "0", "GMT-05:00"} {
		s.exec("drop table if exists history; set time zone '" + zone + "'")
		s.record(history.Counts{New: 1})
		s.expect("select localtimestamp - dbt_valid_from between '0' and '10 minutes' from history", "true")
	}
}
