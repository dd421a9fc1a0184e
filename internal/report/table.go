package report

import (
	"bufio"
	"bytes"
	"database/sql"
	"io"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"asof/internal/engine"
)

const (
	// Column widths are taken from this many rows, so that the rest can stream.
	rowsMeasured = 1000
	// A longer cell is printed whole, but does not widen its column.
	widestColumn = 80
)

type tableEncoder struct {
	out              *bufio.Writer
	heading, marking lipgloss.Style
	toRight          []bool
	widths           []int
	// waiting holds the heading and the rows until the widths are settled.
	waiting [][]string
	settled bool
	line    []byte
}

func newTableEncoder(out *bufio.Writer, terminal io.Writer) *tableEncoder {
	style := lipgloss.NewRenderer(beneath(terminal)).NewStyle().Bold(true)
	return &tableEncoder{out: out, heading: style, marking: style.Foreground(lipgloss.Color("3"))}
}

func (e *tableEncoder) begin(columns []engine.Column) {
	var names []string
	for _, column := range columns {
		e.toRight = append(e.toRight, column.Type.IsNumber())
		names = append(names, e.heading.Render(Printable(column.Name)))
	}
	e.widths = make([]int, len(columns))
	e.add(names)
}

func (e *tableEncoder) row(cells []sql.NullString, marked []bool) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		if texts[i] = Printable(cell.String); marked != nil && marked[i] {
			texts[i] = e.marking.Render(texts[i])
		}
	}
	e.add(texts)
}

func (e *tableEncoder) add(texts []string) {
	if e.settled {
		e.print(texts)
		return
	}
	for i, text := range texts {
		e.widths[i] = max(e.widths[i], min(width(text), widestColumn))
	}
	if e.waiting = append(e.waiting, texts); len(e.waiting) > rowsMeasured {
		e.end()
	}
}

func (e *tableEncoder) end() {
	for n, texts := range e.waiting {
		e.print(texts)
		if n == 0 {
			rules := make([]string, len(e.widths))
			for i, width := range e.widths {
				rules[i] = strings.Repeat("─", width)
			}
			e.print(rules)
		}
	}
	e.waiting, e.settled = nil, true
}

func (e *tableEncoder) print(texts []string) {
	line := e.line[:0]
	for i, text := range texts {
		padding := strings.Repeat(" ", max(0, e.widths[i]-width(text)))
		if e.toRight[i] {
			text, padding = padding, text
		}
		line = append(append(append(line, text...), padding...), "  "...)
	}
	e.line = append(bytes.TrimRight(line, " "), '\n')
	_, _ = e.out.Write(e.line)
}

// width spares most cells the slow search for escape codes and for letters that combine.
func width(text string) int {
	if isPlainASCII(text) {
		return len(text)
	}
	return lipgloss.Width(text)
}
