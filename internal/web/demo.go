package web

import (
	"io"
	"slices"

	"asof/internal/demo"
)

type demoPage struct {
	Opening []string
	Impact  *misstatement
	Tables  []figureTable
	Methods []demo.Method
}

// figureTable has a column of labels, and then figures.
type figureTable struct {
	Heading []string
	Rows    [][]string
}

// WriteDemo writes the demo's report as a page that needs nothing else.
func WriteDemo(out io.Writer, scores demo.Report, measured demo.Measured) (err error) {
	page := &demoPage{Opening: scores.Opening(), Methods: scores.Methods}
	if page.Impact, err = newMisstatement(measured.Impact, measured.Figures, measured.Tally); err != nil {
		return err
	}
	if err := scores.Tables(page); err != nil {
		return err
	}
	return frame{View: "demo", Data: page}.write(out)
}

// Line implements demo.Lines.
func (p *demoPage) Line(labels, figures, texts []string) error {
	if heading := slices.Concat(labels, figures); p.Tables == nil || !slices.Equal(heading, p.Tables[len(p.Tables)-1].Heading) {
		p.Tables = append(p.Tables, figureTable{Heading: heading})
	}
	last := &p.Tables[len(p.Tables)-1]
	last.Rows = append(last.Rows, texts)
	return nil
}
