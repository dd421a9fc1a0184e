package query

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"asof/dbt"
	"asof/internal/engine"
	"asof/internal/report"
)

// Impact sets a measure by the value at each fact's time beside the same by today's value.
type Impact struct {
	Facts  Facts
	Lookup Lookup
	// By are columns of the history.
	By []string
	// Sum is a column of the facts, or empty to count them.
	Sum string
	// Flows is how many of the largest to show; zero for all.
	Flows int
	// Keep also gets the report, if it is set.
	Keep *Figures
}

// Run prints the values, their total and the flows, and returns how the facts matched.
func (m Impact) Run(ctx context.Context, out *report.Sections) (tally Tally, err error) {
	var measures []string
	if m.Sum != "" {
		measures = []string{m.Sum}
	}
	err = withFacts(ctx, m.Facts, []Lookup{m.Lookup}, measures, func(facts *openFacts, lookups []*lookup) error {
		l, h := lookups[0], lookups[0].History
		by, err := h.scope().terms(ctx, "--by", m.By)
		if err != nil {
			return err
		}
		amount, isFloat, err := m.amount(ctx, facts)
		if err != nil {
			return err
		}
		return inTransaction(ctx, h.session, func(w *work) error {
			value := label(w, by)
			query, err := joined(ctx, w, facts, lookups, []dbt.Arguments{{
				"history": h.withToday(value),
				"columns": map[string]string{"asof_then": value, "asof_now": "asof_today.asof_value", "asof_is_live": "asof_today.asof_is_live"},
			}})
			if err != nil {
				return err
			}
			flows, err := w.keep(ctx, "flows", render("flows", map[string]string{"Joined": query, "Amount": amount, "Example": l.example()}))
			if err != nil {
				return err
			}
			if tally, err = l.tally(ctx, tallied{flows, "how", "sum(facts)", "example"}); err != nil {
				return err
			}
			printer := &impactPrinter{out: out, by: texts(by), measure: m.Sum, trimsZeros: isFloat, keep: m.Keep}
			return w.Stream(ctx, render("impact", map[string]any{"Flows": flows, "Limit": m.Flows}), printer)
		})
	})
	return tally, asFailureOf("the join", err)
}

// withToday can stand for the history, and adds today's value to each version.
func (h *History) withToday(value string) string {
	data := map[string]any{"D": h.session, "V": h.validity, "Table": h.table.SQL(h.session), "Key": h.exactKey(), "Value": value, "Now": ""}
	if h.isForeign { // its versions may be planned ahead, while a snapshot's open one is what the source has
		data["Now"] = "timestamp " + h.session.Literal(h.now.In(h.zone).Format(time.DateTime+".999999"))
	}
	return render("with today", data)
}

// amount is exact. A float counts as the shortest decimal that spells it, so 0.1 and 0.2 make 0.3.
func (m Impact) amount(ctx context.Context, facts *openFacts) (sql string, isFloat bool, err error) {
	if m.Sum == "" {
		return "1", false, nil
	}
	switch term, err := facts.term(ctx, "--sum", m.Sum); {
	case err != nil:
		return "", false, err
	case term.Type.Kind == engine.Float:
		return "cast(cast(" + term.SQL + " as varchar) as decimal(38, 12))", true, m.refuseInexact(ctx, facts, term.SQL)
	case term.Type.Name == "money":
		return "cast(" + term.SQL + " as numeric)", false, nil
	case !term.Type.IsNumber():
		return "", false, wrongCallf("--sum names %q, which holds %s and not numbers; convert it, as in --sum 'cast(%s as decimal(18, 2))'", m.Sum, term.Type.Name, m.Sum)
	default:
		return term.SQL, false, nil
	}
}

// refuseInexact looks for a float that no decimal holds. Both engines take NaN for the largest number.
func (m Impact) refuseInexact(ctx context.Context, facts *openFacts, amount string) error {
	found, err := engine.Strings(ctx, facts.session, render("inexact", map[string]string{"Amount": amount, "From": facts.from}))
	if len(found) == 0 {
		return err
	}
	return fmt.Errorf("--sum names %q, which holds %s and so has no exact sum; give the facts as a query that leaves such rows out", m.Sum, found[0])
}

// impactPrinter passes rows on to programs, and words them for people.
type impactPrinter struct {
	out         *report.Sections
	by, measure string
	trimsZeros  bool
	names       []string
	keep        *Figures
}

func (p *impactPrinter) Columns(columns []engine.Column) error {
	p.names = lowerNames(columns)
	return p.out.ForPrograms(columns)
}

func (p *impactPrinter) Row(cells cells) error {
	row := record{p.names, cells}
	for _, amount := range []string{"at_the_time", "today", "difference", "misplaced"} {
		if cell := row.cell(amount); p.trimsZeros && strings.Contains(cell.String, ".") {
			cell.String = strings.TrimSuffix(strings.TrimRight(cell.String, "0"), ".")
		}
	}
	if p.keep != nil {
		p.keep.add(row)
	}
	if !p.out.ForPeople() {
		return p.out.Row(cells)
	}
	number := func(name string) string { return report.Grouped(row.cell(name).String) }
	measure := cmp.Or(p.measure, "facts")
	if row.kind() == "flow" {
		return p.out.Line([]string{p.by + " at the time", "reported under"}, p.unlessCounting([]string{measure, "share", "facts"}, 1),
			append([]string{row.text("value"), row.text("reported_under")},
				p.unlessCounting([]string{number("misplaced"), percent(row, "misplaced_percent"), number("misplaced_facts")}, 1)...))
	}
	name := row.text("value")
	if row.kind() == "total" {
		name = "(total)"
	}
	err := p.out.Line([]string{p.by}, p.unlessCounting([]string{measure + " at the time", "by today's " + p.by, "difference", "facts at the time", "facts today"}, 2),
		append([]string{name}, p.unlessCounting([]string{
			number("at_the_time"), number("today"), report.Signed(number("difference")), number("facts_at_the_time"), number("facts_today"),
		}, 2)...))
	if err != nil || row.kind() != "total" {
		return err
	}
	misplaced := fmt.Sprintf("%s of %s facts (%s)", number("misplaced_facts"), number("facts_at_the_time"), percent(row, "misplaced_facts_percent"))
	if p.measure != "" {
		misplaced = fmt.Sprintf("%s of %s in %s (%s), and %s", number("misplaced"), number("at_the_time"), measure, percent(row, "misplaced_percent"), misplaced)
	}
	return p.out.Sentence(fmt.Sprintf("Today's %s misplaces %s.", p.by, misplaced))
}

// unlessCounting drops the last cells, which count facts, if the measure does so already.
func (p *impactPrinter) unlessCounting(cells []string, counts int) []string {
	if p.measure == "" {
		return cells[:len(cells)-counts]
	}
	return cells
}

func percent(row record, name string) string {
	if cell := row.cell(name); cell.Valid {
		return cell.String + "%"
	}
	return "no share"
}
