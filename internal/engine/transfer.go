package engine

import (
	"context"
	"errors"
	"os"
	"path/filepath"
)

// WithDumpPath lends a path for a dump, which is removed afterwards.
func WithDumpPath(use func(path string) error) error {
	folder, err := os.MkdirTemp("", "asof-")
	if err != nil {
		return err
	}
	return errors.Join(use(filepath.Join(folder, "rows")), os.RemoveAll(folder))
}

// Transfer copies a query's rows to another session, where use gets them as Import gives them.
func Transfer(ctx context.Context, from, to Session, query, purpose string, use func(query, scratch string) error) error {
	return WithDumpPath(func(path string) error {
		dump, err := from.Export(ctx, query, path, to.Name())
		if err != nil {
			return err
		}
		imported, scratch, err := to.Import(ctx, dump, Relation{}, purpose)
		if err != nil {
			return err
		}
		return use(imported, scratch)
	})
}
