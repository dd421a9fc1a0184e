package web

import (
	"slices"
	"time"

	"asof/internal/health"
	"asof/internal/report"
)

// mostRuns is how many of a ledger's latest rows are read.
const mostRuns = 10_000

// checkup is a history's health and runs.
type checkup struct {
	Name string
	Link link
	*health.Health
	// Problem is set, and Health is not, if the history cannot be read.
	Problem   string
	Calendars []calendar

	runs []health.Run
}

func overview(v *visit) (any, error) {
	names, err := v.catalog.Histories(v.ctx, v.session)
	if err != nil {
		return nil, err
	}
	checkups := []*checkup{}
	for _, name := range names {
		c, err := v.check(name)
		switch {
		case v.ctx.Err() != nil:
			return nil, v.ctx.Err()
		case err != nil:
			c.Health, c.Problem = nil, v.catalog.Explain(err)
		case c.runs != nil:
			end := c.lastDay()
			c.Calendars = []calendar{newCalendar(c.days(), end.AddDate(-1, 0, 1), end)}
		}
		checkups = append(checkups, c)
	}
	return checkups, nil
}

func (v *visit) check(name string) (*checkup, error) {
	c := &checkup{Name: name, Link: link{view: "table"}.With("history", name)}
	table, settings, err := v.catalog.Settings(v.ctx, v.session, name)
	if err != nil {
		return c, err
	}
	if c.Health, err = health.Check(v.ctx, v.session, table, settings); err != nil {
		return c, err
	}
	return c, health.EachRun(v.ctx, v.session, table, mostRuns, func(run health.Run) error {
		c.runs = append(c.runs, run)
		return nil
	})
}

// Verdict words the state.
func (c *checkup) Verdict() string {
	return map[health.State]string{health.OK: "healthy", health.Warning: "worth a look", health.Wrong: "needs attention"}[c.State()]
}

// Age is that of the last run.
func (c *checkup) Age() string { return report.Span(max(0, c.Now.Unix()-c.Last.At.Unix())) }

// IsPartial reports that there may be runs before those that were read.
func (c *checkup) IsPartial() bool { return len(c.runs) == mostRuns }

func (c *checkup) isOverdue() bool {
	return slices.ContainsFunc(c.Concerns, func(concern health.Concern) bool { return concern.Kind == "overdue" })
}

// lastDay is today, unless the runs ended long ago and no more are expected.
func (c *checkup) lastDay() time.Time {
	latest := slices.MaxFunc(c.runs, func(a, b health.Run) int { return a.At.Compare(b.At) }).At
	if latest.After(c.Now) || !c.isOverdue() && latest.Before(c.Now.AddDate(0, -3, 0)) {
		return dateOf(latest)
	}
	return dateOf(c.Now)
}
