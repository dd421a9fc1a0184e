package cli

import (
	"database/sql"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/report"
)

// row is one line of a report, with the names of its cells.
type row struct {
	columns []engine.Column
	cells   []sql.NullString
}

func (r *row) text(name, value string) {
	r.columns, r.cells = append(r.columns, report.TextColumn(name)), append(r.cells, report.Cell(value))
}

func (r *row) number(name string, value int64) {
	r.columns, r.cells = append(r.columns, report.NumberColumn(name)), append(r.cells, report.Cell(strconv.FormatInt(value, 10)))
}

// time adds a time, which is NULL if it is zero. Programs get its offset too.
func (r *row) time(name string, t time.Time, forPeople bool) {
	if forPeople {
		r.text(strings.ReplaceAll(name, "_", " "), history.FormatTime(t.Truncate(time.Second)))
	} else {
		r.text(name, t.Format(time.RFC3339Nano))
	}
	r.nullIf(t.IsZero())
}

// figure adds a number for people.
func (r *row) figure(name, sign string, value int64) {
	r.number(name, value)
	r.cells[len(r.cells)-1].String = sign + report.Grouped(strconv.FormatInt(value, 10))
}

// nested adds a list or a mapping as JSON.
func (r *row) nested(name string, value any) {
	encoded, _ := json.Marshal(value) // plain data, which always encodes
	r.text(name, string(encoded))
	r.columns[len(r.columns)-1].Type.Kind = engine.Nested
}

// nullIf may make the last cell NULL.
func (r *row) nullIf(isNull bool) {
	if isNull {
		r.cells[len(r.cells)-1] = sql.NullString{}
	}
}

// counts adds a run's keys by outcome, which are NULL if there was no run.
func (r *row) counts(result *history.Result) {
	var c history.Counts
	if result != nil {
		c = result.Counts
	}
	for i, count := range []int64{c.New, c.Changed, c.Deleted, c.Unchanged, c.Skipped, c.Overwritten} {
		r.number([]string{"new", "changed", "deleted", "unchanged", "skipped", "overwritten"}[i], count)
		r.nullIf(result == nil)
	}
}

func (r *row) print(rows *report.Rows) error {
	if rows.Count() == 0 {
		if err := rows.Columns(r.columns); err != nil {
			return err
		}
	}
	return rows.Row(r.cells)
}

const dryRunRemark = "; a dry run, so nothing was written\n"

// planText returns a run's statements as a script.
func planText(result *history.Result) (plan string) {
	if result == nil {
		return ""
	}
	for _, statement := range result.Plan {
		plan += "\n-- " + report.Printable(statement.Purpose) + "\n" + statement.SQL + ";\n"
	}
	return plan
}
