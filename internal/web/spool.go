package web

import (
	"bufio"
	"database/sql"
	"encoding/binary"
	"errors"
	"io"
	"os"

	"asof/internal/engine"
)

// spool is a sink that keeps its rows in a temporary file.
type spool struct {
	file    *os.File
	buffer  *bufio.Writer
	columns []engine.Column
	count   int
}

func newSpool() (*spool, error) {
	file, err := os.CreateTemp("", "asof-download-")
	return &spool{file: file, buffer: bufio.NewWriterSize(file, 64<<10)}, err
}

func (s *spool) Columns(columns []engine.Column) error {
	s.columns = columns
	return nil
}

// Row writes each cell after its length, which is -1 for NULL. The database is held meanwhile, and gob takes far longer.
func (s *spool) Row(cells []sql.NullString) error {
	s.count++
	row := s.buffer.AvailableBuffer()
	for _, cell := range cells {
		if cell.Valid {
			row = append(binary.AppendVarint(row, int64(len(cell.String))), cell.String...)
		} else {
			row = binary.AppendVarint(row, -1)
		}
	}
	_, err := s.buffer.Write(row)
	return err
}

func (s *spool) replay(to engine.Sink) error {
	err := s.buffer.Flush()
	_, seekErr := s.file.Seek(0, io.SeekStart)
	if err = errors.Join(err, seekErr, to.Columns(s.columns)); err != nil {
		return err
	}
	in, cells := bufio.NewReaderSize(s.file, 64<<10), make([]sql.NullString, len(s.columns))
	var text []byte
	for range s.count {
		for i := range cells {
			length, err := binary.ReadVarint(in)
			text = append(text[:0], make([]byte, max(0, length))...)
			if _, readErr := io.ReadFull(in, text); err != nil || readErr != nil {
				return errors.Join(err, readErr)
			}
			cells[i] = sql.NullString{String: string(text), Valid: length >= 0}
		}
		if err := to.Row(cells); err != nil {
			return err
		}
	}
	return nil
}

func (s *spool) discard() { _, _ = s.file.Close(), os.Remove(s.file.Name()) }
