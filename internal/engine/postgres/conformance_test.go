package postgres_test

import (
	"testing"

	"asof/internal/conformance"
	"asof/internal/engine/postgres"
	"asof/internal/engine/postgres/pgtest"
)

func open(t *testing.T, address string, options postgres.Options) *postgres.Database {
	t.Helper()
	db, err := postgres.Open(t.Context(), address, options)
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
	conformance.Run(t, open(t, pgtest.Start(t).URL("postgres"), postgres.Options{}))
}
