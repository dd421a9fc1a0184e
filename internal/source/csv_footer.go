package source

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// This many lines at a file's end are looked at for totals and remarks.
const footerSearch = 6

var (
	totalsLabel = regexp.MustCompile(`(?i)^(grand |sub)?(totals?|sum|summe|gesamt|totale|totaal)( \(.*\))?:?$`)
	totalsValue = regexp.MustCompile(`^\PL*$`)
	remark      = regexp.MustCompile(`(?i)^\(?\d+ (rows?|records?)\b|^(generated|exported|printed|created|source|end of)\b[ :]`)
)

// endOfBody looks at the last records, which may be cut off, or totals and remarks.
func (c *csvFile) endOfBody(totals string) (int64, error) {
	end := c.lines.size
	for _, line := range slices.Backward(c.lines.last) {
		if line.number <= c.header.lastLine {
			break
		}
		if end-line.recordAt > 2*longestLine {
			return end, nil // the reading of the rows will refuse it
		}
		text, err := c.text.section(line.recordAt, end-line.recordAt)
		if err != nil {
			return 0, err
		}
		var cells []string
		endsFile := false
		for r := range records(bytes.NewReader(text), c.header.separator) {
			if endsFile = r.filled() > 0; endsFile {
				cells = r.cells
			}
		}
		switch isFooter := line.number > c.lines.lastOdd && len(c.header.names) > 1 && isFooter(cells); {
		case slices.Equal(cells, []string{"```"}):
			return 0, fmt.Errorf("line %d is a Markdown code fence; keep only the table between the fences", line.number)
		case isFooter && totals == skipTotals:
			end = line.recordAt
		case isFooter && totals == "":
			return 0, fmt.Errorf("%s %d (%.40q) looks like a row of totals or a remark; say --totals skip, or --totals keep if it is data",
				c.unit, line.number, cells[slices.IndexFunc(cells, isFilled)])
		case end == c.lines.size && endsFile && c.lines.endsInMidLine && len(cells) < len(c.header.names):
			return 0, fmt.Errorf("line %d ends the file after %d of %d cells, so the file looks cut off; "+
				"export it again, or end the line if it is whole", line.number, len(cells), len(c.header.names))
		default:
			return end, nil
		}
	}
	return end, nil
}

func isFooter(cells []string) bool {
	filled := slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return !isFilled(cell) })
	if len(filled) == 0 {
		return false
	}
	first := tidyName(filled[0])
	return totalsLabel.MatchString(first) && totalsValue.MatchString(strings.Join(filled[1:], "")) ||
		len(filled) == 1 && remark.MatchString(first)
}
