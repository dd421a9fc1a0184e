package duckdb

import (
	"context"
	"errors"

	"asof/internal/engine"
)

// OpenMemory returns a session on an empty database, which ends with it.
func OpenMemory(ctx context.Context) (engine.Session, error) {
	db, err := Open(ctx, InMemory, Options{})
	if err != nil {
		return nil, err
	}
	only, err := db.Session(ctx)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return soleSession{only, db}, nil
}

// WithMemory lends such a session.
func WithMemory(ctx context.Context, use func(engine.Session) error) error {
	only, err := OpenMemory(ctx)
	if err != nil {
		return err
	}
	return errors.Join(use(only), only.Close())
}

type soleSession struct {
	engine.Session
	db *Database
}

func (s soleSession) Close() error { return errors.Join(s.Session.Close(), s.db.Close()) }
