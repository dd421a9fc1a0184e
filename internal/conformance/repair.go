package conformance

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"asof/internal/history"
)

// The rows are what dbt 1.11.7 left on DuckDB in each case that it gets wrong. What needs a choice,
// and the mended versions, are stated directly (model-labelled). A table with neither breaks no invariant.
//
//go:embed dbt_tables.json
var dbtTablesJSON []byte

type dbtTable struct {
	Name         string
	Config       map[string]any
	Columns      typedColumns
	Choices      []history.Damage
	Rows, Mended [][]cell
}

func everyChoice(ties string) history.Repairing {
	return history.Repairing{
		Ties: ties,
		Drop: []history.Damage{history.NullKey, history.Empty, history.Inverted, history.FutureStart},
		Fix:  []history.Damage{history.Overlap, history.Gap, history.NoCurrent, history.NoStart, history.WrongFlag, history.NullID, history.RepeatedID},
	}
}

func (s *suite) repairs(t *testing.T) {
	var tables []dbtTable
	if err := json.Unmarshal(dbtTablesJSON, &tables); err != nil {
		t.Fatal(err)
	}
	for _, table := range tables {
		s.run(t, table.Name, table.try)
	}
	if s.wants(t, "at random") {
		eachExample(t, 20, func(t *testing.T, seed int) { s.newPlace(t).repairAtRandom(seed) })
	}
}

func (d dbtTable) try(p *place) {
	p.exec(p.session.CreateSchema(p.table))
	p.exec("create table HISTORY as " + p.values(d.Columns, plainRows(d.Rows)...))
	settings, damaged := settingsOf(p.t, d.Config), p.everything()
	foreseen := p.repair(settings, history.Repairing{DryRun: true})
	var left []history.Damage
	for _, f := range foreseen.Left {
		left = append(left, f.Damage)
	}
	if !slices.Equal(left, d.Choices) || p.everything() != damaged || (foreseen.Found == nil) != (d.Mended == nil) {
		p.t.Fatalf("a dry run found %+v and would leave %v; want %v", foreseen.Found, left, d.Choices)
	}
	if d.Mended == nil {
		return
	}
	p.repair(settings, everyChoice("v"))
	p.expect("select v, cast(dbt_valid_from as date), cast(dbt_valid_to as date) from HISTORY", plainRows(d.Mended)...)
	p.expectSound(settings)
	if p.undo(history.Undoing{}); p.everything() != damaged {
		p.t.Fatalf("the undo of the repair gave\n%s\nin place of\n%s", p.everything(), damaged)
	}
}

// repairAtRandom gives each of many keys a few versions with any times, values and ids at all.
func (p *place) repairAtRandom(seed int) {
	day := rapid.SampledFrom([]string{"2026-01-01", "2026-01-02", "2026-01-03", "2026-01-04", "2026-01-05", "2090-01-01", null})
	version := rapid.Custom(func(t *rapid.T) []string {
		return []string{
			rapid.SampledFrom([]string{"x", "y"}).Draw(t, "value"), rapid.SampledFrom([]string{"1", "2", "3", "4", null}).Draw(t, "id"), feb,
			day.Draw(t, "from"), rapid.OneOf(rapid.Just(null), day).Draw(t, "to"), rapid.SampledFrom([]string{"False", "False", "True"}).Draw(t, "marker"),
		}
	})
	rows := [][]string{{null, null, "x", "0", feb, feb, null, "False"}}
	for key, versions := range rapid.SliceOfN(rapid.SliceOfN(version, 1, 5), 60, 60).Example(seed) {
		for _, v := range append(versions, versions[:key%2]...) {
			if v = slices.Clone(v); v[1] != null {
				v[1] += fmt.Sprint("-", key/2)
			}
			rows = append(rows, append([]string{fmt.Sprint(key), null}, v...))
		}
	}
	settings := checkAll()
	settings.Key, settings.Deletes = [][]string{{"a"}, {"a", "b"}}[seed%2], []history.Deletes{history.NewRecord, history.NewRecord, history.Invalidate}[seed%3]
	columns := "a integer,b varchar,v varchar,dbt_scd_id varchar,dbt_updated_at timestamp,dbt_valid_from timestamp,dbt_valid_to timestamp,dbt_is_deleted varchar"
	p.exec(p.session.CreateSchema(p.table))
	p.exec("create table HISTORY as " + p.values(strings.Split(columns, ","), rows...))
	damaged := p.everything()

	// With no choice made, no value of any key is lost, and no start moves.
	const substance = "select distinct a, v, dbt_scd_id, dbt_valid_from, dbt_is_deleted from HISTORY"
	before := p.read(substance)
	plain := p.repair(settings, history.Repairing{})
	p.expect(substance, before...)
	if found := p.verify(settings).Findings; fmt.Sprint(found) != fmt.Sprint(plain.Left) || plain.Changed == 0 {
		p.t.Fatalf("the repair of %d versions would leave\n%+v\nand left\n%+v", plain.Changed, plain.Left, found)
	}
	if seed%4 > 1 {
		p.undo(history.Undoing{})
	}
	p.repair(settings, everyChoice(history.AnyTie))
	p.expectSound(settings)
	p.expectInvariants("a")
	if again := p.repair(settings, everyChoice(history.AnyTie)); again.Changed > 0 {
		p.t.Errorf("a second repair changed %d versions", again.Changed)
	}
	if p.undo(history.Undoing{Before: 1}); p.everything() != damaged {
		p.t.Fatalf("the undo of the repairs gave\n%s\nin place of\n%s", p.everything(), damaged)
	}
}

func (p *place) repair(settings history.Settings, how history.Repairing) *history.Mended {
	p.t.Helper()
	subject, err := p.open().Subject(p.t.Context(), settings, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
	if err != nil {
		p.t.Fatalf("%v", err)
	}
	mended, err := subject.Repair(p.t.Context(), how)
	if err != nil {
		p.t.Fatalf("%v", err)
	}
	return mended
}

func (p *place) open() *history.Table {
	p.t.Helper()
	table, err := history.Open(p.t.Context(), p.session, p.table)
	if err != nil {
		p.t.Fatalf("%v", err)
	}
	return table
}
