package conformance

import (
	"slices"
	"strings"

	"asof/internal/history"
)

// holders names each table of the schema that has the text in some cell.
func (p *place) holders(text string) (names []string) {
	p.t.Helper()
	entries, err := p.session.Relations(p.t.Context(), p.table)
	if err != nil {
		p.t.Fatalf("%v", err)
	}
	for _, entry := range entries {
		if strings.Contains(spell(p.read("select * from "+p.table.Beside(entry.Name).SQL(p.session))), text) {
			names = append(names, strings.TrimPrefix(strings.ToLower(entry.Name), "history__asof_"))
		}
	}
	slices.Sort(names)
	return names
}

func (p *place) erase(s history.Settings, key string, columns ...string) {
	p.t.Helper()
	if _, err := history.Erase(p.t.Context(), p.session, history.Erasing{Table: p.table, Settings: s, Key: []string{key}, Columns: columns}); err != nil {
		p.t.Fatalf("%v", err)
	}
}

// person is a history that has the key "alice", and her values "secret…", in every place that asof keeps.
type person struct {
	*place
	settings history.Settings
}

func (p person) extract(at string, values ...string) history.Run {
	rows := [][]string{{"bob", null, at, "x", null}}
	for _, value := range values {
		rows = append(rows, []string{"alice", null, value, value, null})
	}
	return p.run(p.settings, at, p.values(modelColumns, rows...))
}

func newPerson(at *place) person {
	p := person{at, checkAll()}
	p.settings.Key, p.settings.CurrentTable = []string{"a"}, "formerly"
	p.settings.Columns = map[string]history.ColumnType{"value": history.Type6, "noise": history.Type3}
	p.record(p.extract(feb, "secret 1"))
	p.settings.CurrentTable = "now"
	p.record(p.extract(mar, "secret 2"))
	p.refused(p.extract(apr, "secret 3", "secret 4"), "alice")
	p.recordOnce(p.batch(p.settings, history.Events, []event{upsert("alice", "secret 5", 1)}))
	p.recordOnce(p.batch(p.settings, history.Events, []event{upsert("alice", "secret 6", 2), upsert("bob", "y", 3)}))
	p.undo(history.Undoing{})
	if got := strings.Join(p.holders("alice"), " "); got != "events formerly history journal ledger now" {
		p.t.Fatalf("the key is only in %s", got)
	}
	return p
}

// neverAgain tries each way by which a text could come back.
func (p person) neverAgain(text string) {
	archive := p.run(p.settings, "now", p.values(append(slices.Clip(modelColumns), "day timestamp"),
		[]string{"bob", null, feb, "x", null, feb}, []string{"alice", null, "secret 1", "secret 1", null, feb},
		[]string{"bob", null, "z", "x", null, "2026-10-01"}, []string{"alice", null, "secret 9", "secret 9", null, "2026-10-01"}))
	archive.AtColumn = "day"
	for i, try := range []func(){
		func() {},
		func() { p.undo(history.Undoing{}) },
		func() { p.recordOnce(p.extract("2026-01-15", "secret 7")) },
		func() { p.record(p.extract("2026-09-01", "secret 8")) },
		func() { p.recordOnce(archive) },
		func() { p.recordOnce(p.batch(p.settings, history.Events, []event{upsert("alice", "secret 10", 99)})) },
		func() { p.undo(history.Undoing{To: new(int64(1))}) },
		func() {
			p.exec("drop table HISTORY")
			p.settings.CurrentTable = ""
			p.record(p.extract(feb, "secret 1"))
		},
	} {
		if try(); p.holders(text) != nil {
			p.t.Fatalf("after try %d, %q is in %v", i, text, p.holders(text))
		}
		p.expectSound(p.settings)
	}
}

func eraseWhole(at *place) {
	p := newPerson(at)
	others := p.read("select * from HISTORY where a = 'bob'")
	p.erase(p.settings, "alice")
	p.expect("select * from HISTORY", others...)
	if found := p.holders("secret"); found != nil {
		p.t.Errorf("the values are in %v", found)
	}
	p.neverAgain("alice")
}

func eraseColumns(at *place) {
	p := newPerson(at)
	const rest = "select a, dbt_scd_id, dbt_valid_from, dbt_valid_to, case when a = 'bob' then value end from HISTORY"
	before := p.read(rest)
	p.erase(p.settings, "alice", "VALUE", "noise")
	p.expect(rest, before...)
	p.neverAgain("secret")
	p.expect("select a, value from HISTORY", []string{"alice", null}, []string{"bob", feb})
}

func eraseAndWiden(p *place) {
	p.record(p.run(checkAll(), feb, p.pairs("10a", "100a", "1a")))
	p.erase(checkAll(), "010")
	p.record(p.run(checkAll(), mar, p.values([]string{"id decimal(12,2)", "v varchar"}, []string{"10", "b"}, []string{"100", "a"}, []string{"1", "a"})))
	p.expect("select cast(id as integer) from HISTORY", []string{"1"}, []string{"100"})
}
