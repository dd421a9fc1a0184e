// Package enginetest holds what the tests of several engines need.
package enginetest

import (
	"context"
	"testing"

	"asof/internal/engine"
)

// Open connects with an engine's own function, until the test ends.
func Open[Options any, DB engine.Database](t testing.TB, open func(context.Context, Options) (DB, error), options Options) DB {
	t.Helper()
	db, err := open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
	return db
}
