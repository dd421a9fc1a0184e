package postgres

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"asof/internal/engine"
)

// spoolChunk is how many bytes of rows a Spool holds before it writes them.
const spoolChunk = 1 << 20

// Field is a column as the protocol names it.
type Field struct {
	Name     string
	Type     uint32
	Modifier int32
}

// Spool makes a dump of rows that arrive one by one as the server's text. It has the types
// and the spelling that Export gives the same rows.
type Spool struct {
	session *session
	file    *os.File
	out     *rowWriter
	// arrays has the type of each column that becomes JSON, and padded the columns that lose their padding.
	arrays map[int]string
	padded []int

	rows [][][]byte
	held int
	line []byte
}

// NewSpool takes a session of this engine, on the server that the rows come from.
func NewSpool(ctx context.Context, source engine.Session, fields []Field, path, forEngine string) (*Spool, error) {
	s := &Spool{session: source.(*session), arrays: map[int]string{}}
	nulls, err := engine.Strings(ctx, source, render("name types or text", fields))
	if err != nil {
		return nil, err
	}
	for i, name := range nulls {
		nulls[i] = "cast(null as " + name + ") as " + source.Quote(fields[i].Name)
	}
	columns, ids, err := s.session.describe(ctx, "select "+strings.Join(nulls, ", "))
	if err != nil {
		return nil, err
	}
	for i, c := range columns {
		switch how := s.session.fitToDump(&columns[i], ids[i], forEngine); {
		case how == asJSON:
			s.arrays[i] = c.Type.Name
		case how == asText && ids[i].OID == pgtype.BPCharOID:
			s.padded = append(s.padded, i)
		}
	}
	if s.file, err = os.Create(path); err != nil {
		return nil, err
	}
	s.out = &rowWriter{Writer: bufio.NewWriterSize(s.file, 64<<10), dump: &engine.Dump{Path: path, Columns: columns}, notesNaN: forEngine != source.Name()}
	return s, nil
}

// Add takes a row for its own. A nil cell is NULL.
func (s *Spool) Add(ctx context.Context, row [][]byte) error {
	const sliceSize = 24
	for _, cell := range row {
		s.held += len(cell) + sliceSize
	}
	if s.rows = append(s.rows, row); s.held < spoolChunk {
		return nil
	}
	return s.write(ctx)
}

func (s *Spool) write(ctx context.Context) error {
	for column, typeName := range s.arrays {
		if err := s.respellArrays(ctx, column, typeName); err != nil {
			return fmt.Errorf("cannot read column %q: %w", s.out.dump.Columns[column].Name, err)
		}
	}
	for _, row := range s.rows {
		for _, i := range s.padded {
			if row[i] != nil {
				row[i] = row[i][:len(bytes.TrimRight(row[i], " "))]
			}
		}
		s.line = s.line[:0]
		for _, cell := range row {
			s.line = append(appendEscaped(s.line, cell), '\t')
		}
		s.line[len(s.line)-1] = '\n'
		if _, err := s.out.Write(s.line); err != nil {
			return err
		}
	}
	s.out.dump.Rows += int64(len(s.rows))
	s.rows, s.held = nil, 0
	return nil
}

// respellArrays asks the server, since each type of element has a JSON of its own.
func (s *Spool) respellArrays(ctx context.Context, column int, typeName string) error {
	var literals []string
	var cells []*[]byte
	for _, row := range s.rows {
		if row[column] != nil {
			literals, cells = append(literals, s.session.Literal(string(row[column]))), append(cells, &row[column])
		}
	}
	if cells == nil {
		return nil
	}
	texts, err := engine.Strings(ctx, s.session, render("arrays as json", map[string]any{"Type": typeName, "Literals": literals}))
	for i, text := range texts {
		*cells[i] = []byte(text)
	}
	return err
}

func appendEscaped(line, cell []byte) []byte {
	const special, letters = "\\\t\n\r", `\tnr`
	if cell == nil {
		return append(line, `\N`...)
	}
	for {
		at := bytes.IndexAny(cell, special)
		if at < 0 {
			return append(line, cell...)
		}
		line = append(append(line, cell[:at]...), '\\', letters[strings.IndexByte(special, cell[at])])
		cell = cell[at+1:]
	}
}

// Finish writes what is left, and returns the dump.
func (s *Spool) Finish(ctx context.Context) (*engine.Dump, error) {
	if err := s.write(ctx); err != nil {
		return nil, err
	}
	return s.out.dump, s.out.Flush()
}

// Close removes the file.
func (s *Spool) Close() error { return errors.Join(s.file.Close(), os.Remove(s.file.Name())) }
