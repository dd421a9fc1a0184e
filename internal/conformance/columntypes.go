package conformance

import (
	"fmt"
	"strings"

	"asof/internal/history"
)

const may = "2026-05-01 00:00:00"

var customerColumns = []string{"id integer", "channel varchar", "email varchar", "plan varchar", "territory varchar", "segment varchar"}

// customers returns a source from rows such as "1 web a@x free north small".
func (p *place) customers(lines ...string) string {
	return p.values(customerColumns, words(lines...)...)
}

func words(lines ...string) (rows [][]string) {
	for _, line := range lines {
		rows = append(rows, strings.Fields(line))
	}
	return rows
}

func typed(types ...history.ColumnType) history.Settings {
	s := checkAll()
	s.Columns = map[string]history.ColumnType{}
	for i, t := range types {
		s.Columns[strings.Fields(customerColumns[i+1])[0]] = t
	}
	return s
}

func everyType() history.Settings {
	return typed(history.Type0, history.Type1, history.Type2, history.Type3, history.Type6)
}

const typedRows = `select id, channel, email, plan, territory, previous_territory, cast(territory_changed_at as date),
	segment, current_segment, previous_segment, cast(dbt_valid_from as date) from HISTORY`

func mixedTypes(p *place) {
	p.record(p.run(everyType(), feb, p.customers("1 web a free north small", "2 web z free north small")))
	p.record(p.run(everyType(), mar, p.customers("1 ads a free north large", "2 ads z free north small")))
	counts := p.record(p.run(everyType(), apr, p.customers("1 ads b free south large", "2 ads z free north small"))).Counts
	if counts != (history.Counts{Overwritten: 1, Unchanged: 1}) {
		p.t.Errorf("counted %+v", counts)
	}
	p.record(p.run(everyType(), may, p.customers("1 ads b team south large", "2 ads z free north small")))
	p.expect(typedRows, words(
		"1 web b free south north 2026-04-01 small large ∅ 2026-02-01",
		"1 web b free south north 2026-04-01 large large small 2026-03-01",
		"1 web b team south north 2026-04-01 large large small 2026-05-01",
		"2 web z free north ∅ ∅ small small ∅ 2026-02-01")...)
	if !p.record(p.run(everyType(), feb, p.customers("1 web a free north small", "2 web z free north small"))).Repeated {
		p.t.Errorf("the first extract was not taken as a repeat")
	}
}

func typesAmongMany(p *place) {
	source := func(first string) string {
		lines := []string{first}
		for id := 2; id < 50; id++ {
			lines = append(lines, fmt.Sprint(id, " web z free north small"))
		}
		return p.customers(lines...)
	}
	p.record(p.run(everyType(), feb, source("1 web a free north small")))
	p.index("create unique index by_version on HISTORY (dbt_scd_id)")
	p.record(p.run(everyType(), mar, source("1 ads b free south large")))
	p.expect(typedRows+" where id = 1", words(
		"1 web b free south north 2026-03-01 small large ∅ 2026-02-01", "1 web b free south north 2026-03-01 large large small 2026-03-01")...)
	p.expect("select count(*), count(dbt_valid_to) from HISTORY", words("50 1")...)
}

func typesAfterDbt(p *place) {
	p.record(p.run(everyType(), feb, p.customers("1 web a free north small")))
	p.exec("update HISTORY set dbt_valid_to = timestamp '" + mar + "'")
	p.exec("insert into HISTORY (id, channel, email, plan, territory, segment, dbt_scd_id, dbt_updated_at, dbt_valid_from) " +
		"select *, 'x', timestamp '" + mar + "', timestamp '" + mar + "' from (" + p.customers("1 ads b free south large") + ") as s")
	p.record(p.run(everyType(), apr, p.customers("1 ads b free south large")))
	p.expect(typedRows, words(
		"1 web b free south north 2026-03-01 small large ∅ 2026-02-01",
		"1 web b free south north 2026-03-01 large large small 2026-03-01")...)
}

func changeOfType(p *place) {
	const two = history.Type2
	p.record(p.run(checkAll(), feb, p.customers("4711 web a free north small")))
	latest := p.customers("4711 web b free south large")
	p.record(p.run(checkAll(), mar, latest))
	for _, t := range []history.ColumnType{history.Type0, history.Type1, history.Type3} {
		p.refused(p.run(typed(two, t), apr, latest), `"email" was type2 and is now `+string(t), "4711", "--allow-overwrite")
	}
	// The channel never changed, and a Type 6 column only adds to what is known.
	p.record(p.run(typed(history.Type0, two, two, two, history.Type6), apr, latest))
	p.expect("select segment, current_segment, previous_segment from HISTORY", words("small large ∅", "large large small")...)
	p.refused(p.run(typed(history.Type1), may, latest), `"channel" was type0`)

	run := p.run(typed(history.Type0, history.Type1, two, history.Type3), may, latest)
	run.AllowOverwrite = true
	p.record(run)
	p.expect(typedRows, words("4711 web b free south north 2026-03-01 small ∅ ∅ 2026-02-01", "4711 web b free south north 2026-03-01 large ∅ ∅ 2026-03-01")...)
	p.refused(p.run(typed(history.Type0, history.Type1, two, history.Type6), "2026-06-01", latest), "previous_territory")

	// What stands beside a column that was not Type 3 for a while is out of date.
	p.record(p.run(typed(history.Type0, history.Type1, two, history.Type1), "2026-06-01", p.customers("4711 web b free east large")))
	run = p.run(run.Settings, "2026-07-01", p.customers("4711 web b team east large"))
	run.AllowOverwrite = true
	p.record(run)
	p.expect("select distinct territory, previous_territory from HISTORY", words("east ∅")...)
}

func wrongTypes(p *place) {
	for column, fault := range map[string]string{"id": "part of the key", "w": "not a column", "v": "previous_v"} {
		s := checkAll()
		s.Columns = map[string]history.ColumnType{column: history.Type3}
		p.refused(p.run(s, feb, p.values([]string{"id integer", "v varchar", "previous_v varchar"})), fault)
	}
}

func typedColumnComesAndWidens(p *place) {
	p.record(p.run(checkAll(), feb, p.pairs("1a")))
	s := checkAll()
	s.Columns, s.CurrentTable = map[string]history.ColumnType{"n": history.Type3, "FIRST": history.Type0}, "now"
	p.record(p.run(s, mar, p.values([]string{"id integer", "v varchar", "n integer", "first varchar"}, words("1 a 7 x")...)))
	first := p.session.Quote(p.name("first"))
	rows := "select n, previous_n, cast(n_changed_at as date), " + first + " from HISTORY"
	p.expect(rows, words("7 ∅ ∅ x")...)
	p.record(p.run(s, apr, p.values([]string{"id integer", "v varchar", "n bigint", "first varchar"}, words("1 a 5000000000 y")...)))
	p.expect(rows, words("5000000000 7 2026-04-01 x")...)
	p.expect("select n, "+first+" from CURRENT", words("5000000000 x")...)
}

func currentTable(p *place) {
	s := checkAll()
	s.CurrentTable, s.CurrentColumns = "now", []string{"PLAN"}
	p.record(p.run(s, feb, p.customers("1 web a free north small", "2 web z free north small")))
	p.record(p.run(s, mar, p.customers("1 web a team north small", "3 web y free north small")))
	p.expect("select * from CURRENT", []string{"1", "team", p.id("1|" + mar), mar}, []string{"3", "free", p.id("3|" + mar), mar})
	s.CurrentColumns = []string{"email"}
	p.record(p.run(s, apr, p.customers("1 web a team north small", "3 web y free north small")))
	p.expect("select id, email from CURRENT", words("1 a", "3 y")...)

	now := p.table.Beside(p.name("now")).SQL(p.session)
	p.exec("delete from " + now)
	p.record(p.run(s, "2026-04-02", p.customers("1 web a team north small", "3 web y free north small")))
	p.expect("select id from CURRENT", words("1", "3")...)
	p.exec("drop table " + now + "; create table " + now + " as select * from HISTORY")
	p.refused(p.run(s, may, p.customers("1 web a team north small")), "not made for this history")

	p.exec("create table " + p.table.Beside(p.name("theirs")).SQL(p.session) + " as select 1 as id")
	for _, s.CurrentTable = range []string{"theirs", "history", "history__asof_ledger"} {
		p.refused(p.run(s, may, p.customers("1 web a team north small")), "current_table")
	}
}
