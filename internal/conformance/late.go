package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"asof/internal/history"
)

const jan = "2026-01-01 00:00:00"

// byDbt lays down a history of id and v with no ledger. Each row has the id, the value, the version's id, and its interval.
func (p *place) byDbt(rows ...[]string) {
	columns := strings.Split("id integer,v varchar,dbt_scd_id varchar,dbt_valid_from timestamp,dbt_valid_to timestamp", ",")
	p.exec("create schema " + p.table.Schema)
	p.exec("create table HISTORY as select *, dbt_valid_from as dbt_updated_at from (" + p.values(columns, rows...) + ") as versions")
}

func lateAmongDbt(p *place) {
	p.byDbt([]string{"1", "a", "x", jan, apr}, []string{"1", "b", "y", apr, null}, []string{"2", "a", "z", jan, null}, []string{"3", "a", "w", mar, null})
	p.refused(p.run(checkAll(), mar, p.pairs("1b", "2a", "3a")), "other content", "--replace")
	notes := strings.Join(p.record(p.run(checkAll(), feb, p.pairs("1a", "2c", "3a"))).Notes, "\n")
	if !strings.Contains(notes, "the ledger has no run at 2026-03-01") || !strings.Contains(notes, "changed from 2026-02-01 until 2026-03-01") {
		p.t.Errorf("the notes are %s", notes)
	}
	p.expect("select id, v, dbt_scd_id, dbt_valid_from, dbt_valid_to from HISTORY",
		[]string{"1", "a", "x", jan, apr}, []string{"1", "b", "y", apr, null},
		[]string{"2", "a", "z", jan, feb}, []string{"2", "c", p.id("2|" + feb), feb, mar}, []string{"2", "a", p.id("2|" + mar), mar, null},
		[]string{"3", "a", p.id("3|" + feb), feb, null})
}

func lateAmongDamage(p *place) {
	p.byDbt([]string{"4711", "a", "x", jan, may}, []string{"4711", "b", "y", apr, null})
	p.refused(p.run(checkAll(), feb, p.pairs("4711c")), "overlap", "4711")
}

func lateWithOtherColumns(p *place) {
	columns := func(name string) []string { return []string{"id integer", "v varchar", name + " varchar"} }
	p.record(p.run(checkAll(), apr, p.values(columns("later"), words("1 a x", "2 a ∅")...)))
	p.record(p.run(checkAll(), feb, p.values(columns("earlier"), words("1 a y", "2 a y")...)))
	p.expect("select id, earlier, later, dbt_valid_from, dbt_valid_to from HISTORY",
		[]string{"1", "y", null, feb, apr}, []string{"1", null, "x", apr, null}, []string{"2", "y", null, feb, null})
}

// The next run lacked the key, which with deletes ignored leaves no trace.
func lateAndNewest(p *place) {
	s := checkAll()
	s.Strategy, s.UpdatedAt, s.Deletes = history.Timestamp, "changed", history.IgnoreDeletes
	columns := []string{"id integer", "v varchar", "changed timestamp"}
	p.record(p.run(s, jan, p.values(columns, []string{"1", "a", jan})))
	p.record(p.run(s, mar, p.values(columns)))
	p.record(p.run(s, feb, p.values(columns, []string{"1", "b", feb})))
	p.expect(intervals, []string{"1", "a", jan, feb}, []string{"1", "b", feb, null})
}

// A partial extract says nothing of the keys that it lacks, so it does not end what a late one brings.
func lateBeforePartial(p *place) {
	partial := func(at string, pairs ...string) *history.Result {
		run := p.run(checkAll(), at, p.pairs(pairs...))
		run.Partial = true
		return p.record(run)
	}
	p.record(p.run(checkAll(), jan, p.pairs("1a", "2a", "3a")))
	partial(apr, "1c")
	notes := strings.Join(partial(mar, "1b", "2b", "4b").Notes, "\n")
	if !strings.Contains(notes, "changed from 2026-03-01 on") || !strings.Contains(notes, "partial extract held only") {
		p.t.Errorf("the notes are %s", notes)
	}
	p.record(p.run(checkAll(), may, p.pairs("1c", "2b", "3a", "4b")))
	p.record(p.run(checkAll(), feb, p.pairs("1a", "2a", "5a")))
	p.expect(intervals,
		[]string{"1", "a", jan, mar}, []string{"1", "b", mar, apr}, []string{"1", "c", apr, null},
		[]string{"2", "a", jan, mar}, []string{"2", "b", mar, null}, []string{"3", "a", jan, feb}, []string{"3", "a", may, null},
		[]string{"4", "b", mar, null}, []string{"5", "a", feb, may})
}

func lateTypesBeforePartial(p *place) {
	p.record(p.run(everyType(), jan, p.customers("1 ads a free north small")))
	partial := p.run(everyType(), mar, p.customers("1 ads c free north small"))
	partial.Partial = true
	p.record(partial)
	p.record(p.run(everyType(), feb, p.customers("1 ads b pro north small")))
	p.expect("select email, plan, dbt_valid_from from HISTORY", []string{"c", "free", jan}, []string{"c", "pro", feb})
}

func lateWithTypes(p *place) {
	p.record(p.run(everyType(), mar, p.customers("1 ads b free north large")))
	p.record(p.run(everyType(), apr, p.customers("1 ads c free south large")))
	p.record(p.run(everyType(), feb, p.customers("1 web a free east small")))
	p.record(p.run(everyType(), jan, p.customers("1 web z free west small")))
	p.expect(typedRows, words(
		"1 web c free south north 2026-04-01 small large ∅ 2026-01-01",
		"1 web c free south north 2026-04-01 large large small 2026-03-01")...)
}

func archiveFaults(p *place) {
	archive := func(lines ...string) history.Run {
		run := p.run(checkAll(), "now", p.values([]string{"id integer", "v varchar", "day date"}, words(lines...)...))
		run.AtColumn = "DAY"
		return run
	}
	sound := []string{"1 a 2026-01-01", "1 a 2026-02-01", "1 b 2026-03-01", "1 b 2026-03-01"}
	p.refused(archive(append(sound, "1 c 2026-03-01")...), "2026-03-01", "share a key")
	p.refused(archive(append(sound, "∅ c 2026-03-01")...), "2026-03-01", "NULL")
	p.refused(archive(append(sound, "1 c 2026-01-01")...), "2026-01-01", "share a key")
	p.refused(archive(append(sound, "2 c ∅")...), "must belong to an extract")
	many := sound
	for id := range 200 {
		many = append(many, fmt.Sprint(id+2, " a 2026-02-01"))
	}
	p.refused(archive(many...), "2026-03-01", "200 of 201")

	partial := archive(many...)
	partial.Partial = true
	p.record(partial)
	p.expect("select count(*), count(dbt_valid_to) from HISTORY", words("202 1")...)
	p.expect("select run_at, new_keys, changed_keys from LEDGER", []string{jan, "1", "0"}, []string{feb, "200", "0"}, []string{mar, "0", "1"})
	p.refused(archive(sound...), "2026-02-01", "--replace")
	partial = archive(slices.Concat([]string{"1 z 2026-01-01"}, many[1:])...)
	partial.Partial = true
	p.refused(partial, "2026-01-01", "1 changed", "--replace")
	grown := archive(append(many, "1 b 2026-04-01")...)
	grown.Partial, grown.Source.Query = true, "select *, case when day > date '2026-03-15' then 7 end as w from ("+grown.Source.Query+") as narrow"
	p.record(grown)
	p.expect("select count(*), sum(w) from HISTORY", words("203 7")...)
}

// longArchive has more extracts than are folded at once, and rows that leave, return and stand twice.
func longArchive(p *place) {
	random := rand.New(rand.NewPCG(1, 2))
	all := series{settings: checkAll()}
	all.settings.Key, all.settings.Deletes = []string{"a", "b"}, history.Invalidate
	values := map[int]string{}
	for day := range 130 {
		rows := []modelRow{{key: modelKey{"always", null}, cells: [2]string{"x", "x"}}}
		for key := range 4 {
			if day == 0 || random.IntN(1<<(key+1)) == 0 {
				values[key] = []string{"x", "y", null, "gone"}[random.IntN(4)]
			}
			for copies := 1 + random.IntN(9)/8; copies > 0 && values[key] != "gone"; copies-- {
				rows = append(rows, modelRow{key: modelKey{fmt.Sprint(key), "k"}, cells: [2]string{values[key], "x"}})
			}
		}
		all.times, all.rows = append(all.times, time.Date(2026, 1, 1+day, 0, 0, 0, 0, time.UTC)), append(all.rows, rows)
	}
	days := make([]int, len(all.times))
	for day := range days {
		days[day] = day
	}
	for _, day := range []int{30, 60, 61, 129} {
		doubled := all
		doubled.rows = slices.Clone(all.rows)
		doubled.rows[day] = append(slices.Clone(all.rows[day]), modelRow{key: modelKey{"always", null}, cells: [2]string{"y", "x"}})
		p.refused(doubled.archive(p, days), all.times[day].Format(time.DateOnly), "share a key")
	}
	p.record(all.archive(p, days))
	p.expectModel(all.inOrder())
}
