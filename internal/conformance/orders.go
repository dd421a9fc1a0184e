package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"asof/internal/history"
)

// series is some extracts in time order.
type series struct {
	settings history.Settings
	times    []time.Time
	rows     [][]modelRow
	// promised is set if every order of loading must give the same history.
	promised bool
}

// drawSeries has no bad keys. In a promised one, every change moves updated_at to a time since the extract before.
func drawSeries(t *rapid.T) series {
	s := series{settings: drawSettings(t), promised: rapid.IntRange(0, 3).Draw(t, "promise") > 0}
	if set := &s.settings; s.promised && set.Strategy == history.Check {
		set.UpdatedAt = ""
		set.Deletes = rapid.SampledFrom([]history.Deletes{history.Invalidate, history.NewRecord}).Draw(t, "recorded deletes")
	}
	text := rapid.SampledFrom([]string{"x", "y", null})
	keys := []modelKey{{"p", "q"}, {"q", null}, {"r|", ""}}
	latest := map[modelKey]modelRow{}
	at := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for range rapid.IntRange(2, 6).Draw(t, "extracts") {
		at = at.AddDate(0, 0, 1)
		rows := []modelRow{{key: modelKey{"always", null}, cells: [2]string{"x", "x"}, updatedAt: time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)}}
		for _, key := range keys {
			row, known := latest[key]
			fate := rapid.SampledFrom([]string{"change", "drop", "keep"}).Draw(t, "fate")
			if fate == "drop" {
				if s.promised && s.settings.Strategy == history.Timestamp {
					delete(latest, key) // a return is a change too
				}
				continue
			}
			if fate == "change" || !known {
				lags := []int{0, 5}
				if !s.promised {
					lags = []int{0, 5, 24, 60, -30}
				}
				row = modelRow{key, [2]string{text.Draw(t, "value"), text.Draw(t, "noise")}, at.Add(-time.Hour * time.Duration(rapid.SampledFrom(lags).Draw(t, "lag")))}
			}
			latest[key], rows = row, append(rows, row)
		}
		s.times, s.rows = append(s.times, at), append(s.rows, rows)
	}
	return s
}

func (s series) inOrder() *model {
	m := &model{settings: s.settings, versions: map[modelKey][]*version{}}
	for i, at := range s.times {
		m.record(s.rows[i], at)
	}
	return m
}

func (s series) extract(p *place, i int) history.Run {
	var cells [][]string
	for _, row := range s.rows[i] {
		cells = append(cells, row.texts())
	}
	return p.run(s.settings, timeText(s.times[i]), p.values(modelColumns, cells...))
}

func (s series) archive(p *place, chosen []int) history.Run {
	var cells [][]string
	for _, i := range chosen {
		for _, row := range s.rows[i] {
			cells = append(cells, append(row.texts(), timeText(s.times[i])))
		}
	}
	run := p.run(s.settings, "now", p.values(append(slices.Clone(modelColumns), "taken timestamp"), cells...))
	run.AtColumn = "taken"
	return run
}

// skipsMoves is set where a moved updated_at may start no version, and so leaves no trace for a late extract to go by.
func (s series) skipsMoves() bool {
	return s.settings.Strategy == history.Timestamp && len(s.settings.Ignore)+len(s.settings.Columns) > 0
}

// orders loads the same extracts shuffled, some of them as archives, and some wrongly at first.
func (s *suite) orders(t *testing.T) {
	defer fewerChecks(t, 50)()
	rapid.Check(t, func(t *rapid.T) {
		p, all := s.newPlace(t), drawSeries(t)
		var order []int
		for i := range all.times {
			order = append(order, i)
		}
		shuffled := rapid.Bool().Draw(t, "shuffled")
		if shuffled {
			order = rapid.Permutation(order).Draw(t, "order")
		}
		corrected := false
		for len(order) > 0 {
			length := rapid.IntRange(1, len(order)).Draw(t, "at once")
			if length > 1 && rapid.Bool().Draw(t, "as an archive") {
				p.record(all.archive(p, order[:length]))
				order = order[length:]
				continue
			}
			run := all.extract(p, order[0])
			if run.Replace = shuffled && all.settings.Deletes != history.IgnoreDeletes && rapid.IntRange(0, 3).Draw(t, "wrong at first") == 0; run.Replace {
				wrong := all
				wrong.rows = slices.Clone(all.rows)
				wrong.rows[order[0]] = append(all.rows[order[0]][:1:1], modelRow{modelKey{"p", "q"}, [2]string{"wrong", "wrong"}, all.times[order[0]].Add(-time.Minute)})
				p.recordOnce(wrong.extract(p, order[0]))
				corrected = true
			}
			p.recordOnce(run)
			p.expectInvariants("a, b")
			order = order[1:]
		}
		p.expectInvariants("a, b")
		p.expectSound(all.settings)
		switch m := all.inOrder(); {
		case !shuffled && all.promised:
			p.expectModel(m)
		case corrected && all.settings.Strategy == history.Timestamp:
			// The wrong row may have hidden an older one from the next run.
		case all.promised && !all.skipsMoves():
			p.expectVersioned(m, !corrected)
		}
	})
}

// expectVersioned compares what the order of loading cannot change: the keys, the checked
// values and the intervals, and of a live key the values that are overwritten.
func (p *place) expectVersioned(m *model, overwrittenToo bool) {
	p.t.Helper()
	s, selected := m.settings, []string{"a", "b", "dbt_valid_from", "coalesce(dbt_valid_to, cast('9999-12-31' as timestamp))"}
	var versioned, overwritten []int
	for i, name := range cellNames {
		t := m.typeOf(i)
		if t == history.Type6 || t == history.Type2 && !slices.Contains(s.Ignore, name) && (len(s.Check) == 0 || slices.Contains(s.Check, name)) {
			versioned, selected = append(versioned, i), append(selected, name)
		} else if t == history.Type1 && overwrittenToo {
			overwritten = append(overwritten, i)
		}
	}
	var want [][]string
	for key, versions := range m.versions {
		for _, v := range versions {
			row := []string{key.a, key.b, timeText(v.from), strings.Replace(timeText(v.to), null, "9999-12-31 00:00:00", 1)}
			for _, i := range versioned {
				row = append(row, v.row.cells[i])
			}
			want = append(want, row)
		}
		for _, i := range overwritten {
			if open := m.open(key); open != nil && !open.marker {
				p.expect(fmt.Sprintf("select distinct %s from HISTORY where a = %s", cellNames[i], p.session.Literal(key.a)), []string{open.row.cells[i]})
			}
		}
	}
	p.expect("select "+strings.Join(selected, ", ")+" from HISTORY", want...)
}
