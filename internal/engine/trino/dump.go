package trino

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"asof/internal/engine"
)

func (s *session) Export(ctx context.Context, query, path, _ string) (*engine.Dump, error) {
	return engine.ExportByStream(ctx, s, query, path)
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
	err = dump.EachLine(func(line []byte) (err error) {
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

func (s *session) dumpColumns(dump *engine.Dump) ([]dumpColumn, error) {
	spellings := map[engine.Kind]string{engine.Text: "text", engine.Nested: "text", engine.Binary: "bytes", engine.Float: "float"}
	bounded, err := dump.BoundedColumns(strings.ToLower)
	columns := make([]dumpColumn, len(bounded))
	for i, c := range bounded {
		stored, _ := s.Storable(c.Type)
		columns[i] = dumpColumn{Place: i + 1, Name: s.Quote(c.Name), Type: s.TypeName(stored), Spelling: spellings[c.Type.Kind]}
	}
	return columns, err
}
