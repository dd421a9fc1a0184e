//go:build unix

package pgtest

import (
	"errors"
	"os"
	"testing"
)

// Start gives a test a server that does not wait for its disk, and stops it afterwards.
// Without PostgreSQL the test is skipped, or fails if ASOF_ALL_ENGINES is set.
func Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	s, err := Launch(t.Context(), append([]string{"fsync=off", "full_page_writes=off"}, settings...)...)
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
