package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"asof/internal/history"
)

const (
	feb = "2026-02-01 00:00:00"
	mar = "2026-03-01 00:00:00"
	apr = "2026-04-01 00:00:00"
)

// rules covers what the cases and the model do not: stored state, and tables that others wrote.
func (s *suite) rules(t *testing.T) {
	for name, test := range map[string]func(*place){
		"the ledger has runs and refusals":          ledger,
		"a recorded time takes no other content":    timeOrder,
		"a dry run writes nothing":                  dryRun,
		"a failure undoes the whole run":            atomicity,
		"two open versions":                         twoOpenVersions,
		"an open end that was removed or changed":   strayOpenEnd,
		"the zone is fixed by the first run":        fixedZone,
		"date meta columns widen when they must":    dateMetaColumns,
		"a column widens under an index":            widenUnderIndex,
		"a key that returns may be backdated":       backdatedReturn,
		"a long name":                               longName,
		"column types mix":                          mixedTypes,
		"column types after a run by dbt":           typesAfterDbt,
		"a column changes its type":                 changeOfType,
		"column types that cannot be":               wrongTypes,
		"a typed column comes and widens":           typedColumnComesAndWidens,
		"the current table":                         currentTable,
		"a table of many keys":                      manyKeys,
		"column types among many keys":              typesAmongMany,
		"a late extract among dbt's runs":           lateAmongDbt,
		"a late extract with other columns":         lateWithOtherColumns,
		"a late extract and overwritten columns":    lateWithTypes,
		"a late extract among damaged versions":     lateAmongDamage,
		"faults in an archive":                      archiveFaults,
		"a long archive":                            longArchive,
		"a late extract with a key's newest row":    lateAndNewest,
		"a late extract before a partial one":       lateBeforePartial,
		"late types before a partial extract":       lateTypesBeforePartial,
		"max_deletes":                               maxDeletes,
		"a column without values takes any type":    emptyColumn,
		"delete markers on a table without them":    lateMarkers,
		"columns named like asof's own":             clashingNames,
		"a table that is not a history":             foreignTable,
		"a dropped history begins anew":             droppedHistory,
		"a table that dbt began continues in place": handover,
	} {
		s.run(t, name, test)
	}
}

func checkAll() history.Settings {
	s := history.Defaults()
	s.Key, s.Strategy, s.Deletes = []string{"id"}, history.Check, history.Invalidate
	return s
}

// pairs returns a source of id and v from words such as "1a".
func (p *place) pairs(words ...string) string {
	rows := make([][]string, len(words))
	for i, word := range words {
		rows[i] = []string{word[:len(word)-1], word[len(word)-1:]}
	}
	return p.values([]string{"id integer", "v varchar"}, rows...)
}

const intervals = "select id, v, dbt_valid_from, dbt_valid_to from HISTORY"

func ledger(p *place) {
	p.record(p.run(checkAll(), feb, p.pairs("1a", "2a", "3a")))
	p.refused(p.run(checkAll(), mar, p.pairs("1b", "1c")))
	p.record(p.run(checkAll(), mar, p.pairs("1b", "2a", "4a", "5a")))
	p.expect("select run, run_at, outcome, new_keys, changed_keys, deleted_keys, unchanged_keys, versions, format_version from LEDGER",
		[]string{"1", feb, "created", "3", "0", "0", "0", "3", "1"},
		[]string{"2", mar, "refused", "0", "0", "0", "0", "0", "1"},
		[]string{"3", mar, "recorded", "2", "1", "1", "1", "6", "1"})
}

func timeOrder(p *place) {
	p.record(p.run(checkAll(), feb, p.pairs("1a")))
	p.record(p.run(checkAll(), apr, p.pairs("1b")))
	p.refused(p.run(checkAll(), feb, p.pairs("1b")), "other content")
	p.refused(p.run(checkAll(), apr, p.pairs("1a")), "other content")
	if !p.record(p.run(checkAll(), feb, p.pairs("1a"))).Repeated {
		p.t.Errorf("an earlier extract at its own time was not taken as a repeat")
	}
}

func dryRun(p *place) {
	for _, run := range []history.Run{p.run(checkAll(), feb, p.pairs("1a", "2a")), p.run(checkAll(), mar, p.pairs("1b", "3a"))} {
		before, dry := p.everything(), run
		dry.DryRun = true
		foreseen, err := history.Record(p.t.Context(), p.session, dry)
		if err != nil || p.everything() != before {
			p.t.Fatalf("a dry run gave %v and left\n%s", err, p.everything())
		}
		done := p.record(run)
		if foreseen.Counts != done.Counts || len(foreseen.Plan) != len(done.Plan) || foreseen.Plan[0] != done.Plan[0] {
			p.t.Errorf("foresaw %+v, did %+v", foreseen, done)
		}
	}
}

func atomicity(p *place) {
	p.record(p.run(checkAll(), feb, p.pairs("1a", "2a")))
	before, failure := p.everything(), errors.New("the hook failed")
	run := p.run(checkAll(), mar, p.values([]string{"id bigint", "v varchar", "w date"}, []string{"1", "b", "2026-01-01"}))
	if run.After = func(context.Context) error { return failure }; p.session.Name() == "trino" {
		run.Before = run.After // what follows the one statement that commits cannot take it back
	}
	if _, err := history.Record(p.t.Context(), p.session, run); !errors.Is(err, failure) || p.everything() != before {
		p.t.Errorf("got %v and\n%s", err, p.everything())
	}
	p.expect("select count(*) from LEDGER", []string{"1"})
}

func twoOpenVersions(p *place) {
	unguarded := checkAll()
	unguarded.Indexes = new(false)
	p.record(p.run(unguarded, feb, p.pairs("1a", "4711a")))
	p.exec("insert into HISTORY select * from HISTORY where id = 4711")
	for _, source := range [][]string{{"1b", "4711a"}, {"1b", "4711b"}, {"1b"}} {
		p.refused(p.run(checkAll(), mar, p.pairs(source...)), "open version", "4711")
	}
	skip := checkAll()
	skip.BadKeys = history.SkipBadKeys
	if got := p.record(p.run(skip, mar, p.pairs("1b", "4711b"))).Counts; got != (history.Counts{Changed: 1, Skipped: 1}) {
		p.t.Errorf("counted %+v", got)
	}
	p.expect(intervals, []string{"1", "a", feb, mar}, []string{"1", "b", mar, null},
		[]string{"4711", "a", feb, null}, []string{"4711", "a", feb, null})
	p.refused(p.run(checkAll(), apr, p.pairs("1b", "4711a")), "4711")
}

func strayOpenEnd(p *place) {
	for _, end := range []string{"9999-12-31", "2026-12-31"} {
		p.table.Name = p.name("ends_" + end[:4])
		with, other := checkAll(), checkAll()
		with.OpenEnd, other.OpenEnd = "cast('"+end+"' as timestamp)", "cast('2999-01-01' as timestamp)"
		p.record(p.run(with, feb, p.pairs("1a")))
		p.refused(p.run(checkAll(), mar, p.pairs("1a")), "dbt_valid_to_current", end)
		p.refused(p.run(other, mar, p.pairs("1a")), "dbt_valid_to_current", end)
	}
}

func fixedZone(p *place) {
	first, second := p.run(checkAll(), "2026-02-01T12:00:00Z", p.pairs("1a")), p.run(checkAll(), "2026-02-01T13:00:00Z", p.pairs("1b"))
	first.Zone, second.Zone = "Asia/Tokyo", "America/New_York"
	p.record(first)
	p.record(second)
	p.expect(intervals, []string{"1", "a", "2026-02-01 21:00:00", "2026-02-01 22:00:00"}, []string{"1", "b", "2026-02-01 22:00:00", null})
}

func dateMetaColumns(p *place) {
	s := checkAll()
	s.Strategy, s.UpdatedAt = history.Timestamp, "changed"
	columns := []string{"id integer", "v varchar", "changed date"}
	p.record(p.run(s, feb, p.values(columns, []string{"1", "a", "2026-01-05"}, []string{"2", "a", "2026-01-05"})))
	p.record(p.run(s, "2026-02-20 10:30", p.values(columns, []string{"1", "b", "2026-02-14"}, []string{"2", "a", "2026-01-05"})))
	p.expect("select dbt_valid_from, dbt_scd_id from HISTORY where v = 'b'", []string{"2026-02-14", p.id("1|2026-02-14")})
	p.record(p.run(s, "2026-03-01 10:30", p.values(columns, []string{"1", "b", "2026-02-14"})))
	p.expect(intervals+" where id = 2", []string{"2", "a", "2026-01-05 00:00:00", "2026-03-01 10:30:00"})
}

func widenUnderIndex(p *place) {
	p.record(p.run(checkAll(), feb, p.pairs("1a", "2a")))
	isIndexed := p.index("create index by_id on HISTORY (id); create unique index by_version on HISTORY (dbt_scd_id)")
	p.exec("comment on table HISTORY is 'kept'; comment on column HISTORY.id is 'kept'")
	p.record(p.run(checkAll(), mar, p.values([]string{"id bigint", "v varchar"}, []string{"1", "b"}, []string{"5000000000", "a"})))
	p.expect(intervals, []string{"1", "a", feb, mar}, []string{"1", "b", mar, null}, []string{"2", "a", feb, mar}, []string{"5000000000", "a", mar, null})
	if indexes, err := p.session.Indexes(p.t.Context(), p.table); isIndexed && !slices.Contains(indexes, "by_id") {
		p.t.Errorf("the indexes are %v, %v", indexes, err)
	}
}

// The run before saw no old value of such a key, so there is nothing to contradict.
func backdatedReturn(p *place) {
	s := checkAll()
	s.UpdatedAt, s.Backdate = "changed", false
	columns, stays := []string{"id integer", "v varchar", "changed timestamp"}, []string{"1", "a", feb}
	p.record(p.run(s, feb, p.values(columns, stays, []string{"2", "a", feb})))
	p.record(p.run(s, mar, p.values(columns, stays)))
	p.record(p.run(s, apr, p.values(columns, stays)))
	p.record(p.run(s, "2026-05-01", p.values(columns, stays, []string{"2", "b", "2026-03-15"})))
	p.expect(intervals+" where id = 2", []string{"2", "a", feb, mar}, []string{"2", "b", "2026-03-15 00:00:00", null})
}

// manyKeys is large enough for an engine to count the source by itself.
func manyKeys(p *place) {
	var digits []string
	for digit := range 40 {
		digits = append(digits, fmt.Sprint(digit, "a"))
	}
	source := p.table.Beside("source").SQL(p.session)
	p.exec("create schema " + p.table.Schema)
	p.exec("create table " + source + " as with d as (" + p.pairs(digits...) + ") select a.id * 1600 + b.id * 40 + c.id as id, a.v from d as a, d as b, d as c")
	record := func(at string) (*history.Result, error) {
		return history.Record(p.t.Context(), p.session, p.run(checkAll(), at, "select * from "+source))
	}
	if _, err := record(feb); err != nil {
		p.t.Fatalf("%v", err)
	}
	p.exec("update " + source + " set v = 'b' where id < 3; delete from " + source + " where id = 9")
	if result, err := record(mar); err != nil || result.Counts != (history.Counts{Changed: 3, Deleted: 1, Unchanged: 63996}) {
		p.t.Errorf("got %+v, %v", result, err)
	}
	p.exec("insert into " + source + " values (4711, 'c'); delete from " + source + " where id = 10")
	if _, err := record(apr); !isRefusal(err) || !strings.Contains(err.Error(), "4711") {
		p.t.Errorf("got %v", err)
	}
}

func longName(p *place) {
	for _, end := range []string{"a", "b"} {
		p.table.Name = strings.Repeat("é", 31) + end
		p.record(p.run(checkAll(), feb, p.pairs("1"+end)))
		p.refused(p.run(checkAll(), feb, p.pairs("1x")), "other content")
	}
}

func maxDeletes(p *place) {
	source := func(keys int) string {
		words := make([]string, keys)
		for i := range words {
			words[i] = fmt.Sprint(i, "a")
		}
		return p.pairs(words...)
	}
	p.record(p.run(checkAll(), feb, source(200)))
	p.refused(p.run(checkAll(), mar, source(99)), "101 of 200", "--allow-mass-delete")
	p.record(p.run(checkAll(), mar, source(100)))
	strict := checkAll()
	strict.MaxDeletes = "3"
	run := p.run(strict, apr, source(96))
	p.refused(run, "4 of 100", "96, 97, 98, 99")
	run.AllowMassDelete = true
	p.record(run)
	p.expect("select count(*) from HISTORY where dbt_valid_to is null", []string{"96"})
}

func emptyColumn(p *place) {
	p.record(p.run(checkAll(), feb, p.values([]string{"id integer", "v integer"}, []string{"1", null})))
	p.record(p.run(checkAll(), mar, p.pairs("1a")))
	p.record(p.run(checkAll(), apr, p.values([]string{"id integer", "v integer"}, []string{"1", null})))
	p.expect(intervals, []string{"1", null, feb, mar}, []string{"1", "a", mar, apr}, []string{"1", null, apr, null})
}

func lateMarkers(p *place) {
	markers := checkAll()
	markers.Deletes = history.NewRecord
	p.record(p.run(checkAll(), feb, p.pairs("1a", "2a")))
	p.record(p.run(markers, mar, p.pairs("1a")))
	p.record(p.run(checkAll(), apr, p.pairs("1a", "2a")))
	p.expect("select id, dbt_valid_from, dbt_valid_to, dbt_is_deleted from HISTORY", []string{"1", feb, null, "False"},
		[]string{"2", feb, mar, "False"}, []string{"2", mar, apr, "True"}, []string{"2", apr, null, "False"})
}

func clashingNames(p *place) {
	s := checkAll()
	s.Meta.ID, s.Meta.ValidTo = "version_id", "starts_at"
	columns := []string{"id integer", "rowid integer", "c1 varchar", "k1 varchar", "asof_from varchar", `t"; -- {{.}} varchar`}
	p.record(p.run(s, feb, p.values(columns, []string{"1", "7", "a", "a", "a", "a"}, []string{"2", "7", "a", "a", "a", "a"})))
	p.record(p.run(s, mar, p.values(columns, []string{"1", "7", "a", "a", "a", "b"}, []string{"2", "7", "a", "a", "a", "a"})))
	p.expect("select id, starts_at from HISTORY", []string{"1", mar}, []string{"1", null}, []string{"2", null})
	p.refused(p.run(s, apr, p.values([]string{"id integer", "dbt_valid_from date"})), "dbt_valid_from")
}

func foreignTable(p *place) {
	p.exec("create schema " + p.table.Schema)
	p.exec("create table HISTORY as " + p.pairs("1a"))
	p.refused(p.run(checkAll(), feb, p.pairs("1b")), "not a snapshot table", "dbt_scd_id")
}

func droppedHistory(p *place) {
	p.record(p.run(checkAll(), apr, p.pairs("1a")))
	p.exec("drop table HISTORY")
	p.record(p.run(checkAll(), feb, p.pairs("1b")))
	p.record(p.run(checkAll(), mar, p.pairs("1c")))
	p.expect(intervals, []string{"1", "b", feb, mar}, []string{"1", "c", mar, null})
}

func handover(p *place) {
	columns := strings.Split("id integer,v varchar,dbt_scd_id varchar,dbt_updated_at timestamp,dbt_valid_from timestamp,dbt_valid_to timestamp", ",")
	p.exec("create schema " + p.table.Schema)
	p.exec("create table HISTORY as " + p.values(columns,
		[]string{"1", "a", "x", feb, feb, mar}, []string{"1", "b", "y", mar, mar, null}, []string{null, "n", "z", feb, feb, null}))
	p.record(p.run(checkAll(), apr, p.pairs("1c")))
	p.expect(intervals, []string{"1", "a", feb, mar}, []string{"1", "b", mar, apr}, []string{"1", "c", apr, null}, []string{null, "n", feb, null})
}
