package query

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"asof/internal/engine"
	"asof/internal/engine/duckdb"
)

// isEmbedded reports whether an engine reads and writes files itself.
func isEmbedded(d engine.Dialect) bool { return d.Name() == duckdb.Dialect().Name() }

// withEmbedded lends a DuckDB to do so for one that does not.
func withEmbedded(ctx context.Context, use func(engine.Session) error) (err error) {
	db, err := duckdb.Open(ctx, duckdb.InMemory, duckdb.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	session, err := db.Session(ctx)
	if err != nil {
		return err
	}
	return errors.Join(use(session), session.Close())
}

// transfer copies a query's rows to another engine, where use gets them as Import gives them.
func transfer(ctx context.Context, from, to engine.Session, query string, use func(query, scratch string) error) (err error) {
	folder, err := os.MkdirTemp("", "asof-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	dump, err := from.Export(ctx, query, filepath.Join(folder, "rows"), to.Name())
	if err != nil {
		return err
	}
	query, scratch, err := to.Import(ctx, dump, engine.Relation{}, "facts")
	if err != nil {
		return err
	}
	return use(query, scratch)
}
