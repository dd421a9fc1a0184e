package conformance

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"asof/internal/history"
)

var modelColumns = []string{"a varchar", "b varchar", "value varchar", "noise varchar", "updated_at timestamp"}

// model records random series of extracts and compares the table with the model after each.
func (s *suite) model(t *testing.T) {
	defer fewerChecks(t, 50)()
	rapid.Check(t, func(t *rapid.T) {
		p := s.newPlace(t)
		m := &model{settings: drawSettings(t), versions: map[modelKey][]*version{}}
		at := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
		var rows []modelRow
		times := []time.Time{{}}
		for range rapid.IntRange(4, 8).Draw(t, "runs") {
			at = at.Add(rapid.SampledFrom([]time.Duration{time.Microsecond, time.Hour, 24 * time.Hour}).Draw(t, "pause"))
			// Few times, used again and again, make starts fall exactly on boundaries and on earlier runs.
			times = append(times, at, at.Add(rapid.SampledFrom([]time.Duration{-time.Minute, -72 * time.Hour, 30 * time.Hour}).Draw(t, "lag")))
			rows = drawExtract(t, rows, at, times, len(m.settings.Key) > 1)
			var cells [][]string
			for _, row := range rows {
				cells = append(cells, row.texts())
			}
			run := p.run(m.settings, timeText(at), p.values(modelColumns, cells...))
			if rapid.Bool().Draw(t, "rows are counted") {
				run.Source.Rows = int64(len(rows))
			}
			counts, accepted := m.record(rows, at)
			if !accepted {
				p.refused(run)
				continue
			}
			if got := p.record(run).Counts; got != counts {
				t.Fatalf("counted %+v, want %+v", got, counts)
			}
			p.expectModel(m)
			p.expectInvariants("a, b")
		}
	})
}

func drawSettings(t *rapid.T) history.Settings {
	s := history.Defaults()
	s.Key = rapid.SampledFrom([][]string{{"a"}, {"a", "b"}, {"a || ''"}}).Draw(t, "key")
	s.Strategy = rapid.SampledFrom([]history.Strategy{history.Check, history.Timestamp}).Draw(t, "strategy")
	s.Deletes = rapid.SampledFrom([]history.Deletes{history.Invalidate, history.NewRecord, history.IgnoreDeletes}).Draw(t, "deletes")
	s.BadKeys = rapid.SampledFrom([]history.BadKeys{history.SkipBadKeys, history.RefuseBadKeys}).Draw(t, "bad keys")
	s.OpenEnd = rapid.SampledFrom([]string{"", "cast('9999-12-31' as timestamp)"}).Draw(t, "open end")
	s.Ignore = rapid.SampledFrom([][]string{nil, {"noise"}}).Draw(t, "ignore")
	if rapid.Bool().Draw(t, "typed") {
		types := rapid.SampledFrom(history.ColumnTypes())
		s.Ignore, s.Columns = nil, map[string]history.ColumnType{"value": types.Draw(t, "value's type"), "noise": types.Draw(t, "noise's type")}
	}
	s.CurrentTable = rapid.SampledFrom([]string{"", "now"}).Draw(t, "current table")
	s.Backdate = rapid.Bool().Draw(t, "backdate")
	if s.Strategy == history.Timestamp || rapid.Bool().Draw(t, "dated") {
		s.UpdatedAt = "updated_at"
	}
	if s.Strategy == history.Check {
		s.Check = rapid.SampledFrom([][]string{nil, {"value"}}).Draw(t, "check")
		s.IgnoreUpdatedAt = rapid.Bool().Draw(t, "ignore updated_at")
	}
	return s
}

// drawExtract keeps, changes or drops each key, and now and then adds a bad row.
func drawExtract(t *rapid.T, previous []modelRow, at time.Time, times []time.Time, listKey bool) []modelRow {
	keys := []modelKey{{"p", null}, {"q", null}, {"p|", null}, {"", null}}
	if listKey {
		keys = []modelKey{{"p|q", "r"}, {"p", "q|r"}, {"p", null}, {"p", ""}, {null, "p"}, {"p", "q"}}
	}
	text := rapid.SampledFrom([]string{"x", "y", "X", "", null})
	drawRow := func(key modelKey) modelRow {
		updatedAt := times[len(times)-1-rapid.IntRange(0, len(times)-1).Draw(t, "times back")]
		return modelRow{key: key, cells: [2]string{text.Draw(t, "value"), text.Draw(t, "noise")}, updatedAt: updatedAt}
	}
	before := map[modelKey]modelRow{}
	for _, row := range previous {
		before[row.key] = row
	}
	var rows []modelRow
	for _, key := range keys {
		row, known := before[key]
		switch rapid.SampledFrom([]string{"change", "drop", "keep"}).Draw(t, "fate") {
		case "change":
			rows = append(rows, drawRow(key))
		case "keep":
			if known {
				rows = append(rows, row)
			}
		}
	}
	extra := drawRow(rapid.SampledFrom(keys).Draw(t, "extra key"))
	switch rapid.SampledFrom([]string{"", "", "", "", "", "", "copy", "conflict", "no key", "future"}).Draw(t, "fault") {
	case "copy":
		return append(rows, rows[:len(rows)/2]...)
	case "conflict":
	case "no key":
		extra.key = modelKey{null, null}
	case "future":
		extra.updatedAt = at.AddDate(2, 0, 0)
	default:
		return rows
	}
	return append(rows, extra)
}

func (p *place) expectModel(m *model) {
	p.t.Helper()
	query := "select a, b, value, noise, updated_at, dbt_valid_from, dbt_valid_to, dbt_updated_at"
	if m.settings.Deletes == history.NewRecord {
		query += ", dbt_is_deleted"
	}
	for i, name := range cellNames {
		query += map[history.ColumnType]string{
			history.Type3: ", previous_" + name + ", " + name + "_changed_at", history.Type6: ", previous_" + name + ", current_" + name,
		}[m.typeOf(i)]
	}
	var want, current [][]string
	for _, versions := range m.versions {
		for _, v := range versions {
			to := timeText(v.to)
			if v.to.IsZero() && m.settings.OpenEnd != "" {
				to = "9999-12-31 00:00:00"
			}
			row := append(v.row.texts(), timeText(v.from), to, timeText(v.updatedAt))
			if m.settings.Deletes == history.NewRecord {
				row = append(row, map[bool]string{true: "True", false: "False"}[v.marker])
			}
			for i := range cellNames {
				row = append(row, map[history.ColumnType][]string{
					history.Type3: {v.previous[i], timeText(v.changedAt[i])}, history.Type6: {v.previous[i], v.current[i]},
				}[m.typeOf(i)]...)
			}
			if want = append(want, row); v.to.IsZero() && !v.marker {
				current = append(current, append(v.row.texts(), timeText(v.from)))
			}
		}
	}
	p.expect(query+" from HISTORY", want...)
	if m.settings.CurrentTable != "" {
		p.expect("select a, b, value, noise, updated_at, dbt_valid_from from CURRENT", current...)
	}
}

func (r modelRow) texts() []string {
	return []string{r.key.a, r.key.b, r.cells[0], r.cells[1], timeText(r.updatedAt)}
}

func timeText(t time.Time) string {
	if t.IsZero() {
		return null
	}
	return t.Format("2006-01-02 15:04:05.999999")
}
