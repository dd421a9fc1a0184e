package web

import (
	"cmp"
	"database/sql"
	"html/template"
	"io"
	"slices"
	"strconv"
	"strings"

	"asof/internal/query"
	"asof/internal/report"
)

const (
	// mostCharted is how many values, or flows, a picture can tell apart.
	mostCharted = 12
	mostListed  = 500
)

// misstatement is the report of an impact.
type misstatement struct {
	query.Figures
	Facts, History, By string
	// Sum is empty if facts are counted.
	Sum string
	// Unlisted and Uncharted count the values that are left out.
	Unlisted, Uncharted int
	Bars                template.HTML
	Diagram             flowDiagram
	Notes               []string
}

// WriteImpact writes the report of an impact as a page that needs nothing else.
func WriteImpact(out io.Writer, impact query.Impact, figures query.Figures, tally query.Tally) error {
	m, err := newMisstatement(impact, figures, tally)
	if err != nil {
		return err
	}
	return frame{View: "impact report", Data: m}.write(out)
}

func newMisstatement(impact query.Impact, figures query.Figures, tally query.Tally) (m *misstatement, err error) {
	m = &misstatement{Figures: figures, Facts: impact.Facts.Name, History: tally.History, By: strings.Join(impact.By, ", "), Sum: impact.Sum}
	m.Values = m.Values[:min(len(m.Values), mostListed)]
	var pairs []pair
	for _, value := range figures.Values {
		pairs = append(pairs, pair{m.Name(value.Value), amount(value.AtTheTime), amount(value.Today)})
	}
	if len(pairs) > mostCharted {
		slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(b.size(), a.size()) })
		pairs = pairs[:mostCharted]
	}
	m.Unlisted, m.Uncharted = len(figures.Values)-len(m.Values), len(figures.Values)-len(pairs)
	m.Diagram = m.drawFlows(m.Flows[:min(len(m.Flows), mostCharted)])
	if older := tally.Counts["assumed_first"]; older > 0 {
		m.Notes = append(m.Notes, counted(older, "transaction")+" from before a record's first version took that version.")
	}
	for _, cause := range query.Causes() {
		if count := tally.Counts[cause]; count > 0 {
			examples := shortened(strings.Join(tally.Examples[cause], " and "))
			m.Notes = append(m.Notes, counted(count, "transaction")+" "+query.CauseInWords(cause)+" stayed unmatched, such as "+examples+".")
		}
	}
	m.Bars, err = pairedBars(pairs)
	return m, err
}

// Name words a value of the history.
func (*misstatement) Name(value sql.NullString) string {
	return shortened(cmp.Or(value.String, "(empty)"))
}

// Measure names what is added up.
func (m *misstatement) Measure() string { return cmp.Or(m.Sum, "transactions") }

// Signed shows which way a difference goes.
func (*misstatement) Signed(number string) string { return report.Signed(report.Grouped(number)) }

// amount is for drawing only. What a page says of a figure is exact.
func amount(decimal string) float64 {
	value, _ := strconv.ParseFloat(decimal, 64)
	return value
}
