package postgres_test

import (
	"strings"
	"testing"

	"asof/internal/engine/postgres"
)

// None of these is valid, so none is connected to.
func TestNoErrorHoldsThePassword(t *testing.T) {
	for _, address := range []string{
		"postgres://me:hush@hush@127.0.0.1/db",
		"postgres://me:hush/hush@127.0.0.1/db",
		"postgres://me:hush?hush@127.0.0.1/db",
		"postgres://me:hush%zz@127.0.0.1/db",
		"postgres://me:hush@127.0.0.1:port/db",
		"postgres://127.0.0.1/db?password=hush&sslmode=sometimes",
		"host=127.0.0.1 password='hush",
		"host=127.0.0.1 password=two hush",
	} {
		if _, err := postgres.Open(t.Context(), address, postgres.Options{}); err == nil || strings.Contains(err.Error(), "hush") || strings.Contains(err.Error(), "cannot connect") {
			t.Errorf("%s gave %v", address, err)
		}
	}
}
