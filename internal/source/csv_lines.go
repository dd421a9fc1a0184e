package source

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"asof/internal/engine"
)

// DuckDB reads a file's rows, but does not tell which line each stands on.
// The standard library's reader does, for the header and for messages.

type record struct {
	cells []string
	// line and lastLine are where the record begins and ends, and number counts records.
	line, lastLine, number int
	// isTooLong is set for a last record that has no cells, because it passed the limit.
	isTooLong bool
}

func isFilled(cell string) bool { return strings.TrimSpace(cell) != "" }

// filled counts the cells that hold something.
func (r record) filled() (n int) {
	for _, cell := range r.cells {
		if isFilled(cell) {
			n++
		}
	}
	return n
}

// reach counts the cells up to the last that holds something.
func (r record) reach() int {
	for i, cell := range slices.Backward(r.cells) {
		if isFilled(cell) {
			return i + 1
		}
	}
	return 0
}

func records(text io.Reader, separator rune) iter.Seq[record] {
	return func(yield func(record) bool) {
		reader := newCSVReader(text, separator)
		reader.LazyQuotes = true
		for number := 1; ; number++ {
			cells, err := reader.Read()
			if isTooLong(err) && len(cells) > 0 {
				line, _ := reader.FieldPos(0)
				yield(record{line: line, number: number, isTooLong: true})
			}
			if err != nil {
				return
			}
			r := record{cells: cells, number: number}
			r.line, _ = reader.FieldPos(0)
			r.lastLine, _ = reader.FieldPos(len(cells) - 1)
			r.lastLine += strings.Count(cells[len(cells)-1], "\n")
			if !yield(r) {
				return
			}
		}
	}
}

func newCSVReader(text io.Reader, separator rune) *csv.Reader {
	padding := regexp.MustCompile(`" +(` + regexp.QuoteMeta(string(separator)) + `|\n|$)`)
	reader := csv.NewReader(&unpadded{lines: bufio.NewReader(text), padding: padding, meter: recordMeter{separator: byte(separator)}})
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	return reader
}

// unpadded drops spaces after a closing quote, which DuckDB allows and encoding/csv does not.
type unpadded struct {
	lines   *bufio.Reader
	padding *regexp.Regexp
	meter   recordMeter
	rest    []byte
}

func (u *unpadded) Read(to []byte) (n int, err error) {
	if len(u.rest) == 0 {
		if u.rest, err = u.lines.ReadBytes('\n'); len(u.rest) == 0 {
			return 0, err
		}
		if u.rest, err = u.meter.admit(u.rest); err != nil {
			return 0, err
		}
		if bytes.Contains(u.rest, []byte(`" `)) {
			u.rest = u.padding.ReplaceAll(u.rest, []byte(`"$1`))
		}
	}
	n = copy(to, u.rest)
	u.rest = u.rest[n:]
	return n, nil
}

// eachRow visits the records below the header that hold something, until visit returns false.
func (c *csvFile) eachRow(visit func(r record, position int) bool) error {
	return c.text.read(func(file *os.File) error {
		for r := range records(file, c.header.separator) {
			position := r.line
			if c.unit == "row" {
				position = r.number
			}
			if r.isTooLong {
				return fmt.Errorf("the row that starts on %s %d %w; if a quote is left open there, close it", c.unit, position, errRowTooLong)
			}
			if r.line > c.header.lastLine && r.filled() > 0 && !visit(r, position) {
				break
			}
		}
		return nil
	})
}

func (c *csvFile) place(n int64) (string, error) {
	found := 0
	err := c.eachRow(func(_ record, position int) bool {
		found = position
		n--
		return n > 0
	})
	return fmt.Sprint(c.unit, " ", found), err
}

// refuseFirst names the first row that has a fault, if there is one.
func (c *csvFile) refuseFirst(fault string, hasFault func(record) bool) (refusal error) {
	err := c.eachRow(func(r record, position int) bool {
		if hasFault(r) {
			refusal = fmt.Errorf("%s %d %s", c.unit, position, fault)
		}
		return refusal == nil
	})
	return errors.Join(refusal, err)
}

// refuseSwallowedRows looks for two stray quotes that make one cell of the rows between them.
func (c *csvFile) refuseSwallowedRows() error {
	if c.unit == "row" {
		return nil
	}
	separator, perLine := string(c.header.separator), c.header.width-1
	const fault = `opens a quote that runs over lines which each look like a row; write a quote in a cell as "" and put the cell in quotes`
	return c.refuseFirst(fault, func(r record) bool {
		if r.lastLine == r.line {
			return false
		}
		lines := strings.Split(strings.Join(r.cells, separator), "\n")
		// A few commas can line up by chance, as in an address. Tabs do not.
		return perLine > 0 && (separator == "\t" || perLine*len(lines) >= 9) &&
			!slices.ContainsFunc(lines, func(line string) bool { return strings.Count(line, separator) != perLine })
	})
}

func (c *csvFile) explain(failure *engine.Error) error {
	if strings.Contains(failure.Message, "asof: the header again") {
		return c.refuseFirst("repeats the header, as if two files were joined; remove it", func(r record) bool {
			return slices.Equal(r.cells[:r.reach()], c.header.names)
		})
	}
	if !strings.HasPrefix(failure.Message, "CSV Error") && !strings.Contains(failure.Message, "asof: too many cells") {
		return nil
	}
	if strings.Contains(failure.Detail, "unterminated quote") {
		return c.explainQuote()
	}
	var positions []string
	count := 0
	if err := c.eachRow(func(r record, position int) bool {
		if len(r.cells) > c.header.width || r.reach() > len(c.header.names) {
			if count++; count <= 5 {
				positions = append(positions, strconv.Itoa(position))
			}
		}
		return true
	}); err != nil {
		return err
	}
	advice := fmt.Sprintf("more cells than the header has names (%d); put a value that holds a %q in quotes, or name the extra column",
		len(c.header.names), string(c.header.separator))
	switch {
	case count == 0:
		return errors.New("a row has " + advice + ". A quote counts only if at most one space stands before it")
	case count == 1:
		return fmt.Errorf("%s %s has %s", c.unit, positions[0], advice)
	case count > len(positions):
		positions = append(positions, fmt.Sprint(count-len(positions), " more"))
	}
	last := len(positions) - 1
	return fmt.Errorf("%ss %s and %s have %s", c.unit, strings.Join(positions[:last], ", "), positions[last], advice)
}

func (c *csvFile) explainQuote() error {
	const advice = `has a quote that does not end its cell; close it, or write a quote within a quoted cell as ""`
	return c.text.read(func(file *os.File) error {
		if _, err := file.Seek(c.header.end, io.SeekStart); err != nil {
			return err
		}
		reader := newCSVReader(file, c.header.separator)
		for {
			_, err := reader.Read()
			if failure, ok := errors.AsType[*csv.ParseError](err); ok && errors.Is(err, csv.ErrQuote) {
				return fmt.Errorf("line %d %s", c.header.lastLine+failure.StartLine, advice)
			} else if !ok && err != nil {
				return errors.New("a line " + advice)
			}
		}
	})
}
