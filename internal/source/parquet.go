package source

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"asof/internal/engine"
	"asof/internal/engine/duckdb"
)

func (e *Extract) readParquet(ctx context.Context) error {
	arguments, err := e.parquetArguments()
	if err != nil {
		return err
	}
	damaged := func(failure error) error {
		return fmt.Errorf("the file is not Parquet, or is damaged or cut off; export it again (%w)", failure)
	}
	e.rows, e.usualMark = "select * from read_parquet("+arguments+")", point
	e.place = func(n int64) (string, error) { return fmt.Sprint("row ", n), nil }
	e.explain = func(failure *engine.Error) error {
		if said := strings.ToLower(failure.Message); strings.Contains(said, "parquet") || strings.Contains(said, "tprotocol") {
			return damaged(failure)
		}
		return nil
	}
	columns, err := e.session.Describe(ctx, e.rows)
	if err == nil {
		err = engine.Scan(ctx, e.session, "select count(*) from ("+e.rows+")", &e.rowCount)
	}
	if err != nil {
		return damaged(err)
	}
	for i, c := range columns {
		name := cmp.Or(tidyName(c.Name), fmt.Sprint("column_", i+1))
		e.columns = append(e.columns, column{name: name, cell: e.session.Quote(c.Name), native: &c.Type})
	}
	return nil
}

// parquetArguments give a folder's files the columns that their paths name, as in day=2026-05-31.
func (e *Extract) parquetArguments() (string, error) {
	if e.file.parts == nil {
		path, err := e.file.sqlPath(e.session)
		return path + ", hive_partitioning = false", err
	}
	paths := make([]string, len(e.file.parts))
	for i, path := range e.file.parts {
		if !filepath.IsAbs(path) {
			path = "./" + path // so that it is not taken for a URL
		}
		paths[i] = e.session.Literal(duckdb.LiteralPattern(path))
	}
	return "[" + strings.Join(paths, ", ") + "], hive_partitioning = true, union_by_name = true", nil
}
