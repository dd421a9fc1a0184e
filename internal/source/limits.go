package source

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"asof/internal/engine/duckdb"
)

// The limits of a file, which docs/limits.md states.
const (
	// longestLine also bounds a row that spans lines, a JSON object, and so a cell.
	longestLine = 64 << 20
	// An object that wraps the rows is read whole.
	largestWrapper = 1 << 30
	mostColumns    = 2000
	// With more columns than this, DuckDB's search for repeated expressions takes longer than it saves.
	manyColumns = 200
)

var (
	errTooManyColumns = fmt.Errorf("the file has more than %d columns, which is the most that asof reads; split it, or turn its columns into rows", mostColumns)
	errRowTooLong     = fmt.Errorf("is longer than %d MB, which is the most that asof reads", longestLine>>20)
)

// admitColumns comes before the first query over all of them.
func (e *Extract) admitColumns(ctx context.Context) (err error) {
	if len(e.columns) > mostColumns {
		return errTooManyColumns
	}
	if len(e.columns) > manyColumns {
		_, err = e.session.Exec(ctx, duckdb.DisableOptimizer("common_subexpressions"))
	}
	return err
}

// recordMeter follows delimited text line by line, so that its reader never holds a record past the limits.
type recordMeter struct {
	separator    byte
	cells, bytes int
	inQuotes     bool
}

// admit cuts a record with too many cells down to one too many. It fails on a record that is too long.
func (m *recordMeter) admit(line []byte) ([]byte, error) {
	if !m.inQuotes {
		m.cells, m.bytes = 0, 0
	}
	if m.bytes += len(line); m.bytes > longestLine+1 {
		return nil, errRowTooLong
	}
	startsCell := !m.inQuotes
	for i, b := range line {
		switch {
		case m.inQuotes && b == '"':
			m.inQuotes, startsCell = false, true // a second quote opens it again
		case m.inQuotes, b == ' ':
		case b == m.separator:
			if m.cells, startsCell = m.cells+1, true; m.cells > mostColumns {
				return append(line[:i+1], "more\n"...), nil
			}
		default:
			m.inQuotes, startsCell = startsCell && b == '"', false
		}
	}
	return line, nil
}

// rowDecoder fails with errRowTooLong where a json.Decoder would gather a value of any size.
type rowDecoder struct {
	*json.Decoder
	from io.Reader
	read int64
}

func newRowDecoder(from io.Reader) *rowDecoder {
	d := &rowDecoder{from: from}
	d.Decoder = json.NewDecoder(d)
	return d
}

func (d *rowDecoder) Read(to []byte) (int, error) {
	if d.read-d.InputOffset() > longestLine {
		return 0, errRowTooLong
	}
	n, err := d.from.Read(to[:min(len(to), chunkSize)])
	d.read += int64(n)
	return n, err
}

func isTooLong(err error) bool { return errors.Is(err, errRowTooLong) }
