package query

import (
	"context"
	"fmt"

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
	return render("with today", map[string]any{"D": h.session, "V": h.validity, "Table": h.table.SQL(h.session), "Key": h.exactKey(), "Value": value, "Now": h.plannedAfter()})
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
