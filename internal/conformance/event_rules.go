package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"asof/internal/history"
)

func (s *suite) eventRules(t *testing.T) {
	for name, test := range map[string]func(*place){
		"faults":                            faultyEvents,
		"a change of key keeps values":      changeOfKey,
		"columns come, widen and go":        eventsWithOtherColumns,
		"a dry run":                         dryRunOfEvents,
		"another kind of sequence":          anotherOrdering,
		"ties go by arrival":                tiedEvents,
		"a batch leaves a key's past":       batchInOrder,
		"a table that dbt began":            eventsAfterDbt,
		"a dropped history drops its log":   droppedLog,
		"a value that nothing told is NULL": untoldValue,
		"a batch without events is a mark":  emptyBatch,
		"late, before a partial extract":    eventsBeforePartial,
		"a sequence that begins anew":       sequenceAnew,
		"times that run far backwards":      wrongTimes,
	} {
		s.run(t, name, test)
	}
}

// changes takes lines such as "U 1 a 3 7": the operation, id and v, the day in January, and the sequence. A v of ? is left out.
func (p *place) changes(lines ...string) history.Run {
	return p.changesOf([]string{"id integer", "v varchar"}, lines...)
}

func (p *place) changesOf(columns []string, lines ...string) history.Run {
	var rows [][]string
	for _, cells := range words(lines...) {
		row, unchanged := cells[1:len(cells)-2], null
		if i := slices.Index(row, "?"); i >= 0 {
			row[i], unchanged = null, "|"+strings.Fields(columns[i])[0]+"|"
		}
		operation := map[string]string{"U": history.Upsert, "D": history.Delete, "T": history.Truncate}[cells[0]]
		rows = append(rows, slices.Concat(row, []string{operation, january(cells[len(cells)-2]), cells[len(cells)-1], unchanged}))
	}
	run := p.run(checkAll(), "now", p.values(slices.Concat(columns, eventColumns), rows...))
	run.Kind = history.Events
	return run
}

func january(day string) string {
	if len(day) > 2 {
		return strings.Replace(day, "T", " ", 1)
	}
	return fmt.Sprintf("2026-01-%02s 00:00:00", day)
}

// expectDays takes lines such as "1 a 3 5": id, v, and the days in January from and to which they hold.
func (p *place) expectDays(lines ...string) {
	p.t.Helper()
	rows := words(lines...)
	for _, row := range rows {
		row[2], row[3] = january(row[2]), january(row[3])
	}
	p.expect(intervals, rows...)
}

func faultyEvents(p *place) {
	p.refused(p.changes("U 4711 a 1 1", "U 4711 b 2 1"), "other content", "4711")
	p.record(p.changes("U 4711 a 1 1", "U 4711 a 1 1"))
	p.refused(p.changes("U 1 a 2 2", "U 4711 b 1 1"), "other content", "4711")
	p.refused(p.changes("U 1 a 2 2", "U ∅ b 2 3"), "key (id) is NULL in 1 event")
	p.refused(p.changes("X 1 a 2 2"), "operation")
	p.refused(p.changes("U 1 a 9000-01-01 2"), "max_future")
	p.expect("select count(*) from "+p.table.Beside(history.EventLog.Of(p.table.Name)).SQL(p.session), words("1")...)
}

func changeOfKey(p *place) {
	p.record(p.run(checkAll(), jan, p.pairs("1a", "7z")))
	p.record(p.changes("D 1 ∅ 2 1", "U 2 ? 2 1", "D 2 ∅ 3 2", "U 3 ? 3 2", "D 7 ∅ 4 3", "U 1 ? 4 3", "U 3 b 5 4", "D 3 ∅ 6 5"))
	p.record(p.changes("U 4 ? 6 5"))
	p.expectDays("1 a 1 2", "2 a 2 3", "3 a 3 5", "7 z 1 4", "1 z 4 ∅", "3 b 5 6", "4 b 6 ∅")
}

func eventsWithOtherColumns(p *place) {
	p.record(p.changesOf([]string{"id integer", "old integer"}, "U 1 5 1 1", "U 1 6 3 3"))
	p.record(p.changesOf([]string{"id bigint", "v varchar"}, "U 1 a 4 4", "U 5000000000 a 4 5"))
	p.record(p.changesOf([]string{"id integer", "old bigint"}, "U 1 5000000000 2 2"))
	p.record(p.changesOf([]string{"id integer"}, "D 1 5 6"))
	p.expect("select id, old, v, extract(day from dbt_valid_from), extract(day from dbt_valid_to) from HISTORY",
		words("1 5 ∅ 1 2", "1 5000000000 ∅ 2 3", "1 6 ∅ 3 4", "1 ∅ a 4 5", "5000000000 ∅ a 4 ∅")...)
}

func dryRunOfEvents(p *place) {
	for _, run := range []history.Run{p.changes("U 1 a 1 1", "U 1 b 3 3", "U 1 b 4 4", "D 1 ∅ 5 5"), p.changes("U 1 c 2 2", "U 1 a 1 1")} {
		before := p.everything()
		run.DryRun = true
		told := p.recordOnce(run).Summary()
		if run.DryRun = false; p.everything() != before {
			p.t.Fatalf("a dry run wrote %s", p.everything())
		}
		done := p.record(run).Summary()
		if done != told || done != "1 new, 1 changed, 1 deleted, 1 unchanged in 4 events" && done != "0 new, 1 changed, 0 deleted, 0 unchanged in 1 event, and 1 repeated" {
			p.t.Errorf("a dry run told of %s, and the run of %s", told, done)
		}
	}
}

func anotherOrdering(p *place) {
	by := func(ordering string, lines ...string) history.Run {
		run := p.changes(lines...)
		run.Source.Ordering = ordering
		return run
	}
	p.record(by("lsn", "U 1 a 2 9"))
	p.refused(by("offset", "U 1 b 1 1"), "offset", "lsn", "2026-01-02")
	p.record(by("offset", "U 1 c 4 2"))
	p.record(by("offset", "U 1 b 3 1"))
	p.expectDays("1 a 2 3", "1 b 3 4", "1 c 4 ∅")
}

func sequenceAnew(p *place) {
	old, anew := []string{"U 9 a 3 8"}, []string{"U 8 c 8 0"}
	for id := range 5 {
		old, anew = append(old, fmt.Sprintf("U %d a 1 7%[1]d", id)), append(anew, fmt.Sprintf("U %d c 9 1%[1]d", id))
	}
	from := func(day int, lines ...string) history.Run {
		run := p.changes(lines...)
		run.Source.Restarts = []history.Moment{history.WallClock(time.Date(2026, 1, day, 0, 0, 0, 0, time.UTC))}
		return run
	}
	p.refused(p.changes(slices.Concat(old, anew)...), "5 keys", "--sequence-restart '2026-01-08'")
	p.record(p.changes(old...))
	p.refused(p.changes(anew...), "5 keys", "--sequence-restart '2026-01-08'")
	p.refused(p.changes(append(anew, "U 7 a 20 5", "U 7 b 19 6")...), "--sequence-restart '2026-01-08'")
	p.refused(from(2, anew...), "events until 2026-01-03")
	p.record(from(8, anew...))
	p.record(p.changes(slices.Concat(anew, old, []string{"U 0 b 5 9", "U 0 d 10 2"})...))
	p.expect("select v, extract(day from dbt_valid_from) from HISTORY where id = 0", words("a 1", "b 5", "c 9", "d 10")...)
}

func wrongTimes(p *place) {
	notes := func(run history.Run) string { return strings.Join(p.record(run).Notes, "\n") }
	p.record(p.changes("U 4711 a 1 7", "U 4711 b 2 8"))
	if said := notes(p.changes("U 4711 c 9 1")); !strings.Contains(said, "4711's of 2026-01-01 starts at 2026-01-09 00:00:00.000001") {
		p.t.Errorf("the notes are %s", said)
	}
	var lines []string
	for id := range 5 {
		lines = append(lines, fmt.Sprintf("U %d a 20 90%[1]d", id), fmt.Sprintf("U %d b 15 91%[1]d", id))
	}
	var copied []string // rows that are dated when a long copy wrote them
	for id := 10; id < 15; id++ {
		copied = append(copied, fmt.Sprintf("U %d a 2026-01-10T03:00:00 !", id), fmt.Sprintf("U %d c 2026-01-10T01:00:00 8%[1]d", id))
	}
	p.record(p.changes(copied...))
	run := p.changes(lines...)
	run.Source.NeverRestarts = true
	p.record(run)
	p.expect("select count(*) from HISTORY where v = 'b' and dbt_valid_to is null", words("6")...)
}

func eventsBeforePartial(p *place) {
	p.record(p.changes("U 1 a 1 1", "U 2 a 1 2"))
	partial := p.run(checkAll(), january("5"), p.pairs("1c"))
	partial.Partial = true
	p.record(partial)
	p.record(p.changes("U 1 b 3 3", "U 2 b 3 4"))
	p.expectDays("1 a 1 3", "1 b 3 5", "1 c 5 ∅", "2 a 1 3", "2 b 3 ∅")
}

func tiedEvents(p *place) {
	tied := func(lines ...string) history.Run {
		return p.changesOf([]string{"id integer", "v varchar", history.ArrivalColumn + " bigint"}, lines...)
	}
	p.record(tied("U 1 a 3 1 1", "U 1 b 2 1 1", "U 1 a 1 1 1", "U 2 a 4 1 1"))
	p.record(tied("U 2 b 1 1 1"))
	p.expectDays("1 a 1 ∅", "2 b 1 ∅")
}

func batchInOrder(p *place) {
	p.record(p.changes("U 1 a 1 1", "U 1 b 2 2", "U 1 c 3 3"))
	for _, statement := range p.record(p.changes("U 1 d 4 4")).Plan {
		if strings.HasPrefix(statement.SQL, "delete from "+p.table.SQL(p.session)) && statement.Rows != 1 || strings.Contains(statement.SQL, "former_starts") {
			p.t.Errorf("to %s takes %d rows, or the key's past", statement.Purpose, statement.Rows)
		}
	}
	p.expectDays("1 a 1 2", "1 b 2 3", "1 c 3 4", "1 d 4 ∅")
}

func eventsAfterDbt(p *place) {
	p.byDbt([]string{"1", "a", "x", jan, january("5")}, []string{"1", "b", "y", january("5"), null}, []string{"2", "a", "z", jan, null})
	p.record(p.changes("U 1 b 3 1", "U 1 c 7 2", "T ∅ ∅ 9 3"))
	p.expectDays("1 a 1 3", "1 b 3 7", "1 c 7 9", "2 a 1 9")
	p.expect("select dbt_scd_id from HISTORY where v = 'a'", words("x", "z")...)
}

func droppedLog(p *place) {
	p.record(p.changes("U 1 a 1 1"))
	p.exec("drop table HISTORY")
	p.record(p.changes("U 1 b 2 1"))
	p.expectDays("1 b 2 ∅")
}

func emptyBatch(p *place) {
	for _, position := range []string{"1", "2"} {
		run := p.changes()
		run.Kind, run.Source.Reading = history.Followed, []byte(position)
		p.recordOnce(run)
	}
	p.expect("select kind, reading from LEDGER", words("followed 1", "followed 2")...)
}

// The value x is written into the first version, and then gives way to a delete at its instant.
func untoldValue(p *place) {
	for _, run := range []history.Run{p.changes("U 1 ? 1 1", "U 1 x 2 2"), p.changes("D 1 ∅ 2 3")} {
		run.Settings.Columns = map[string]history.ColumnType{"v": history.Type1}
		p.record(run)
	}
	p.expectDays("1 ∅ 1 2")
}
