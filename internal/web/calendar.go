package web

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"asof/internal/health"
)

// day is what happened on one.
type day struct {
	runs, refused, changes int64
	isHole                 bool
}

// dateOf is a time's day on its own clock, as a value that can be compared and stepped.
func dateOf(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)
}

// days counts the time since a run fell due as a hole too.
func (c *checkup) days() map[time.Time]day {
	days := map[time.Time]day{}
	for _, run := range c.runs {
		d := days[dateOf(run.At)]
		if run.IsRefused() {
			d.refused++
		} else if run.IsRecorded() {
			d.runs, d.changes = d.runs+1, d.changes+run.Acted()
		}
		days[dateOf(run.At)] = d
	}
	holes := slices.Clone(c.Holes)
	if c.isOverdue() {
		holes = append(holes, health.Hole{From: c.Due.AddDate(0, 0, -1), To: c.Now.AddDate(0, 0, 1)})
	}
	for _, hole := range holes {
		first, last := dateOf(hole.From).AddDate(0, 0, 1), dateOf(hole.To).AddDate(0, 0, -1)
		if first.After(last) { // no whole day was missed
			first, last = dateOf(hole.To), dateOf(hole.To)
		}
		for date := first; !date.After(last); date = date.AddDate(0, 0, 1) {
			d := days[date]
			d.isHole = true
			days[date] = d
		}
	}
	return days
}

// calendar has a column for each week, from Monday down.
type calendar struct {
	First, Last time.Time
	Months      []month
	// Squares begin with a blank one for each day of the week before First.
	Squares []square
}

type month struct {
	Name string
	Week int
}

type square struct{ Class, Title string }

func newCalendar(days map[time.Time]day, first, last time.Time) calendar {
	c := calendar{First: first, Last: last, Squares: slices.Repeat([]square{{Class: "outside"}}, (int(first.Weekday())+6)%7)}
	for date := first; !date.After(last); date = date.AddDate(0, 0, 1) {
		if week := len(c.Squares)/7 + 1; date.Day() == 1 && week < 52 {
			c.Months = append(c.Months, month{date.Format("Jan"), week})
		}
		c.Squares = append(c.Squares, days[date].square(date))
	}
	return c
}

// square shows the gravest thing of the day, and tells of all.
func (d day) square(date time.Time) (s square) {
	var told []string
	note := func(holds bool, class, words string) {
		if holds {
			s.Class, told = cmp.Or(s.Class, class), append(told, words)
		}
	}
	note(d.refused > 0, "refused", counted(d.refused, "run")+" refused")
	note(d.isHole, "hole", "a run was missed")
	note(d.changes > 0, "busy", counted(d.runs, "run")+" with "+counted(d.changes, "change"))
	note(d.runs > 0 && d.changes == 0, "calm", counted(d.runs, "run")+" with no change")
	if told != nil {
		s.Title = date.Format(time.DateOnly) + ": " + strings.Join(told, "; ")
	}
	return s
}
