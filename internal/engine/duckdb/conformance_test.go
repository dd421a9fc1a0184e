package duckdb_test

import (
	"path/filepath"
	"testing"

	"asof/internal/conformance"
	"asof/internal/engine/duckdb"
)

func open(t *testing.T, name string) *duckdb.Database {
	t.Helper()
	db, err := duckdb.Open(t.Context(), filepath.Join(t.TempDir(), name), duckdb.Options{})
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

func TestConformance(t *testing.T) {
	conformance.Run(t, open(t, "asof.duckdb"))
}
