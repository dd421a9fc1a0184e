package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"asof/internal/engine"
	"asof/internal/engine/duckdb"
)

func (e *Extract) readParquet(ctx context.Context) error {
	arguments, err := e.parquetArguments(ctx)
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
func (e *Extract) parquetArguments(ctx context.Context) (string, error) {
	if e.file.parts == nil {
		path, err := e.file.sqlPath(e.session)
		return path + ", hive_partitioning = false", err
	}
	paths := make([]string, len(e.file.parts))
	for i, part := range e.file.parts {
		path := part.path
		if !filepath.IsAbs(path) {
			path = "./" + path // so that it is not taken for a URL
		}
		paths[i] = e.session.Literal(duckdb.LiteralPattern(path))
	}
	// To unite unlike files, each query must open them all. A file that cannot be read shows in the first of those.
	list, areAlike := "["+strings.Join(paths, ", ")+"]", false
	if err := engine.Scan(ctx, e.session, render("parquet files are alike", list), &areAlike); !errors.As(err, new(*engine.Error)) && err != nil {
		return "", err
	}
	return fmt.Sprintf("%s, hive_partitioning = true, union_by_name = %t", list, !areAlike), nil
}
