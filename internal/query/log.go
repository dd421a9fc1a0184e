package query

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/report"
)

// Log prints one key's versions from the first on. The remark says if the key is gone.
func (h *History) Log(ctx context.Context, key []string, out *report.Rows) (remark string, err error) {
	printer := &logPrinter{h: h, out: out}
	if err := h.streamVersions(ctx, key, printer); err != nil {
		return "", err
	}
	if printer.previous == nil {
		return "", fmt.Errorf("%s has no key %s = %s", h.table.Relation, texts(h.keys), strings.Join(key, ", "))
	}
	switch end := printer.previous[logTo]; {
	case !end.Valid:
		return "", nil
	case h.IsPlanned(h.timeOf(end)):
		return fmt.Sprintf("%s is to end at %s", strings.Join(key, ", "), shortTime(end).String), nil
	default:
		return fmt.Sprintf("%s was deleted at %s", strings.Join(key, ", "), shortTime(end).String), nil
	}
}

func (h *History) streamVersions(ctx context.Context, key []string, sink engine.Sink) error {
	if len(h.keys) == 0 {
		return ErrNoKey
	}
	if len(key) != len(h.keys) {
		return wrongCallf("give one value for each part of the key (%s)", texts(h.keys))
	}
	conditions, values := make([]string, len(key)), make([]string, len(key))
	for i, part := range h.keys {
		conditions[i], values[i] = h.equals(ctx, part, key[i])
	}
	b := h.statement(h.columns, strings.Join(conditions, " and "))
	b.Table = h.rowsWith(ctx, values)
	return h.failure(h.session.Stream(ctx, render("log", b), sink))
}

// equals is false for a value that the key's type cannot hold.
func (h *History) equals(ctx context.Context, part history.Term, value string) (condition, literal string) {
	if value == "NULL" && len(h.keys) > 1 {
		return part.SQL + " is null", "null"
	}
	literal, fits := part.Literal(ctx, h.session, value)
	switch {
	case !fits:
		return "false", "null"
	case part.Type.Kind == engine.Text:
		return h.session.Exact(part.SQL, part.Type) + " = " + literal, literal
	default:
		return part.SQL + " = " + literal, literal
	}
}

// The positions in a row of the log query.
const (
	logFrom = iota
	logTo
	logIsMarker
	logValues
)

// logPrinter compares each version with the one before it.
type logPrinter struct {
	h        *History
	out      *report.Rows
	previous []sql.NullString
}

// Columns waits for the first row, so that an unknown key prints nothing.
func (*logPrinter) Columns([]engine.Column) error { return nil }

func (p *logPrinter) heading() error {
	text := func(name string) engine.Column { return report.TextColumn(ownName(name, p.h.columns)) }
	own := []engine.Column{text("valid_from"), text("valid_to"), text("duration"), text("event")}
	if !p.out.ForPeople() {
		own = append(own, report.NumberColumn(ownName("duration_seconds", p.h.columns)), text("changed"))
	}
	return p.out.Columns(append(own, p.h.columns...))
}

func (p *logPrinter) Row(row []sql.NullString) error {
	if p.previous == nil {
		if err := p.heading(); err != nil {
			return err
		}
	}
	values := slices.Clone(row[logValues:])
	marked := make([]bool, len(values))
	var changed []string
	for i, value := range values {
		if p.previous != nil && value != p.previous[logValues+i] {
			marked[i], changed = true, append(changed, p.h.columns[i].Name)
			if p.out.ForPeople() {
				values[i] = report.Cell("*" + value.String)
			}
		}
	}
	var duration, seconds sql.NullString
	if length, known := p.seconds(row); known {
		duration, seconds = report.Cell(report.Span(length)), report.Cell(strconv.FormatInt(length, 10))
	}
	event := report.Cell(p.event(row))
	p.previous = slices.Clone(row)

	own := []sql.NullString{row[logFrom], row[logTo], duration, event, seconds, report.Cell(strings.Join(changed, ", "))}
	if p.out.ForPeople() {
		if duration.Valid && !row[logTo].Valid {
			duration.String += " so far"
		}
		own = []sql.NullString{shortTime(row[logFrom]), shortTime(row[logTo]), duration, event}
	}
	return p.out.MarkedRow(append(own, values...), append(make([]bool, len(own)), marked...))
}

func (p *logPrinter) event(row []sql.NullString) string {
	switch {
	case row[logIsMarker].String == "true":
		return "deleted"
	case p.previous == nil:
		return "new"
	case p.previous[logIsMarker].String == "true" || p.previous[logTo] != row[logFrom]:
		return "returned"
	default:
		return "changed"
	}
}

// seconds is how long a version lasted, or has lasted until now.
func (p *logPrinter) seconds(row []sql.NullString) (int64, bool) {
	from, fromErr := time.ParseInLocation(time.DateTime, row[logFrom].String, p.h.zone)
	to, toErr := p.h.now, error(nil)
	if row[logTo].Valid {
		to, toErr = time.ParseInLocation(time.DateTime, row[logTo].String, p.h.zone)
	}
	return (to.UnixMicro() - from.UnixMicro()) / 1e6, fromErr == nil && toErr == nil && !to.Before(from)
}

func shortTime(cell sql.NullString) sql.NullString {
	cell.String = strings.TrimSuffix(cell.String, " 00:00:00")
	return cell
}
