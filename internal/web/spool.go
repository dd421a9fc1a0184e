package web

import (
	"bufio"
	"database/sql"
	"encoding/gob"
	"errors"
	"io"
	"os"

	"asof/internal/engine"
)

// spool is a sink that keeps its rows in a temporary file.
type spool struct {
	file    *os.File
	buffer  *bufio.Writer
	encoder *gob.Encoder
	columns []engine.Column
	count   int
}

func newSpool() (*spool, error) {
	file, err := os.CreateTemp("", "asof-download-")
	buffer := bufio.NewWriter(file)
	return &spool{file: file, buffer: buffer, encoder: gob.NewEncoder(buffer)}, err
}

func (s *spool) Columns(columns []engine.Column) error {
	s.columns = columns
	return nil
}

func (s *spool) Row(cells []sql.NullString) error {
	s.count++
	return s.encoder.Encode(cells)
}

func (s *spool) replay(to engine.Sink) error {
	err := s.buffer.Flush()
	_, seekErr := s.file.Seek(0, io.SeekStart)
	if err = errors.Join(err, seekErr, to.Columns(s.columns)); err != nil {
		return err
	}
	decoder := gob.NewDecoder(s.file)
	for range s.count {
		var cells []sql.NullString // a new one, since gob leaves as they are the fields that are zero
		if err := decoder.Decode(&cells); err != nil {
			return err
		}
		if err := to.Row(cells); err != nil {
			return err
		}
	}
	return nil
}

func (s *spool) discard() { _, _ = s.file.Close(), os.Remove(s.file.Name()) }
