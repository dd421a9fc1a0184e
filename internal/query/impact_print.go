package query

import (
	"cmp"
	"fmt"
	"strings"

	"asof/internal/engine"
	"asof/internal/report"
)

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
