package query

import (
	"context"
	"strconv"
	"time"

	"asof/dbt"
	"asof/internal/engine"
	"asof/internal/report"
)

// Stays prints, over all keys, how long each value of some columns lasted, and the moves between values.
func (h *History) Stays(ctx context.Context, columns []string, out *report.Sections) error {
	if len(h.keys) == 0 {
		return ErrNoKey
	}
	by, err := h.scope().terms(ctx, "--by", columns)
	if err != nil {
		return err
	}
	// A stay is a row of the merged dimension. Created at its own start, it is not stretched.
	arguments := h.arguments(dbt.Arguments{
		"columns": map[string]string{"asof_value": label(h.session, by)}, "merge": true, "created_at": h.validity.From,
	})
	if now, v := h.plannedAfter(), h.validity; now != "" { // what is only planned has neither ended nor begun
		arguments["valid_to"] = "case when " + v.To + " <= " + now + " then " + v.To + " end"
		arguments["is_deleted"] = v.IsMarker + " or " + v.From + " > " + now
	}
	stays, err := h.macro("dimension", arguments)
	if err != nil {
		return err
	}
	query := render("stays", map[string]any{
		"Stays": stays, "Key": numbered("key_", len(h.keys)), "Now": h.session.Literal(h.now.UTC().Format(time.DateTime + ".999999-07:00")),
		"D": h.session, "Instant": engine.Type{Kind: engine.TimestampTZ, Scale: 6}, "Clock": h.validity.Clock,
	})
	return h.failure(inTransaction(ctx, h.session, func(w *work) error {
		if err := h.refuseOverlaps(ctx); err != nil {
			return err
		}
		return w.Stream(ctx, query, &staysPrinter{out: out, by: texts(by)})
	}))
}

// staysPrinter passes rows on to programs, and words them for people.
type staysPrinter struct {
	out   *report.Sections
	by    string
	names []string
}

func (p *staysPrinter) Columns(columns []engine.Column) error {
	p.names = lowerNames(columns)
	return p.out.ForPrograms(columns)
}

func (p *staysPrinter) Row(cells cells) error {
	if !p.out.ForPeople() {
		return p.out.Row(cells)
	}
	row := record{p.names, cells}
	number := func(name string) string { return report.Grouped(row.text(name)) }
	span := func(name string) string {
		seconds, err := strconv.ParseInt(row.text(name+"_seconds"), 10, 64)
		if err != nil {
			return ""
		}
		return report.Span(seconds)
	}
	if row.kind() == "move" {
		return p.out.Line([]string{"from", "to"}, []string{"moves", "median wait"},
			[]string{row.text("value"), row.text("moved_to"), number("stays"), span("median")})
	}
	return p.out.Line([]string{p.by}, []string{"keys", "stays", "ongoing", "median", "mean", "longest", "total so far"},
		[]string{row.text("value"), number("keys"), number("stays"), number("ongoing"), span("median"), span("mean"), span("longest"), span("total")})
}
