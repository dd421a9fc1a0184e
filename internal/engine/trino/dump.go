package trino

import (
	"bufio"
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"asof/internal/engine"
)

func (s *session) Export(ctx context.Context, query, path, _ string) (*engine.Dump, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	out := &dumpWriter{Writer: bufio.NewWriterSize(file, 1<<20), dump: &engine.Dump{Path: path},
		escape: strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`)}
	if err = s.Stream(ctx, query, out); err == nil {
		err = out.Flush()
	}
	return out.dump, errors.Join(err, file.Close())
}

type dumpWriter struct {
	*bufio.Writer
	dump   *engine.Dump
	escape *strings.Replacer
}

func (w *dumpWriter) Columns(columns []engine.Column) error {
	for _, c := range columns {
		w.dump.Columns = append(w.dump.Columns, engine.Column{Name: c.Name, Type: c.Type.Portable()})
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

// A server takes statements of a million characters, unless it is set otherwise.
const batchBytes = 900_000

// dumpColumn is a column as the template takes it. Place counts from 1.
type dumpColumn struct {
	Place      int
	Type, Name string
	// Spelling names the branch that converts it, if its text is not just a cast away.
	Spelling string
}

// Import sends the lines as one long text for the server to split, which it does far faster than it plans a list of values.
func (s *session) Import(ctx context.Context, dump *engine.Dump, beside engine.Relation, purpose string) (query, scratch string, err error) {
	columns, err := s.dumpColumns(dump)
	if err != nil {
		return "", "", err
	}
	scratch, verb := s.Scratch(beside, purpose)
	var batch bytes.Buffer
	send := func() error {
		_, err := s.exec(ctx, verb+"\n"+render("split lines", map[string]any{"Columns": columns, "Lines": batch.String()}))
		if hasCode(err, "SCHEMA_NOT_FOUND") {
			err = fmt.Errorf("%w, and asof needs it for a scratch table", err)
		}
		verb = "insert into " + scratch
		batch.Reset()
		return err
	}
	room := batchBytes - 500*len(columns)
	err = eachLine(dump, func(line []byte) (err error) {
		line = bytes.ReplaceAll(line, []byte("'"), []byte("''"))
		if batch.Len() > 0 && batch.Len()+len(line) > room {
			err = send()
		}
		batch.Write(append(line, '\n'))
		return err
	})
	if err == nil {
		err = send()
	}
	named := make([]string, len(columns))
	for i, c := range columns {
		named[i] = fmt.Sprintf("c%d as %s", c.Place, c.Name)
	}
	return "select " + strings.Join(named, ", ") + " from " + scratch, scratch, err
}

func eachLine(dump *engine.Dump, visit func([]byte) error) error {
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

func (s *session) dumpColumns(dump *engine.Dump) ([]dumpColumn, error) {
	spellings := map[engine.Kind]string{engine.Text: "text", engine.Nested: "text", engine.Binary: "bytes", engine.Float: "float"}
	columns := make([]dumpColumn, len(dump.Columns))
	for i, c := range dump.Columns {
		if slices.ContainsFunc(dump.Columns[:i], func(other engine.Column) bool { return strings.EqualFold(other.Name, c.Name) }) {
			return nil, fmt.Errorf("two columns are named %q but for their letter case, which Trino does not tell apart; rename one", c.Name)
		}
		if c.Type.Kind == engine.Decimal && c.Type.Size == 0 {
			var err error
			if c.Type, err = narrowestDecimal(dump, i); err != nil {
				return nil, err
			}
		}
		stored, _ := s.Storable(c.Type)
		columns[i] = dumpColumn{Place: i + 1, Name: s.Quote(c.Name), Type: s.TypeName(stored), Spelling: spellings[c.Type.Kind]}
	}
	return columns, nil
}

// narrowestDecimal holds a whole column of numbers of any length. Where none does, they stay text.
func narrowestDecimal(dump *engine.Dump, column int) (engine.Type, error) {
	var whole, scale int
	err := eachLine(dump, func(line []byte) error {
		cell := strings.TrimPrefix(strings.Split(string(line), "\t")[column], "-")
		before, after, _ := strings.Cut(cell, ".")
		if whole, scale = max(whole, len(before)), max(scale, len(strings.TrimRight(after, "0"))); cell == "NaN" || cell == "Infinity" {
			whole = engine.MaxDigits + 1
		}
		return nil
	})
	if whole+scale > engine.MaxDigits {
		return engine.TextType(), err
	}
	return engine.Type{Kind: engine.Decimal, Size: max(whole+scale, 18), Scale: scale}, err
}
