package duckdb

import (
	"context"
	"embed"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"asof/internal/engine"
)

//go:embed *.sql
var sqlFiles embed.FS

var render = engine.Templates(sqlFiles, "*.sql")

// dumpColumn is a column as the templates take it.
type dumpColumn struct {
	// Cell is its name in the file, and Name its quoted own.
	Cell, Name, Type string
	// Spelling names the branch that converts it, if its text is not just a cast away.
	Spelling string
}

func (s *session) dumpColumns(columns []engine.Column) []dumpColumn {
	spellings := map[engine.Kind]string{
		engine.Text: "text", engine.Nested: "json", engine.Binary: "bytes", engine.Date: "time", engine.Timestamp: "time", engine.TimestampTZ: "time",
	}
	spelt := make([]dumpColumn, len(columns))
	for i, c := range columns {
		spelt[i] = dumpColumn{Cell: fmt.Sprint("c", i), Name: s.Quote(c.Name), Spelling: spellings[c.Type.Kind], Type: "VARCHAR"}
		if !hasAnyDigits(c.Type) {
			spelt[i].Type = s.TypeName(c.Type)
		}
	}
	return spelt
}

func hasAnyDigits(t engine.Type) bool { return t.Kind == engine.Decimal && t.Size == 0 }

func (s *session) Export(ctx context.Context, query, path, _ string) (_ *engine.Dump, err error) {
	dump := &engine.Dump{Path: path}
	if dump.Columns, err = s.Describe(ctx, query); err != nil {
		return nil, err
	}
	own := slices.Clone(dump.Columns)
	for i, c := range own {
		dump.Columns[i].Type = c.Type.Portable()
	}
	columns := s.dumpColumns(dump.Columns)
	for i, c := range own {
		if t := dump.Columns[i].Type; t.Kind != engine.Decimal && c.Type.Scale > t.Scale {
			columns[i].Spelling = "nanoseconds"
		}
	}
	dump.Rows, err = s.Exec(ctx, render("export", map[string]any{"Query": query, "Columns": columns, "Path": s.Literal(path)}))
	return dump, err
}

// Import reads the file in place.
func (s *session) Import(ctx context.Context, dump *engine.Dump, _ engine.Relation, _ string) (query, scratch string, err error) {
	const usualLineLimit = 2 << 20
	columns := s.dumpColumns(dump.Columns)
	data := map[string]any{"Columns": columns, "Path": s.Literal(LiteralPattern(dump.Path)), "LongestRow": max(dump.LongestRow+1, usualLineLimit)}
	for i, c := range dump.Columns {
		if !hasAnyDigits(c.Type) {
			continue
		}
		var whole, scale int
		var allFinite bool
		data["Cell"] = columns[i].Cell
		if err := engine.Scan(ctx, s, render("count digits", data), &whole, &scale, &allFinite); err != nil {
			return "", "", err
		}
		if allFinite && whole+scale <= engine.MaxDigits {
			columns[i].Type = s.TypeName(engine.Type{Kind: engine.Decimal, Size: max(whole+scale, 18), Scale: scale})
		}
	}
	return render("import", data), "", nil
}

// LiteralPattern spells a path so that DuckDB's readers do not take it for a pattern.
func LiteralPattern(path string) string {
	return strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(filepath.ToSlash(path))
}
