package cli

import (
	"strings"
	"time"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/report"
	"asof/internal/track"
)

// runPrinter prints a line for each run, or a row in the formats for programs.
type runPrinter struct {
	*app
	rows   *report.Rows
	dryRun bool
}

func (a *app) newRunPrinter(dryRun bool) runPrinter {
	return runPrinter{a, report.NewRows(a.format, a.stdout), dryRun}
}

// sayNotes tells what a run has beside its counts, and returns its time for messages.
func (a *app) sayNotes(table engine.Relation, result *history.Result, rows *report.Rows) (at string) {
	at = history.FormatTime(result.At.Truncate(time.Second))
	if result.Created && rows.ForPeople() {
		var typed []string
		for _, column := range result.Columns {
			typed = append(typed, column.Name+" "+column.Type)
		}
		a.say("%s is new: %s", table, strings.Join(typed, ", "))
	}
	for _, note := range result.Notes {
		a.say("%s %s: %s", table, at, note)
	}
	return at
}

func (p runPrinter) print(extract track.Extract, result *history.Result, took time.Duration) error {
	at := p.sayNotes(extract.Table, result, p.rows)
	if !p.rows.ForPeople() {
		return p.printRow(extract, result, took)
	}
	line := result.Summary() + " (" + report.Elapsed(took) + ")"
	if p.dryRun {
		line += dryRunRemark + planText(result)
	}
	p.app.print("%s %s: %s", extract.Table, at, line)
	return nil
}

func (p runPrinter) printRow(extract track.Extract, result *history.Result, took time.Duration) error {
	outcome := "recorded"
	if result.Repeated {
		outcome = "already recorded"
	} else if p.dryRun {
		outcome = "dry run"
	}
	r := new(row)
	r.text("table", extract.Table.String())
	r.text("file", extract.Path)
	r.text("at", result.At.Format(time.DateTime+".999999"))
	r.text("outcome", outcome)
	r.counts(result)
	r.number("milliseconds", took.Milliseconds())
	if p.dryRun {
		r.text("sql", planText(result))
	}
	return r.print(p.rows)
}
