package snowflake

import (
	"context"
	"fmt"
	"strings"

	"asof/internal/engine"
)

func (s *session) Export(ctx context.Context, query, path, _ string) (*engine.Dump, error) {
	return engine.ExportByStream(ctx, s, query, path)
}

// Snowflake advises statements of at most a megabyte. The limit on rows is the lower of two that its documentation has given.
const batchBytes, batchRows = 900_000, 16_384

// Import sends the cells as text, and converts them outside the list of values, which takes only the simplest expressions.
func (s *session) Import(ctx context.Context, dump *engine.Dump, beside engine.Relation, purpose string) (query, scratch string, err error) {
	cells, named, err := s.importedColumns(dump)
	if err != nil {
		return "", "", err
	}
	scratch, verb := s.Scratch(beside, purpose)
	var batch strings.Builder
	send := func(ending string) error {
		statement := verb + "\n" + render("typed values", map[string]any{"Cells": cells, "Rows": batch.String()}) + ending
		verb = "insert into " + scratch
		batch.Reset()
		_, err := s.execOne(ctx, statement)
		return err
	}
	batch.WriteString("(" + strings.Repeat("null, ", len(cells)-1) + "null)")
	if err := send(" limit 0"); err != nil {
		return "", "", err
	}
	var rows int
	unescape := strings.NewReplacer(`\\`, `\`, `\t`, "\t", `\n`, "\n", `\r`, "\r", `\b`, "\b", `\f`, "\f", `\v`, "\v")
	err = dump.EachLine(func(line []byte) error {
		row := strings.Split(string(line), "\t")
		for i, cell := range row {
			if row[i] = "null"; cell != `\N` {
				row[i] = s.Literal(unescape.Replace(cell))
			}
		}
		if batch.Len() > 0 {
			batch.WriteString(",\n")
		}
		batch.WriteString("(" + strings.Join(row, ", ") + ")")
		if rows++; batch.Len() > batchBytes || rows == batchRows {
			rows = 0
			return send("")
		}
		return nil
	})
	if err == nil && batch.Len() > 0 {
		err = send("")
	}
	return "select " + strings.Join(named, ", ") + " from " + scratch, scratch, err
}

// importedColumns gives what converts each cell, and what reads it from the scratch table under its name.
func (s *session) importedColumns(dump *engine.Dump) (cells, named []string, err error) {
	columns, err := dump.BoundedColumns(s.Fold)
	for i, c := range columns {
		text := fmt.Sprintf("cast(column%d as VARCHAR)", i+1)
		switch c.Type.Kind {
		case engine.Binary:
			text = "to_binary(substr(" + text + ", 3), 'HEX')"
		case engine.Float:
			text = "replace(" + text + ", 'Infinity', 'inf')"
		}
		cells = append(cells, fmt.Sprintf("%s as c%d", s.Convert(text, engine.TextType(), c.Type), i+1))
		named = append(named, fmt.Sprintf("c%d as %s", i+1, s.Quote(c.Name)))
	}
	return cells, named, err
}
