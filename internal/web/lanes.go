package web

import (
	"cmp"
	"database/sql"
	"slices"
	"time"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/query"
)

// barColours is how many the styles have.
const barColours = 6

// lanes draws versions as bars over time, a lane for each column. Places are shares of the width.
type lanes struct {
	Lanes []lane
	Ticks []tick
	// Absences are the times in which the key was deleted.
	Absences []bar
	Mark     *tick

	from, to time.Time
}

type lane struct {
	Name string
	Bars []bar
	// Changes is set if the column had more than one value.
	Changes bool
}

type bar struct {
	Value       cell
	Left, Width float64
	Colour      int
	// From and To are empty where the bar has no end.
	From, To string
	Marked   link
}

type tick struct {
	Left  float64
	Label string
}

func (v *visit) lanes(versions []query.Version) lanes {
	var l lanes
	l.from, l.to = spanOf(versions, v.now())
	times, layout := roundTimes(l.from, l.to, 7)
	for _, t := range times {
		if left := l.place(t); left < 0.94 { // a label stands to the right of its line
			l.Ticks = append(l.Ticks, tick{left, t.Format(layout)})
		}
	}
	for _, version := range versions {
		if left := l.place(version.From); version.Event == "deleted" {
			l.Absences = append(l.Absences, bar{Value: cell{Text: v.kindOf(version)}, Left: left, Width: l.place(cmp.Or(version.To, l.to)) - left})
		}
	}
	var steady []lane
	for i, column := range v.history.Columns() {
		switch drawn := l.lane(versions, i, column, v.here); {
		case drawn.Bars == nil || v.history.IsKey(column.Name) && len(v.history.Columns()) > len(v.history.Key()):
		case drawn.Changes:
			l.Lanes = append(l.Lanes, drawn)
		default:
			steady = append(steady, drawn)
		}
	}
	l.Lanes = append(l.Lanes, steady...)
	return l
}

// spanOf cuts short a version without start or end, which would leave the others no room.
func spanOf(versions []query.Version, now time.Time) (from, to time.Time) {
	var bounds []time.Time
	for _, version := range versions {
		bounds = append(bounds, version.From, version.To)
	}
	bounds = slices.DeleteFunc(bounds, func(t time.Time) bool { return t.Year() <= 1900 })
	if len(bounds) == 0 {
		return now.AddDate(-1, 0, 0), now
	}
	from, to = slices.MinFunc(bounds, time.Time.Compare), slices.MaxFunc(bounds, time.Time.Compare)
	margin := (to.UnixMicro() - from.UnixMicro()) / 4
	if margin == 0 {
		margin = max(now.UnixMicro()-to.UnixMicro(), 1e6)
	}
	if versions[0].From.Year() <= 1900 {
		from = time.UnixMicro(from.UnixMicro() - margin).In(from.Location())
	}
	if versions[len(versions)-1].To.IsZero() {
		to = time.UnixMicro(to.UnixMicro() + min(margin, max(now.UnixMicro()-to.UnixMicro(), margin/4))).In(to.Location())
	}
	return from, to
}

func (l lanes) place(t time.Time) float64 {
	return min(max(secondsBetween(l.from, t)/max(secondsBetween(l.from, l.to), 1e-6), 0), 1)
}

func (l *lanes) mark(at time.Time) {
	if !at.Before(l.from) && !at.After(l.to) {
		l.Mark = &tick{l.place(at), history.FormatTime(at)}
	}
}

// lane makes one bar of neighbours with the same value. It has none if the column never had a value.
func (l lanes) lane(versions []query.Version, i int, column engine.Column, here link) lane {
	drawn := lane{Name: column.Name}
	seen := []sql.NullString{{}} // NULL takes no colour
	for n, version := range versions {
		if version.Event == "deleted" {
			continue
		}
		value := version.Cells[i]
		if !slices.Contains(seen, value) {
			seen = append(seen, value)
		}
		if n == 0 || version.Event != "changed" || versions[n-1].Cells[i] != value {
			b := bar{Value: cellOf(value, column), Left: l.place(version.From), Colour: max(slices.Index(seen, value)-1, 0) % barColours}
			if !version.From.IsZero() {
				b.From = history.FormatTime(version.From)
			}
			b.Marked = here.With("at", b.From, "page", here.Get("page"))
			drawn.Bars = append(drawn.Bars, b)
			drawn.Changes = drawn.Changes || b.Value != drawn.Bars[0].Value
		}
		b := &drawn.Bars[len(drawn.Bars)-1]
		if b.Width, b.To = 1-b.Left, ""; !version.To.IsZero() {
			b.Width, b.To = l.place(version.To)-b.Left, history.FormatTime(version.To)
		}
	}
	if len(seen) == 1 {
		drawn.Bars = nil
	}
	return drawn
}
