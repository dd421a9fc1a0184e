package web

import (
	"database/sql"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"asof/internal/engine"
)

// exactDigits is how many a spreadsheet keeps of a number.
const exactDigits = 15

// workbook gives each cell its type, so that a spreadsheet guesses nothing: the text 007 keeps its zeros.
type workbook struct {
	file    *excelize.File
	sheet   *excelize.StreamWriter
	columns []engine.Column
	// styles has the format of each column's times.
	styles []int
	rows   int
	number *regexp.Regexp
}

func writeWorkbook(out io.Writer, rows *spool) (err error) {
	if rows.count >= excelize.TotalRows {
		return badAddressf("there are %s rows, more than a spreadsheet holds; filter them, or download CSV", grouped(rows.count))
	}
	w := &workbook{file: excelize.NewFile(), number: regexp.MustCompile(`^-?[\d.]+$`)}
	defer func() { err = errors.Join(err, w.file.Close()) }()
	if w.sheet, err = w.file.NewStreamWriter(w.file.GetSheetName(0)); err != nil {
		return err
	}
	if err := errors.Join(rows.replay(w), w.sheet.Flush()); err != nil {
		return err
	}
	return w.file.Write(out)
}

func (w *workbook) Columns(columns []engine.Column) error {
	w.columns = columns
	bold, err := w.file.NewStyle(&excelize.Style{Font: &excelize.Font{Bold: true}})
	var names []any
	for _, column := range columns {
		format := "yyyy-mm-dd hh:mm:ss"
		if column.Type.Kind == engine.Date {
			format = "yyyy-mm-dd"
		}
		style, styleErr := w.file.NewStyle(&excelize.Style{CustomNumFmt: &format})
		w.styles, names, err = append(w.styles, style), append(names, excelize.Cell{StyleID: bold, Value: column.Name}), errors.Join(err, styleErr)
	}
	return errors.Join(err, w.sheet.SetColWidth(1, len(columns), 20), w.sheet.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2"}), w.add(names))
}

func (w *workbook) Row(cells []sql.NullString) error {
	values := make([]any, len(cells))
	for i, c := range cells {
		if len(c.String) > excelize.TotalCellChars && len(utf16.Encode([]rune(c.String))) > excelize.TotalCellChars {
			return badAddressf("a value of %s is longer than a spreadsheet's cell; download CSV", w.columns[i].Name)
		}
		if c.Valid {
			values[i] = w.typed(c.String, i)
		}
	}
	return w.add(values)
}

// typed leaves as text what a spreadsheet could not hold exactly.
func (w *workbook) typed(text string, column int) any {
	switch t := w.columns[column].Type; {
	case t.IsNumber() && w.number.MatchString(text) && (t.Kind == engine.Float || len(strings.Trim(strings.ReplaceAll(text, ".", ""), "-0")) <= exactDigits):
		return amount(text)
	case t.Kind == engine.Date || t.Kind == engine.Timestamp && len(text) == len(time.DateTime):
		if at, err := time.Parse(time.DateTime[:min(len(text), len(time.DateTime))], text); err == nil && at.Year() > 1900 {
			return excelize.Cell{StyleID: w.styles[column], Value: at}
		}
	}
	return text
}

func (w *workbook) add(values []any) error {
	w.rows++
	return w.sheet.SetRow("A"+strconv.Itoa(w.rows), values)
}
