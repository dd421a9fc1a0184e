package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"asof/internal/history"
)

type event struct {
	operation string
	row       modelRow
	at        time.Time
	sequence  int
	// leftOut is set for each cell that carries over.
	leftOut [2]bool
}

var eventColumns = []string{
	history.OperationColumn + " varchar", history.TimeColumn + " timestamp", history.SequenceColumn + " varchar", history.UnchangedColumn + " varchar",
}

func (e event) texts() []string {
	unchanged := "|"
	for i, name := range cellNames {
		if e.leftOut[i] {
			e.row.cells[i], unchanged = null, unchanged+name+"|"
		}
	}
	// A capital sorts first by bytes, and last in most languages.
	sequence := fmt.Sprintf("%c%02d", "Za"[e.sequence/8%2], e.sequence)
	return append(e.row.texts(), e.operation, timeText(e.at), fmt.Sprint(e.sequence/16, sequence), unchanged)
}

var eventsBegin = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func eventKeys(s history.Settings) []modelKey {
	if len(s.Key) > 1 {
		return []modelKey{{"p", "q"}, {"p", null}}
	}
	return []modelKey{{"p", null}, {"q", null}}
}

func drawEventRow(t *rapid.T, key modelKey) modelRow {
	text := rapid.SampledFrom([]string{"x", "y", null})
	updatedAt := rapid.SampledFrom([]time.Time{{}, {}, eventsBegin.AddDate(0, 0, -9)}).Draw(t, "updated at")
	return modelRow{key, [2]string{text.Draw(t, "value"), text.Draw(t, "noise")}, updatedAt}
}

// drawEvents has few keys and few times, so that events share instants and run backwards.
func drawEvents(t *rapid.T, s history.Settings) (events []event) {
	at, omits := eventsBegin.Add(48*time.Hour), rapid.Bool().Draw(t, "values are left out")
	operations := append(slices.Repeat([]string{history.Upsert, history.Upsert, history.Upsert, history.Delete}, 4), history.Truncate)
	for i := range rapid.IntRange(4, 14).Draw(t, "events") {
		at = at.Add(rapid.SampledFrom([]time.Duration{time.Hour, time.Hour, time.Hour, 0, time.Microsecond, -time.Hour}).Draw(t, "pause"))
		e := event{operation: rapid.SampledFrom(operations).Draw(t, "operation"), at: at, sequence: i}
		switch key := rapid.SampledFrom(eventKeys(s)).Draw(t, "key"); e.operation {
		case history.Upsert:
			e.row = drawEventRow(t, key)
			for cell := range e.leftOut {
				e.leftOut[cell] = omits && rapid.IntRange(0, 2).Draw(t, "told") == 2
			}
		case history.Delete:
			e.row = modelRow{key: key, cells: [2]string{null, null}}
		default:
			e.row = modelRow{key: modelKey{null, null}, cells: [2]string{null, null}}
		}
		events = append(events, e)
	}
	return events
}

// apply takes all events at once and in order.
func (m *model) apply(events []event) {
	m.settings.Strategy = history.Check
	for _, key := range eventKeys(m.settings) {
		own := slices.DeleteFunc(slices.Clone(events), func(e event) bool { return e.row.key != key && e.operation != history.Truncate })
		told, starts := [2]string{null, null}, time.Time{}
		if open := m.open(key); open != nil {
			told = open.row.cells
		}
		for i, e := range own {
			for cell := range told {
				if e.operation == history.Upsert && !e.leftOut[cell] {
					told[cell] = e.row.cells[cell]
				}
			}
			if i+1 < len(own) && own[i+1].at.Equal(e.at) {
				continue
			}
			e.row.key, e.row.cells, starts = key, told, firstAfter(starts, e.at)
			m.take(e, starts)
		}
	}
}

func (m *model) take(e event, starts time.Time) {
	open := m.open(e.row.key)
	switch isLive := open != nil && !open.marker; {
	case e.operation == history.Upsert && (!isLive || m.changed(open, e.row)):
		m.begin(e.row, starts, starts, false)
	case e.operation == history.Upsert:
		m.overwrite(e.row, starts, starts)
	case isLive && m.settings.Deletes == history.NewRecord:
		m.begin(open.row, starts, starts, true)
	case isLive && m.settings.Deletes == history.Invalidate:
		open.to = starts
	}
}

func (p *place) batch(s history.Settings, kind history.Kind, events []event) history.Run {
	var cells [][]string
	for _, e := range events {
		cells = append(cells, e.texts())
	}
	run := p.run(s, "now", p.values(slices.Concat(modelColumns, eventColumns), cells...))
	run.Kind = kind
	return run
}

func (s *suite) events(t *testing.T) {
	t.Run("rules", s.eventRules)
	defer fewerChecks(t, 25)()
	s.property(t, "any order", rapid.MakeCheck(s.eventsInAnyOrder))
	s.property(t, "with extracts", rapid.MakeCheck(s.eventsAndExtracts))
}

// eventsInAnyOrder applies the same events at once, and in any order, batching and repetition.
func (s *suite) eventsInAnyOrder(t *rapid.T) {
	settings := drawSettings(t)
	m := &model{settings: settings, versions: map[modelKey][]*version{}}
	if settings.Check != nil && settings.Columns == nil {
		settings.Check = []string{"value || ''"}
	}
	whole, parts := s.newPlace(t), s.newPlace(t)
	if rapid.Bool().Draw(t, "an extract comes first") {
		row := drawEventRow(t, eventKeys(settings)[0])
		m.record([]modelRow{row}, eventsBegin)
		for _, p := range []*place{whole, parts} {
			p.recordOnce(p.run(settings, timeText(eventsBegin), p.values(modelColumns, row.texts())))
		}
	}
	events := drawEvents(t, settings)
	m.apply(events)
	whole.recordOnce(whole.batch(settings, history.Events, events))
	whole.expectModel(m)

	if rapid.Bool().Draw(t, "shuffled") {
		events = rapid.Permutation(append(events, rapid.SliceOfN(rapid.SampledFrom(events), 0, 3).Draw(t, "repeated")...)).Draw(t, "order")
	}
	kind := rapid.SampledFrom([]history.Kind{history.Events, history.Followed}).Draw(t, "kind")
	for rest := events; len(rest) > 0; {
		length := min(len(rest), rapid.SampledFrom([]int{3, 1, 6}).Draw(t, "at once"))
		parts.recordOnce(parts.batch(settings, kind, rest[:length]))
		rest = rest[length:]
	}
	parts.expectModel(m)
	parts.expectInvariants("a, b")
	parts.expectSound(settings)
	parts.expect("select * from HISTORY", whole.read("select * from HISTORY")...)
	if again := parts.recordOnce(parts.batch(settings, kind, events)); !again.Repeated {
		t.Fatalf("the same events again gave %s", again.Summary())
	}
}

// eventsAndExtracts loads a log with holes and some extracts of the same source, in any order.
// As of each event and each extract, the history must show what that one saw.
func (s *suite) eventsAndExtracts(t *rapid.T) {
	p, settings := s.newPlace(t), checkAll()
	settings.Deletes = rapid.SampledFrom([]history.Deletes{history.Invalidate, history.NewRecord}).Draw(t, "deletes")
	state, known := map[string]string{}, map[string]string{}
	var runs []history.Run
	shown := map[string][][]string{}
	for i := range rapid.IntRange(3, 7).Draw(t, "steps") {
		at := timeText(eventsBegin.AddDate(0, 0, i))
		id, v := rapid.SampledFrom([]string{"1", "2"}).Draw(t, "key"), rapid.SampledFrom([]string{"a", "b", ""}).Draw(t, "value")
		switch state[id] = v; rapid.SampledFrom([]string{"event", "extract", "event", "nothing"}).Draw(t, "seen by") {
		case "event":
			operation := map[bool]string{false: "U", true: "D"}[v == ""]
			run := p.changes(fmt.Sprintf("%s %s %s %d %d", operation, id, cmp.Or(v, null), i+1, i))
			run.Settings, known[id] = settings, v
			runs = append(runs, run)
		case "extract":
			rows := []string{"3a"}
			for id, v := range state {
				if v != "" {
					rows = append(rows, id+v)
				}
			}
			runs, known = append(runs, p.run(settings, at, p.pairs(rows...))), maps.Clone(state)
			known["3"] = "a"
		}
		shown[at] = nil
		for id, v := range known {
			if v != "" {
				shown[at] = append(shown[at], []string{id, v})
			}
		}
	}
	for _, run := range rapid.Permutation(runs).Draw(t, "order") {
		p.recordOnce(run)
		p.expectInvariants("id")
	}
	for at, rows := range shown {
		query := "select id, v from HISTORY where dbt_valid_from <= cast('" + at + "' as timestamp)" +
			" and (dbt_valid_to is null or dbt_valid_to > cast('" + at + "' as timestamp))"
		if settings.Deletes == history.NewRecord {
			query += " and dbt_is_deleted = 'False'"
		}
		if runs != nil {
			p.expect(query, rows...)
		}
	}
}
