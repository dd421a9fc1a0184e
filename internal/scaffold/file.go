package scaffold

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"asof/internal/engine"
	"asof/internal/project/api"
)

// File is a source that DuckDB reads by itself, so that dbt can too.
type File struct {
	Path string
	// reader is a table function, with %s for the path.
	reader string
	// cell reads every column as text, for a format that track reads so.
	cell string
	// casts give the columns the types that track gave them.
	casts []cast
}

// cast fails on a value that it would have to round, which comparing it as Wider shows.
// That goes by way of text, since the cast of a long decimal to a double may miss the nearest one.
type cast struct {
	Column, Type, Wider string
	// IsTimestamp is set where the text may have an offset, which a plain cast would drop.
	IsTimestamp bool
	// IsText is set for text that is yet to be trimmed.
	IsText bool
}

func newFile(path string, columns []engine.Column) (*File, error) {
	f := &File{Path: path}
	switch filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz")) {
	case ".parquet":
		f.reader = "read_parquet(%s)"
		for _, column := range columns {
			if column.Type.Kind == engine.Text {
				f.casts = append(f.casts, cast{Column: api.Quote(column.Name), IsText: true})
			}
		}
		return f, nil
	case ".json", ".jsonl", ".ndjson":
		f.reader, f.cell = "read_json(%s, maximum_depth = 1, sample_size = -1, map_inference_threshold = -1)", "columns(*) ->> '$'"
	case ".csv", ".tsv", ".txt":
		f.reader, f.cell = "read_csv(%s, header = true, all_varchar = true)", "columns(*)"
	default:
		return nil, errors.New("a project can read only a CSV, JSON or Parquet file")
	}
	for _, column := range columns {
		c := cast{Column: api.Quote(column.Name), Type: column.Type.Name}
		switch column.Type.Kind {
		case engine.Integer, engine.Decimal:
			c.Wider = "double"
		case engine.Date:
			c.Wider = "timestamp"
		case engine.Timestamp:
			c.IsTimestamp = true
		}
		if column.Type.Kind != engine.Text {
			f.casts = append(f.casts, c)
		}
	}
	return f, nil
}

// selectFrom returns the staging model's query.
func (f *File) selectFrom(source string) string {
	return render("staging", map[string]any{"Cell": f.cell, "Casts": f.casts, "Source": source})
}

func (f *File) query(d engine.Dialect) string {
	return f.selectFrom(fmt.Sprintf(f.reader, d.Literal(f.Path)))
}
