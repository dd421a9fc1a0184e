package engine

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// Dump is a query's rows in a file, on their way from one engine to another.
//
// The file has the text format of PostgreSQL's COPY: a line for each row, tabs
// between cells, \N for NULL, and backslash escapes for those characters. No line
// end stands inside a cell, so a reader can begin anywhere.
type Dump struct {
	Path    string
	Columns []Column
	Rows    int64
	// LongestRow is in bytes, and zero if it is not known.
	LongestRow int
}

// ExportByStream is Session.Export for an engine that writes no such file itself.
func ExportByStream(ctx context.Context, s Session, query, path string) (*Dump, error) {
	return WriteDump(path, func(out Sink) error { return s.Stream(ctx, query, out) })
}

// WriteDump makes a dump of the rows that fill delivers.
func WriteDump(path string, fill func(Sink) error) (*Dump, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	out := &dumpWriter{Writer: bufio.NewWriterSize(file, 1<<20), dump: &Dump{Path: path},
		escape: strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`)}
	if err = fill(out); err == nil {
		err = out.Flush()
	}
	return out.dump, errors.Join(err, file.Close())
}

type dumpWriter struct {
	*bufio.Writer
	dump   *Dump
	escape *strings.Replacer
}

func (w *dumpWriter) Columns(columns []Column) error {
	for _, c := range columns {
		w.dump.Columns = append(w.dump.Columns, Column{Name: c.Name, Type: c.Type.Portable()})
	}
	return nil
}

func (w *dumpWriter) Row(cells []sql.NullString) error {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		if texts[i] = `\N`; cell.Valid {
			texts[i] = w.escape.Replace(cell.String)
		}
	}
	length, err := w.WriteString(strings.Join(texts, "\t") + "\n")
	w.dump.Rows, w.dump.LongestRow = w.dump.Rows+1, max(w.dump.LongestRow, length)
	return err
}

// EachLine visits the rows. The slice is reused.
func (dump *Dump) EachLine(visit func([]byte) error) error {
	file, err := os.Open(dump.Path)
	if err != nil {
		return err
	}
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, 1<<30)
	for err == nil && lines.Scan() {
		err = visit(lines.Bytes())
	}
	return errors.Join(err, lines.Err(), file.Close())
}

// BoundedColumns are the dump's, for an engine whose decimals have a limit and that stores names as fold spells them.
func (dump *Dump) BoundedColumns(fold func(string) string) (columns []Column, err error) {
	for i, c := range dump.Columns {
		if c.Name = fold(c.Name); slices.Contains(Names(columns), c.Name) {
			return nil, fmt.Errorf("two columns would be named %s, since this engine does not keep their letter case; rename one", c.Name)
		}
		if c.Type.Kind == Decimal && c.Type.Size == 0 {
			if c.Type, err = dump.narrowestDecimal(i); err != nil {
				return nil, err
			}
		}
		columns = append(columns, c)
	}
	return columns, nil
}

// narrowestDecimal holds a whole column of numbers of any length. Where none does, they stay text.
func (dump *Dump) narrowestDecimal(column int) (Type, error) {
	var whole, scale int
	err := dump.EachLine(func(line []byte) error {
		cell := strings.TrimPrefix(strings.Split(string(line), "\t")[column], "-")
		before, after, _ := strings.Cut(cell, ".")
		if whole, scale = max(whole, len(before)), max(scale, len(strings.TrimRight(after, "0"))); cell == "NaN" || cell == "Infinity" {
			whole = MaxDigits + 1
		}
		return nil
	})
	if whole+scale > MaxDigits {
		return TextType(), err
	}
	return Type{Kind: Decimal, Size: max(whole+scale, 18), Scale: scale}, err
}
