//go:build unix

package pgtest

import (
	"errors"
	"os"
	"testing"
)

// Start gives a test a server that does not wait for its disk or vacuum by the clock, and stops it afterwards.
// Without PostgreSQL the test is skipped, or fails if ASOF_ALL_ENGINES is set.
func Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	usual := []string{"fsync=off", "full_page_writes=off", "autovacuum=off", "max_connections=400"} // as many tests run at once as there are cores
	s, err := Launch(t.Context(), append(usual, settings...)...)
	if errors.Is(err, ErrNotInstalled) && os.Getenv("ASOF_ALL_ENGINES") == "" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Stop(); err != nil {
			t.Error(err)
		}
	})
	return s
}
