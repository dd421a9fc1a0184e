package web

import (
	"slices"
	"time"

	"asof/internal/health"
	"asof/internal/history"
)

const mostYears = 30

type runsPage struct {
	*checkup
	Runs  []runRow
	Pager pager
}

type runRow struct {
	health.Run
	// Changes compares the table with that of the run before, if this one changed it.
	Changes string
}

func runs(v *visit) (any, error) {
	name, err := v.historyName()
	if err != nil {
		return nil, err
	}
	c, err := v.check(name)
	if err != nil {
		return nil, err
	}
	page := &runsPage{checkup: c}
	if c.runs == nil {
		return page, nil
	}
	days := c.days()
	var rows []runRow
	var before time.Time
	for _, run := range slices.SortedStableFunc(slices.Values(c.runs), func(a, b health.Run) int { return a.At.Compare(b.At) }) {
		row := runRow{Run: run}
		if run.IsRecorded() && run.Acted() > 0 && !before.IsZero() && run.At.After(before) {
			row.Changes = v.here.To("changes", "from", history.FormatTime(before), "to", history.FormatTime(run.At)).String()
		}
		if rows = append(rows, row); run.IsRecorded() {
			before = run.At
		}
	}
	for year := c.lastDay().Year(); year >= rows[0].At.Year() && len(c.Calendars) < mostYears; year-- {
		first := time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC)
		c.Calendars = append(c.Calendars, newCalendar(days, first, first.AddDate(1, 0, -1)))
	}
	slices.Reverse(rows)
	skip := min(v.here.page().Skip, len(rows))
	page.Runs = rows[skip:min(skip+pageSize, len(rows))]
	page.Pager = v.here.pager(len(page.Runs), int64(len(rows)))
	return page, nil
}
