package demo

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"asof/internal/engine"
	"asof/internal/report"
)

// Figure is one number of a report.
type Figure struct {
	Method, Measure string
	// Plan is set for revenue by plan.
	Plan  string
	Value int64
	// Of is the whole that Value is a share of, or 0.
	Of int64
}

// Figures lists the report as rows of one shape.
func (r Report) Figures() (figures []Figure) {
	method := "truth"
	add := func(measure string, value, of int64) {
		figures = append(figures, Figure{method, measure, "", value, of})
	}
	addRevenue := func(revenue map[string]int64) {
		for _, plan := range r.Plans {
			figures = append(figures, Figure{method, "revenue", plan, revenue[plan], r.Revenue})
		}
	}
	add("accounts", r.Accounts, 0)
	add("changes", r.Changes, 0)
	add("invoices", r.Invoices, 0)
	add("events", r.Events, 0)
	addRevenue(r.TrueRevenue)
	for _, m := range r.Methods {
		method = m.Name
		addRevenue(m.Revenue)
		add("misplaced_revenue", m.MisplacedRevenue, r.Revenue)
		add("misplaced_invoices", m.MisplacedInvoices, r.Invoices)
		add("misplaced_events", m.MisplacedEvents, r.Events)
		if h := m.History; h != nil {
			add("unseen_changes", h.UnseenChanges, r.Changes)
			add("unseen_trials", h.UnseenTrials, h.UnseenChanges)
			add("versions", h.Versions, 0)
			add("repeated_versions", h.RepeatedVersions, h.Versions)
		}
	}
	return figures
}

// Print gives people a few tables with sentences between, and programs the figures.
func (r Report) Print(out *report.Sections) error {
	if out.ForPeople() {
		return errors.Join(out.Paragraph(r.Opening()...), r.Tables(out), r.printKey(out), out.Close())
	}
	err := out.Columns([]engine.Column{
		report.TextColumn("method"), report.TextColumn("measure"), report.TextColumn("plan"), report.NumberColumn("value"), report.NumberColumn("out_of"),
	})
	for _, f := range r.Figures() {
		err = errors.Join(err, out.Row([]sql.NullString{
			report.Cell(f.Method), report.Cell(f.Measure), {String: f.Plan, Valid: f.Plan != ""},
			report.Cell(strconv.FormatInt(f.Value, 10)), {String: strconv.FormatInt(f.Of, 10), Valid: f.Of != 0},
		}))
	}
	return errors.Join(err, out.Close())
}

func (r Report) method(name string) Method {
	return r.Methods[slices.IndexFunc(r.Methods, func(m Method) bool { return m.Name == name })]
}

// Opening has the size of the year, and then what the report found.
func (r Report) Opening() []string {
	return []string{
		fmt.Sprintf("A year of %s accounts: %s changes, %s invoices and %s usage events.", count(r.Accounts), count(r.Changes), count(r.Invoices), count(r.Events)),
		fmt.Sprintf("Joined to today's accounts (Type 1), %s of revenue lands on the wrong plan.", share(r.method(type1).MisplacedRevenue, r.Revenue)),
		fmt.Sprintf("Joined to their history (Type 2), %s does. The totals agree either way.", share(r.method(type2).MisplacedRevenue, r.Revenue)),
	}
}

// Lines takes the rows of tables, as report.Sections does.
type Lines interface {
	Line(labels, figures, texts []string) error
}

// Tables gives the figures in words for people.
func (r Report) Tables(out Lines) error {
	return errors.Join(r.printRevenue(out), r.printMisplaced(out), r.printHistories(out))
}

// line prints one row of a table that has a column for each method.
func line(out Lines, heading, label string, methods []Method, cell func(Method) string) error {
	var titles []string
	cells := []string{label}
	for _, m := range methods {
		titles, cells = append(titles, m.Title), append(cells, cell(m))
	}
	return out.Line([]string{heading}, titles, cells)
}

func (r Report) printRevenue(out Lines) (err error) {
	const heading = "Revenue by plan"
	columns := append([]Method{{Title: "truth", Revenue: r.TrueRevenue}}, r.Methods...)
	for _, plan := range r.Plans {
		err = errors.Join(err, line(out, heading, plan, columns, func(m Method) string { return dollars(m.Revenue[plan]) }))
	}
	return errors.Join(err, line(out, heading, "total", columns, func(m Method) string {
		var total int64
		for _, amount := range m.Revenue {
			total += amount
		}
		return dollars(total)
	}))
}

func (r Report) printMisplaced(out Lines) error {
	const heading = "On the wrong plan"
	part := func(format func(int64) string, value, of int64) string {
		if value == 0 {
			return "none"
		}
		return format(value) + " (" + share(value, of) + ")"
	}
	return errors.Join(
		line(out, heading, "revenue", r.Methods, func(m Method) string { return part(dollars, m.MisplacedRevenue, r.Revenue) }),
		line(out, heading, "invoices", r.Methods, func(m Method) string { return part(count, m.MisplacedInvoices, r.Invoices) }),
		line(out, heading, "usage events", r.Methods, func(m Method) string { return part(count, m.MisplacedEvents, r.Events) }),
	)
}

func (r Report) printHistories(out Lines) error {
	const heading = "The history"
	methods := slices.DeleteFunc(slices.Clone(r.Methods), func(m Method) bool { return m.History == nil })
	return errors.Join(
		line(out, heading, "changes that it never saw", methods, func(m Method) string { return count(m.History.UnseenChanges) }),
		line(out, heading, "  of which trials", methods, func(m Method) string { return count(m.History.UnseenTrials) }),
		line(out, heading, "versions", methods, func(m Method) string { return count(m.History.Versions) }),
		line(out, heading, "  equal to the one before", methods, func(m Method) string { return count(m.History.RepeatedVersions) }),
	)
}

func (r Report) printKey(out *report.Sections) error {
	var lines []string
	for _, m := range r.Methods {
		lines = append(lines, fmt.Sprintf("%-8s%s", m.Title, m.Meaning))
	}
	return out.Paragraph(lines...)
}

func count(n int64) string { return report.Grouped(strconv.FormatInt(n, 10)) }

func dollars(n int64) string { return "$" + count(n) }

// share never rounds something to nothing.
func share(part, whole int64) string {
	switch percent := 100 * float64(part) / float64(whole); {
	case part == 0:
		return "none"
	case percent < 0.01:
		return "<0.01%"
	case percent < 1:
		return fmt.Sprintf("%.2f%%", percent)
	default:
		return fmt.Sprintf("%.1f%%", percent)
	}
}
