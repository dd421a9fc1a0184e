package query

import (
	"context"
	"database/sql"
	"io"

	"asof/internal/report"
)

// Figures are the rows of an Impact, held in memory.
type Figures struct {
	Values []Figure
	Total  Figure
	Flows  []Figure
}

// Figure has exact decimals, and empty text for what its kind of row lacks.
type Figure struct {
	Value, ReportedUnder         sql.NullString
	AtTheTime, Today, Difference string
	Facts                        string
	Misplaced, MisplacedPercent  string
	MisplacedFacts               string
}

// Gather is Run for a caller who prints nothing.
func (m Impact) Gather(ctx context.Context) (figures Figures, tally Tally, err error) {
	m.Keep = &figures
	tally, err = m.Run(ctx, report.NewSections(report.CSV, io.Discard))
	return figures, tally, err
}

func (f *Figures) add(row record) {
	number := func(name string) string { return row.cell(name).String }
	figure := Figure{
		Value: *row.cell("value"), ReportedUnder: *row.cell("reported_under"),
		AtTheTime: number("at_the_time"), Today: number("today"), Difference: number("difference"), Facts: number("facts_at_the_time"),
		Misplaced: number("misplaced"), MisplacedPercent: number("misplaced_percent"), MisplacedFacts: number("misplaced_facts"),
	}
	switch row.kind() {
	case "value":
		f.Values = append(f.Values, figure)
	case "total":
		f.Total = figure
	default:
		f.Flows = append(f.Flows, figure)
	}
}
