package source

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"asof/internal/engine"
)

const (
	anySeparator = ",;\t|"
	// endMark is a line that follows a body with quotes across lines. DuckDB drops
	// the rest of a file after a quote that is never closed, and then this is missing.
	endMark = "\u2003\u2002\u2003"
)

// csvFile is delimited text in UTF-8 with plain line ends.
type csvFile struct {
	text   File
	header header
	lines  lineFacts
	// unit is what people call a record: a line, or a row of a sheet.
	unit string
}

// lineFacts is what one quick pass learns of a file's lines.
type lineFacts struct {
	size, longest int64
	endsInMidLine bool
	// lastOdd is the last line with an odd number of quotes. With none, each line is a record.
	lastOdd int
	// last has the last few lines that hold something.
	last []lastLine
}

type lastLine struct {
	number int
	// recordAt is the offset from which the line's record can be read.
	recordAt int64
}

func (e *Extract) readCSV(ctx context.Context, separators string) (err error) {
	c := &csvFile{text: *e.file, unit: "line"}
	if separators != anySeparator {
		c.unit = "row"
	}
	if c.lines, err = c.inspectLines(); err != nil {
		return err
	}
	if len(c.lines.last) == 0 {
		return errEmptyFile
	}
	sample, err := c.text.head(max(chunkSize, 2*c.lines.longest))
	if err != nil {
		return err
	}
	if c.header, err = findHeader(sample, separators, e.expected); err != nil {
		return err
	}
	if c.header.width > mostColumns {
		return errTooManyColumns
	}
	end, err := c.endOfBody(e.how.Merged().Totals)
	if err != nil {
		return err
	}
	reader, err := c.reader(e, end)
	if err != nil {
		return err
	}
	for i, name := range c.header.names {
		e.columns = append(e.columns, column{name: name, cell: fmt.Sprint("c", i), unnamed: name == ""})
		if name == "" {
			e.columns[i].name = fmt.Sprint("column_", i+1)
		}
	}
	cells := make([]string, c.header.width+1)
	for i := range cells {
		cells[i] = fmt.Sprint("c", i)
	}
	reader["Cells"], reader["Unnamed"], reader["Overflow"] = cells, cells[len(e.columns):c.header.width], cells[c.header.width]
	if len(c.header.names) > 1 {
		var names []string
		for _, name := range c.header.names {
			names = append(names, e.session.Literal(name))
		}
		reader["Header"] = names
	}
	e.rows, e.place, e.explain = render("csv rows", reader), c.place, c.explain
	e.marksVary, e.commaSeparates = c.unit == "line", c.header.separator == ','
	if e.usualMark = point; c.header.separator == ';' {
		e.usualMark = comma
	}
	if c.lines.lastOdd <= c.header.lastLine {
		return nil
	}
	if err := c.refuseSwallowedRows(); err != nil {
		return err
	}
	var closed bool
	reader["EndMark"] = e.session.Literal(endMark)
	if err := engine.Scan(ctx, e.session, render("csv reaches its end", reader), &closed); err != nil || closed {
		return e.Explain(err)
	}
	return fmt.Errorf("line %d opens a quote that is never closed, so the file may be cut off; mend the line or export the file again", c.lines.lastOdd)
}

// reader gives DuckDB the body alone, unless all that comes with it is a first line.
func (c *csvFile) reader(e *Extract, end int64) (map[string]any, error) {
	spansLines, skip := c.lines.lastOdd > 0, 1
	if c.header.lastLine > 1 || spansLines || end < c.lines.size {
		skip = 0
		if err := e.file.read(func(r *os.File) error {
			return e.file.replace(func(w io.Writer) error {
				body := io.NewSectionReader(r, c.header.end, max(0, end-c.header.end))
				_, err := io.Copy(w, io.MultiReader(body, strings.NewReader("\n"+endMark+"\n")))
				return err
			})
		}); err != nil {
			return nil, err
		}
	}
	longest := c.lines.longest
	if spansLines {
		longest = min(c.lines.size, longestLine)
	}
	longest = max(longest+1024, 2<<20)
	path, err := e.file.sqlPath(e.session)
	return map[string]any{
		"Path": path, "Separator": e.session.Literal(string(c.header.separator)), "Skip": skip,
		"Parallel": !spansLines, "Longest": longest, "Buffer": 2 * longest,
	}, err
}

func (c *csvFile) inspectLines() (facts lineFacts, err error) {
	err = c.text.read(func(r *os.File) error {
		lines := bufio.NewScanner(r)
		lines.Buffer(make([]byte, chunkSize), longestLine)
		var recent [footerSearch]lastLine
		number, count, lastOddAt := 0, 0, int64(0)
		for lines.Scan() {
			line, at := lines.Bytes(), facts.size
			number++
			facts.size += int64(len(line)) + 1
			facts.longest = max(facts.longest, int64(len(line)))
			if bytes.Count(line, []byte(`"`))%2 == 1 {
				recent[count%footerSearch], count = lastLine{number, lastOddAt}, count+1
				facts.lastOdd, lastOddAt = number, at
			} else if len(line) > 0 && line[0] >= 'A' || slices.ContainsFunc(line, isContent) {
				recent[count%footerSearch], count = lastLine{number, at}, count+1
			}
		}
		for i := max(0, count-footerSearch); i < count; i++ {
			facts.last = append(facts.last, recent[i%footerSearch])
		}
		if errors.Is(lines.Err(), bufio.ErrTooLong) {
			return fmt.Errorf("line %d %w", number+1, errRowTooLong)
		}
		info, err := r.Stat()
		if err == nil {
			facts.endsInMidLine, facts.size = facts.size > info.Size(), info.Size()
		}
		return errors.Join(err, lines.Err())
	})
	return facts, err
}

func isContent(b byte) bool { return b > ' ' && b != ',' && b != ';' && b != '|' && b != '"' }
