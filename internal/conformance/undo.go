package conformance

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"asof/internal/history"
)

// eachExample is for properties whose rounds take so long that one in so many of the usual number will do.
func eachExample(t *testing.T, oneIn int, try func(t *testing.T, seed int)) {
	seed, _ := strconv.Atoi(flag.Lookup("rapid.seed").Value.String())
	checks, _ := strconv.Atoi(flag.Lookup("rapid.checks").Value.String())
	for round := range max(checks/oneIn, 1) {
		t.Run(fmt.Sprint(seed+round), func(t *testing.T) { try(t, seed+round) })
	}
}

// move is one step of a table's life: a run of some kind, or an undo.
type move struct {
	kind     string
	settings history.Settings
	extracts [][]modelRow
	events   []event
	// pick chooses a day or a run among those so far.
	pick int
	// extra is the type of one more column, if there is one.
	extra string
}

func drawMoves(t *rapid.T) (moves []move) {
	settings := drawSettings(t)
	settings.BadKeys = history.SkipBadKeys
	kinds := []string{"extract", "extract", "extract", "late", "replace", "archive", "events", "undo", "undo"}
	var rows []modelRow
	extra := ""
	for i := range 10 {
		m := move{kind: rapid.SampledFrom(kinds).Draw(t, "kind"), pick: rapid.IntRange(0, 99).Draw(t, "pick")}
		if i > 0 && rapid.IntRange(0, 5).Draw(t, "other settings") == 5 {
			other := drawSettings(t)
			other.Key, other.OpenEnd = settings.Key, max(other.OpenEnd, settings.OpenEnd)
			settings = other
		}
		if rapid.IntRange(0, 3).Draw(t, "other columns") == 3 {
			extra = rapid.SampledFrom([]string{"", "smallint", "bigint", "decimal(30,2)"}).Draw(t, "extra")
		}
		for range 3 {
			times := []time.Time{{}, eventsBegin, eventsBegin.Add(time.Duration(i) * 90 * time.Hour)}
			rows = drawExtract(t, rows, eventsBegin, times, len(settings.Key) > 1)
			m.extracts = append(m.extracts, rows)
		}
		m.settings, m.extra, m.events = settings, extra, drawEvents(t, settings)[:4]
		moves = append(moves, m)
	}
	return moves
}

// run makes the move on a day that is later than all so far.
func (m move) run(p *place, step int) history.Run {
	day := func(n int) time.Time { return eventsBegin.AddDate(0, 0, n) }
	at, columns := day(4*step), modelColumns
	switch m.kind {
	case "events":
		for i := range m.events {
			m.events[i].at, m.events[i].sequence = m.events[i].at.AddDate(0, 0, 4*step-m.pick%9), step*4+i
		}
		return p.batch(m.settings, history.Events, m.events)
	case "late":
		at = day(m.pick%(4*step+1) - 1).Add(time.Hour)
	case "replace":
		at = day(m.pick % (step + 1) * 4)
	case "archive":
		columns = append(slices.Clip(columns), "day timestamp")
	}
	if m.extra != "" {
		columns = append(slices.Clip(columns), "extra "+m.extra)
	}
	var cells [][]string
	for i, rows := range m.extracts {
		for _, row := range rows {
			line := row.texts()
			if m.kind == "archive" {
				line = append(line, timeText(at.AddDate(0, 0, i)))
			} else if i > 0 {
				continue
			}
			if m.extra != "" {
				line = append(line, map[string]string{"smallint": "7", "bigint": "5000000000", "decimal(30,2)": "0.25"}[m.extra])
			}
			cells = append(cells, line)
		}
	}
	run := p.run(m.settings, timeText(at), p.values(columns, cells...))
	run.Replace, run.AllowMassDelete, run.AllowOverwrite = m.kind == "replace", true, true
	if m.kind == "archive" {
		run.AtColumn = "day"
	}
	return run
}

// undo makes random runs of every kind and undoes to random points, and then to each. The history, the
// current table, the event log and the recorded times must all be what they were.
func (s *suite) undo(t *testing.T) {
	eachExample(t, 16, func(t *testing.T, seed int) {
		p := s.newPlace(t)
		var points []int64
		states := map[int64]string{}
		note := func() {
			points = append(points, p.lastRun())
			states[p.lastRun()] = p.state()
		}
		goBack := func(to int64) {
			if to == p.lastRun() {
				return
			}
			if p.undo(history.Undoing{To: &to}); p.state() != states[to] {
				t.Fatalf("after run %d there was\n%s\nand the undo to it gave\n%s", to, states[to], p.state())
			}
			note()
		}
		for step, m := range rapid.Custom(drawMoves).Example(seed) {
			m.settings.UndoRuns = new(int64(1000))
			if m.kind == "undo" && points != nil {
				goBack(points[m.pick%len(points)])
			} else if result, err := history.Record(t.Context(), p.session, m.run(p, step)); err == nil && !result.Repeated {
				note()
			} else if err != nil && !isRefusal(err) {
				t.Fatalf("%s: %v", m.kind, err)
			}
		}
		if all := slices.Clone(points); len(all) > 1 {
			for _, to := range []int64{all[len(all)-2], all[seed%len(all)], all[0], all[len(all)-1]} {
				goBack(to)
			}
		}
	})
}

func (p *place) undo(how history.Undoing) *history.Reversal {
	p.t.Helper()
	how.Table = p.table
	reversal, err := history.Undo(p.t.Context(), p.session, how)
	if err != nil {
		p.t.Fatalf("%v", err)
	}
	return reversal
}

func (p *place) lastRun() int64 {
	run, _ := strconv.ParseInt(p.read("select max(run) from LEDGER where outcome <> 'refused'")[0][0], 10, 64)
	return run
}

// state is everything, and what stands beside the history.
func (p *place) state() string {
	table := p.open()
	parts := []string{p.everything(), spell(p.read("select run, outcome from LEDGER where outcome in ('created', 'recorded')"))}
	if last := table.Last; last != nil && last.Settings.CurrentTable != "" {
		parts = append(parts, spell(p.read("select a, b, value, noise, dbt_scd_id, dbt_valid_from from CURRENT")))
	}
	events := ""
	if table.Has(history.EventLog) {
		events = spell(p.read("select a, b, value, noise, asof_operation, asof_time, asof_sequence, asof_reach, asof_run from " + table.Companion(history.EventLog).SQL(p.session)))
	}
	return strings.Join(append(parts, events), "\n--\n")
}
