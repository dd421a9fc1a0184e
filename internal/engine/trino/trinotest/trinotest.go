// Package trinotest gives tests the server that scripts/with-trino has started.
package trinotest

import (
	"crypto/rand"
	"os"
	"strings"
	"testing"
	"time"

	"asof/internal/engine/trino"
)

// URL names a schema that no other test has, and that does not exist yet. Without a server the test is skipped.
func URL(t testing.TB) string {
	t.Helper()
	address := os.Getenv("ASOF_TEST_TRINO")
	if address == "" {
		t.Skip("this needs Trino; run make test-trino")
	}
	return address + "/test_" + strings.ToLower(rand.Text()[:8])
}

// Options are those of a new URL, in UTC. The lease outlasts any stall of a busy machine.
func Options(t testing.TB) trino.Options {
	t.Helper()
	options, err := trino.ParseURL(URL(t) + "?timezone=UTC")
	if err != nil {
		t.Fatal(err)
	}
	options.Lease = 10 * time.Minute
	return options
}
