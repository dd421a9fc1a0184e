package conformance

import (
	"strings"
	"testing"

	"asof/internal/engine"
	"asof/internal/history"
)

func (s *suite) mendingRules(t *testing.T) {
	for name, test := range map[string]func(*place){
		"a first load is undone, and not copied":   undoFirstLoad,
		"undo does not reach across dbt":           undoAfterDbt,
		"undo among repeated and NULL ids":         undoWithBadIDs,
		"overwritten values return":                undoOverwrites,
		"the journal's reach":                      journalReach,
		"undo of a wider key and of finer times":   undoWiderKey,
		"an archive is undone whole":               undoArchive,
		"undo refuses a batch of follow":           undoFollowed,
		"a repair is undone under a unique index":  undoRepairUnderIndex,
		"an erased key is nowhere, and stays away": eraseWhole,
		"erased columns are nowhere":               eraseColumns,
		"an erased key stays away when it widens":  eraseAndWiden,
	} {
		s.run(t, name, test)
	}
}

func (p *place) undoIsRefused(how history.Undoing, words string) {
	p.t.Helper()
	before := p.everything()
	how.Table = p.table
	if _, err := history.Undo(p.t.Context(), p.session, how); !isRefusal(err) || !strings.Contains(err.Error(), words) || p.everything() != before {
		p.t.Fatalf("want a refusal with %q, got %v", words, err)
	}
}

// undoes expects one undo to take a run back, and another to bring it back.
func (p *place) undoes(run history.Run) {
	p.t.Helper()
	before := p.everything()
	p.recordOnce(run)
	for _, want := range []string{before, p.everything()} {
		if p.undo(history.Undoing{}); p.everything() != want {
			p.t.Fatalf("the undo gave\n%s\nin place of\n%s", p.everything(), want)
		}
	}
}

func (p *place) journal() string { return p.open().Companion(history.Journal).SQL(p.session) }

func undoFirstLoad(p *place) {
	p.record(p.run(checkAll(), feb, p.pairs("1a", "2a")))
	p.record(p.run(checkAll(), mar, p.pairs("1b", "2a")))
	p.expect("select run, holds from "+p.journal(), []string{"1", "header"}, []string{"2", "header"}, []string{"2", "key"})
	loaded := p.everything()
	p.undo(history.Undoing{Before: 1})
	if p.expect(intervals); p.open().Last != nil {
		p.t.Errorf("an undone run is still recorded")
	}
	p.record(p.run(checkAll(), feb, p.pairs("1c")))
	if p.undo(history.Undoing{To: new(int64(2))}); p.everything() != loaded {
		p.t.Errorf("got back\n%s", p.everything())
	}
	p.expect("select run from LEDGER where outcome in ('created', 'recorded')", []string{"1"}, []string{"2"})
	p.exec("drop table HISTORY")
	p.record(p.run(checkAll(), apr, p.pairs("1a")))
	p.undoIsRefused(history.Undoing{To: new(int64(2))}, "begun anew")
}

func undoAfterDbt(p *place) {
	p.record(p.run(checkAll(), feb, p.pairs("1a", "2a")))
	p.exec("update HISTORY set dbt_valid_to = timestamp '2026-02-15' where id = 2")
	p.undoIsRefused(history.Undoing{}, "dbt or something else has written")
	p.undoes(p.run(checkAll(), mar, p.pairs("1b")))
	p.undoIsRefused(history.Undoing{To: new(int64(1))}, "--before 2")
	p.undoIsRefused(history.Undoing{Before: 1}, "--before 2")
	p.exec("alter table HISTORY add column theirs integer")
	p.undoIsRefused(history.Undoing{}, "changed the columns")
}

func undoWithBadIDs(p *place) {
	typed := checkAll()
	typed.Columns = map[string]history.ColumnType{"v": history.Type6}
	p.record(p.run(checkAll(), feb, p.pairs("1a", "2a", "3a")))
	p.exec("update HISTORY set dbt_scd_id = case when id > 1 then 'same' end")
	p.undoes(p.run(checkAll(), mar, p.pairs("1b", "2b", "3a")))
	if p.session.RowID(engine.Entry{}, nil) != "" { // an overwrite has only the ids to go by otherwise
		p.undoes(p.run(typed, apr, p.pairs("1c", "3a")))
	}
}

func undoOverwrites(p *place) {
	s := checkAll()
	s.Columns = map[string]history.ColumnType{"a": history.Type0, "b": history.Type1, "c": history.Type3, "d": history.Type6}
	extract := func(at string, words ...string) history.Run {
		var rows [][]string
		for _, word := range words {
			rows = append(rows, strings.Split(word, ""))
		}
		return p.run(s, at, p.values([]string{"id integer", "a varchar", "b varchar", "c varchar", "d varchar"}, rows...))
	}
	p.record(extract(feb, "1aaaa", "2aaaa", "3aaaa"))
	p.undoes(extract(mar, "1bbbb", "2bb∅a"))
	p.undoes(extract(apr, "1cccc", "2ccca", "3cccc", "4cccc"))
	p.expect("select count(*) from "+p.journal()+" where run = 5 and holds = 'version'", []string{"3"})
}

func journalReach(p *place) {
	s := checkAll()
	s.UndoRuns = new(int64(2))
	p.record(p.run(s, feb, p.pairs("1a")))
	p.record(p.run(s, mar, p.pairs("1b")))
	p.refused(p.run(s, apr, p.pairs("1c", "1d")))
	p.record(p.run(s, apr, p.pairs("1c")))
	p.expect("select distinct run from "+p.journal(), []string{"2"}, []string{"4"})
	p.undoIsRefused(history.Undoing{Before: 1}, "the furthest is --before 2")
	p.undo(history.Undoing{To: new(int64(1))})
	p.expect(intervals, []string{"1", "a", feb, null})
	s.UndoRuns = new(int64(0))
	if p.record(p.run(s, mar, p.pairs("1e"))); p.open().Has(history.Journal) {
		p.t.Errorf("the journal is still there")
	}
	p.undoIsRefused(history.Undoing{}, "undo_runs")
}

func undoWiderKey(p *place) {
	s := checkAll()
	s.UpdatedAt, s.CurrentTable = "day", "now"
	source := func(key, v string, rows ...[]string) string {
		return p.values([]string{"id " + key, "v " + v, "day date"}, rows...)
	}
	p.record(p.run(s, feb, source("integer", "integer", []string{"1", "1", "2026-01-01"}, []string{"2", "1", "2026-01-01"})))
	p.undoes(p.run(s, "2026-02-02 12:00", source("integer", "bigint", []string{"1", "5000000000", "2026-01-02"})))
	p.undoes(p.run(s, mar, source("decimal(20,1)", "bigint", []string{"1", "2", "2026-02-03"}, []string{"1.5", "2", "2026-02-03"})))
	p.undo(history.Undoing{To: new(int64(1))})
	p.expect("select id, v from CURRENT", []string{"1", "1"}, []string{"2", "1"})
}

func undoArchive(p *place) {
	run := p.run(checkAll(), "now", p.values([]string{"id integer", "v varchar", "day timestamp"}, []string{"1", "a", feb}, []string{"1", "b", mar}, []string{"1", "c", apr}))
	run.AtColumn = "day"
	p.recordOnce(run)
	p.undoIsRefused(history.Undoing{To: new(int64(2))}, "one pass")
	if reversal := p.undo(history.Undoing{}); len(reversal.TakenBack) != 3 || reversal.VersionsAfter != 0 {
		p.t.Errorf("got %+v", reversal)
	}
}

func upsert(key, value string, sequence int) event {
	return event{operation: history.Upsert, row: modelRow{key: modelKey{key, null}, cells: [2]string{value, value}}, at: eventsBegin.AddDate(0, 6, sequence), sequence: sequence}
}

func undoFollowed(p *place) {
	s := checkAll()
	s.Key = []string{"a"}
	p.recordOnce(p.batch(s, history.Events, []event{upsert("p", "x", 1)}))
	p.recordOnce(p.batch(s, history.Followed, []event{upsert("p", "y", 2)}))
	p.expect("select distinct run from "+p.journal(), []string{"1"})
	p.undoIsRefused(history.Undoing{}, "batch of follow")
}

func undoRepairUnderIndex(p *place) {
	s := checkAll()
	s.Indexes = new(false)
	p.record(p.run(s, feb, p.pairs("1a")))
	p.exec("insert into HISTORY select * from HISTORY")
	damaged := p.everything()
	p.repair(s, history.Repairing{})
	s.Indexes = new(true)
	p.record(p.run(s, mar, p.pairs("1b")))
	if p.undo(history.Undoing{Before: 2}); p.everything() != damaged {
		p.t.Errorf("got back\n%s", p.everything())
	}
	p.refused(p.run(s, mar, p.pairs("1a")), "more than one open version")
}
