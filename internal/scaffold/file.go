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
	// casts give the columns the types that track gave them.
	casts []cast
}

// cast fails on a value that it would have to round, which comparing it as Wider shows.
type cast struct{ Column, Type, Wider string }

func newFile(path string, columns []engine.Column) (*File, error) {
	f := &File{Path: path}
	switch filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz")) {
	case ".parquet":
		f.reader = "read_parquet(%s)"
		return f, nil
	case ".json", ".jsonl", ".ndjson":
		f.reader = "read_json(%s)"
	case ".csv", ".tsv", ".txt":
		f.reader = "read_csv(%s, header = true, all_varchar = true)"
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
		}
		if column.Type.Kind != engine.Text || strings.HasPrefix(f.reader, "read_json") {
			f.casts = append(f.casts, c)
		}
	}
	return f, nil
}

// selectFrom returns the staging model's query.
func (f *File) selectFrom(source string) string {
	return render("staging", map[string]any{"Casts": f.casts, "Source": source})
}

func (f *File) query(d engine.Dialect) string {
	return f.selectFrom(fmt.Sprintf(f.reader, d.Literal(f.Path)))
}
