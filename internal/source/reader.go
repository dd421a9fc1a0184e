package source

import (
	"context"
	"errors"

	"asof/internal/engine"
	"asof/internal/engine/duckdb"
)

// Reader is the DuckDB session that reads files for a target: the target itself, or else one in memory.
type Reader struct {
	engine.Session
	target engine.Session
	own    *duckdb.Database
}

// NewReader returns a reader for files whose rows are wanted in target.
func NewReader(ctx context.Context, target engine.Session) (r *Reader, err error) {
	r = &Reader{Session: target, target: target}
	if target.Name() == duckdb.Dialect().Name() {
		return r, nil
	}
	if r.own, err = duckdb.Open(ctx, duckdb.InMemory, duckdb.Options{}); err != nil {
		return nil, err
	}
	if r.Session, err = r.own.Session(ctx); err == nil {
		err = r.SetZone(ctx, "UTC")
	}
	if err != nil {
		return nil, errors.Join(err, r.own.Close())
	}
	return r, nil
}

// TypeFor returns the type as which cells are read for a column of the target.
func (r *Reader) TypeFor(stored engine.Type) engine.Type {
	if r.own == nil {
		return stored
	}
	t := stored.Portable()
	if t.Kind == engine.Decimal && t.Size == 0 {
		t.Size = 18 // it widens as the cells need
	}
	return r.ParseType(r.TypeName(t))
}

// Dump writes the rows of a query over a file for the target to import, which it
// can do until the file is closed. It returns nil if the target runs the query itself.
func (r *Reader) Dump(ctx context.Context, file *File, query string) (*engine.Dump, error) {
	if r.own == nil {
		return nil, nil
	}
	path, err := file.workingPath("dump")
	if err != nil {
		return nil, err
	}
	return r.Export(ctx, query, path, r.target.Name())
}

// Close leaves the target open.
func (r *Reader) Close() error {
	if r.own == nil {
		return nil
	}
	return errors.Join(r.Session.Close(), r.own.Close())
}
