package source

import (
	"archive/zip"
	"context"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
	"golang.org/x/sync/errgroup"

	"asof/internal/suggest"
)

// readSpreadsheet writes one sheet's values as CSV, and reads that.
func (e *Extract) readSpreadsheet(ctx context.Context) (err error) {
	book, err := excelize.OpenFile(e.file.path)
	if err != nil {
		return fmt.Errorf("the file is not an xlsx workbook, or is damaged or cut off; save it again (%w)", err)
	}
	defer func() { err = errors.Join(err, book.Close()) }()
	s := &sheet{book: book}
	if s.name, err = chooseSheet(book, e.how.Merged().Sheet); err != nil {
		return err
	}
	if err := s.plainFormats(); err != nil {
		return fmt.Errorf("the workbook's styles are damaged; save it again (%w)", err)
	}
	var both errgroup.Group
	path := e.file.path
	both.Go(func() error { return checkXML(path) })
	both.Go(func() error { return e.file.replace(func(w io.Writer) error { return s.writeCSV(ctx, w) }) })
	if err := both.Wait(); err != nil {
		return err
	}
	return e.readCSV(ctx, ",")
}

// checkXML is needed because the library takes a sheet to end where its XML breaks.
func checkXML(path string) (err error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, archive.Close()) }()
	for _, part := range archive.File {
		if !strings.HasPrefix(part.Name, "xl/worksheets/sheet") && part.Name != "xl/sharedStrings.xml" {
			continue
		}
		content, err := part.Open()
		if err == nil {
			err = errors.Join(xml.NewDecoder(content).Decode(new(struct{})), content.Close())
		}
		if err != nil {
			return fmt.Errorf("the workbook is damaged or cut off; save it again (%s: %w)", part.Name, err)
		}
	}
	return nil
}

func chooseSheet(book *excelize.File, name string) (string, error) {
	sheets := book.GetSheetList()
	for _, sheet := range sheets {
		if visible, _ := book.GetSheetVisible(sheet); strings.EqualFold(sheet, name) || name == "" && visible {
			return sheet, nil
		}
	}
	return "", fmt.Errorf("the workbook has no sheet %q (--sheet); %s", name, suggest.Hint(name, sheets))
}

type sheet struct {
	book     *excelize.File
	name     string
	from1904 bool
	// pads is set if a format adds leading zeros, and so rounds.
	pads bool
}

// These lead the serial number of a cell that is formatted as a date, or as a time alone.
const (
	dateTag = "\uE000"
	timeTag = "\uE001"
)

var (
	formatLiterals = regexp.MustCompile(`"[^"]*"|\\.|\[[^\]]{3,}\]|[_*].|(?i:general|am/pm|e[+-])`)
	zeroPadding    = regexp.MustCompile(`^00[0\\ -]*$`)
)

// plainFormats takes away the number formats, which round and localize. They are
// the only sign of a date, though, and of an id's leading zeros, so those stay.
func (s *sheet) plainFormats() error {
	properties, err := s.book.GetWorkbookProps()
	if err != nil {
		return err
	}
	s.from1904 = properties.Date1904 != nil && *properties.Date1904
	if s.book.Styles == nil || s.book.Styles.CellXfs == nil {
		return nil // some exporters write no styles
	}
	// A format that does not exist leaves a value as it is.
	formatOf := map[string]int{"": math.MaxInt32}
	for _, tag := range []string{dateTag, timeTag} {
		style, err := s.book.NewStyle(&excelize.Style{CustomNumFmt: new(`"` + tag + `"0.0000000000`)})
		if err != nil {
			return err
		}
		formatOf[tag] = *s.book.Styles.CellXfs.Xf[style].NumFmtID
	}
	codes := map[int]string{}
	for _, format := range s.book.Styles.NumFmts.NumFmt {
		codes[format.NumFmtID] = format.FormatCode
	}
	for i := range s.book.Styles.CellXfs.Xf {
		style := &s.book.Styles.CellXfs.Xf[i]
		switch {
		case style.NumFmtID == nil:
		case zeroPadding.MatchString(codes[*style.NumFmtID]):
			s.pads = true
		default:
			style.NumFmtID = new(formatOf[tagOf(*style.NumFmtID, codes[*style.NumFmtID])])
		}
	}
	return nil
}

// tagOf tells dates and times by a format's code, or by its id if it is built in.
func tagOf(id int, code string) string {
	between := func(low, high int) bool { return code == "" && id >= low && id <= high }
	letters := strings.ToLower(formatLiterals.ReplaceAllString(code, ""))
	switch {
	case between(18, 21), between(32, 35), between(45, 47):
		return timeTag
	case between(14, 22), between(27, 36), between(50, 58), strings.ContainsAny(letters, "yd"):
		return dateTag
	case strings.ContainsAny(letters, "hs"):
		return timeTag
	case strings.Contains(letters, "m"):
		return dateTag
	default:
		return ""
	}
}

func (s *sheet) writeCSV(ctx context.Context, w io.Writer) (err error) {
	rows, err := s.book.Rows(s.name)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	exact := &exactRows{sheet: s}
	defer func() { err = errors.Join(err, exact.close()) }()

	out := csv.NewWriter(w)
	for number := 1; rows.Next() && ctx.Err() == nil; number++ {
		cells, err := rows.Columns()
		if err == nil && (s.pads || slices.ContainsFunc(cells, roundedNumber.MatchString)) {
			err = exact.restore(number, cells)
		}
		if err != nil {
			return fmt.Errorf("row %d cannot be read: %w", number, err)
		}
		cells = cells[:record{cells: cells}.reach()]
		for i, cell := range cells {
			cells[i] = s.spell(cell)
		}
		if len(cells) == 0 {
			cells = []string{" "} // so that the records are numbered as the rows are
		}
		_ = out.Write(cells) // the error shows after Flush
	}
	out.Flush()
	return errors.Join(ctx.Err(), rows.Error(), out.Error())
}

// spell writes dates and times in ISO order, to the millisecond that a sheet holds.
func (s *sheet) spell(cell string) string {
	tag := cell[:min(len(cell), len(dateTag))]
	if tag != dateTag && tag != timeTag {
		return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(cell)
	}
	serial, err := strconv.ParseFloat(cell[len(tag):], 64)
	if err != nil {
		return cell
	}
	const day = 24 * 60 * 60 * 1000
	millis := int64(math.Round(serial * day))
	clock := time.UnixMilli(millis % day).UTC()
	if tag == timeTag && serial < 3650 { // more is a date that the format hides
		return fmt.Sprintf("%02d", millis/(day/24)) + clock.Format(":04:05.999")
	}
	date, err := excelize.ExcelDateToTime(float64(millis/day), s.from1904)
	if err != nil {
		return cell[len(tag):]
	}
	return date.Format(time.DateOnly) + strings.TrimSuffix(clock.Format(" 15:04:05.999"), " 00:00:00")
}

// The library rounds a number to 15 digits, as Excel shows it. A long id must keep them all.
var roundedNumber = regexp.MustCompile(`^-?\d(\.\d+)?E\+\d\d$`)

// exactRows is a second reader of the sheet, which is started only if a number may have been rounded.
type exactRows struct {
	sheet  *sheet
	rows   *excelize.Rows
	number int
}

func (x *exactRows) restore(number int, cells []string) (err error) {
	if x.rows == nil {
		if x.rows, err = x.sheet.book.Rows(x.sheet.name); err != nil {
			return err
		}
	}
	var raw []string
	for ; x.number < number && err == nil && x.rows.Next(); x.number++ {
		raw, err = x.rows.Columns(excelize.Options{RawCellValue: true})
	}
	for i, cell := range cells {
		if i < len(raw) && (roundedNumber.MatchString(cell) || strings.Trim(cell, "0123456789 -") == "" && strings.Contains(raw[i], ".")) {
			cells[i] = raw[i]
		}
	}
	return err
}

func (x *exactRows) close() error {
	if x.rows == nil {
		return nil
	}
	return x.rows.Close()
}
