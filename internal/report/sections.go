package report

import (
	"database/sql"
	"fmt"
	"io"
	"slices"
	"strings"

	"asof/internal/engine"
)

// Sections is a report that people read as several tables with sentences between, and programs as one set of rows.
type Sections struct {
	*Rows
	out     io.Writer
	heading []string
	// gap is what parts the next section from the last.
	gap string
}

// NewSections prints to out. Call Close at the end.
func NewSections(format Format, out io.Writer) *Sections {
	return &Sections{Rows: NewRows(format, out), out: out}
}

// ForPrograms begins the one set of rows, if that is what is printed.
func (s *Sections) ForPrograms(columns []engine.Column) error {
	if s.ForPeople() {
		return nil
	}
	return s.Columns(columns)
}

// Line adds a row for people, and begins a new table if its headings are not the last row's. Figures stand to the right.
func (s *Sections) Line(labels, figures, texts []string) error {
	if heading := slices.Concat(labels, figures); !slices.Equal(heading, s.heading) {
		if err := s.next(""); err != nil {
			return err
		}
		var columns []engine.Column
		for _, name := range labels {
			columns = append(columns, TextColumn(name))
		}
		for _, name := range figures {
			columns = append(columns, NumberColumn(name))
		}
		s.heading = heading
		if err := s.Columns(columns); err != nil {
			return err
		}
	}
	cells := make([]sql.NullString, len(texts))
	for i, text := range texts {
		cells[i] = Cell(text)
	}
	return s.Row(cells)
}

// Sentence adds a paragraph for people.
func (s *Sections) Sentence(text string) error { return s.next(Printable(text) + "\n") }

// Paragraph adds one of several lines.
func (s *Sections) Paragraph(lines ...string) error {
	return s.next(PrintableLines(strings.Join(lines, "\n")) + "\n")
}

func (s *Sections) next(opening string) error {
	if err := s.Close(); err != nil {
		return err
	}
	_, err := fmt.Fprint(s.out, s.gap, opening)
	s.Rows, s.heading, s.gap = NewRows(Table, s.out), nil, "\n"
	return err
}

// Grouped parts the thousands of a decimal number with commas.
func Grouped(number string) string {
	start := len(number) - len(strings.TrimPrefix(number, "-"))
	end := len(number) - len(strings.TrimLeft(number[start:], "0123456789"))
	for at := end - 3; at > start; at -= 3 {
		number = number[:at] + "," + number[at:]
	}
	return number
}

// Signed puts a plus before a number above zero.
func Signed(number string) string {
	if strings.HasPrefix(number, "-") || strings.Trim(number, "0.") == "" {
		return number
	}
	return "+" + number
}
