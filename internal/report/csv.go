package report

import (
	"bufio"
	"database/sql"
	"encoding/csv"
	"regexp"
	"strings"

	"asof/internal/engine"
)

type csvEncoder struct {
	out    *bufio.Writer
	writer *csv.Writer
	// isNumber marks the columns whose minus signs are not formulas.
	isNumber   []bool
	record     []string
	onTerminal bool
}

func newCSVEncoder(out *bufio.Writer, onTerminal bool) *csvEncoder {
	return &csvEncoder{out: out, writer: csv.NewWriter(out), onTerminal: onTerminal}
}

func (e *csvEncoder) begin(columns []engine.Column) {
	for _, column := range columns {
		e.isNumber = append(e.isNumber, column.Type.IsNumber())
		e.record = append(e.record, defuse(column.Name))
	}
	e.write()
}

func (e *csvEncoder) row(cells []sql.NullString, _ []bool) {
	if len(cells) == 1 && cells[0].String == "" { // a blank line would not count as a row
		e.writer.Flush()
		_, _ = e.out.WriteString("\"\"\n")
		return
	}
	for i, cell := range cells {
		if e.record[i] = cell.String; !e.isNumber[i] {
			e.record[i] = defuse(cell.String)
		}
	}
	e.write()
}

func (e *csvEncoder) write() {
	for i := 0; e.onTerminal && i < len(e.record); i++ {
		e.record[i] = Printable(e.record[i])
	}
	_ = e.writer.Write(e.record)
}

func (e *csvEncoder) end() { e.writer.Flush() }

var negativeNumber = regexp.MustCompile(`^-\d+(\.\d+)?$`)

// defuse puts an apostrophe before text that a spreadsheet would run as a formula.
func defuse(text string) string {
	start := strings.TrimLeft(text, " \n")
	if start != "" && strings.IndexByte("=+-@\t\r", start[0]) >= 0 && !negativeNumber.MatchString(text) {
		return "'" + text
	}
	return text
}
