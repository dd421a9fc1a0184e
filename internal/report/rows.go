// Package report prints rows as a table, CSV or JSON, and shows progress.
package report

import (
	"bufio"
	"database/sql"
	"errors"
	"io"

	"asof/internal/engine"
)

// Format is a way to print rows. It can be a command-line flag.
type Format string

// The formats.
const (
	Table Format = "table"
	CSV   Format = "csv"
	JSON  Format = "json"
)

// Set implements pflag.Value.
func (f *Format) Set(name string) error {
	if *f = Format(name); *f != Table && *f != CSV && *f != JSON {
		return errors.New("choose table, csv or json")
	}
	return nil
}

func (f *Format) String() string { return string(*f) }

// Type implements pflag.Value.
func (*Format) Type() string { return "FORMAT" }

// encoder writes one format. Write errors stick to its bufio.Writer.
type encoder interface {
	begin([]engine.Column)
	row(cells []sql.NullString, marked []bool)
	end()
}

// Rows prints a result as it arrives. It is an engine.Sink.
type Rows struct {
	format  Format
	out     *bufio.Writer
	encoder encoder
	begun   bool
	count   int64
}

// NewRows prints to out. Call Close after the last row.
func NewRows(format Format, out io.Writer) *Rows {
	r := &Rows{format: format, out: bufio.NewWriterSize(out, 64<<10)}
	switch format {
	case CSV:
		r.encoder = newCSVEncoder(r.out, IsTerminal(out))
	case JSON:
		r.encoder = &jsonEncoder{out: r.out}
	default:
		r.encoder = newTableEncoder(r.out, out)
	}
	return r
}

// ForPeople reports that the output is read by eye, so that cells may be worded for it.
func (r *Rows) ForPeople() bool { return r.format == Table }

// Count is the number of rows so far.
func (r *Rows) Count() int64 { return r.count }

// Columns comes once, before the rows.
func (r *Rows) Columns(columns []engine.Column) error {
	r.begun = true
	r.encoder.begin(columns)
	return nil
}

// Row prints one row.
func (r *Rows) Row(cells []sql.NullString) error { return r.MarkedRow(cells, nil) }

// MarkedRow prints a row with some cells that stand out in a table.
func (r *Rows) MarkedRow(cells []sql.NullString, marked []bool) error {
	r.count++
	r.encoder.row(cells, marked)
	_, err := r.out.Write(nil)
	return err
}

// Flush shows the rows so far of a result that comes slowly, as CSV or JSON.
func (r *Rows) Flush() error { return r.out.Flush() }

// Close ends a result that is complete.
func (r *Rows) Close() error {
	if !r.begun && r.format == JSON {
		r.encoder.begin(nil)
		r.begun = true
	}
	if r.begun {
		r.encoder.end()
	}
	return r.out.Flush()
}

// Cell returns a cell that is not NULL.
func Cell(text string) sql.NullString { return sql.NullString{String: text, Valid: true} }

// TextColumn returns a column of text for a report's own use.
func TextColumn(name string) engine.Column { return engine.Column{Name: name, Type: engine.TextType()} }

// NumberColumn returns a column of numbers for a report's own use.
func NumberColumn(name string) engine.Column {
	return engine.Column{Name: name, Type: engine.BigintType()}
}
