package cli_test

import (
	"os"
	"path"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"asof/internal/engine/postgres/pgtest"
	"asof/internal/engine/trino/trinotest"
)

// TestOnTrino gives each script a schema: $DB is its URL, and $DB_PORT and $DB_SCHEMA are parts of that.
// $SOURCE is a PostgreSQL database to follow.
func TestOnTrino(t *testing.T) {
	port := trinotest.Options(t).Port
	source := pgtest.Start(t, "wal_level=logical")
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/trino",
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"status": expectStatus},
		Setup: func(env *testscript.Env) error {
			address := trinotest.URL(t)
			env.Setenv("DB", address)
			env.Setenv("DB_SCHEMA", path.Base(address))
			env.Setenv("DB_PORT", port)
			env.Setenv("DB_TLS_PORT", os.Getenv("ASOF_TEST_TRINO_TLS_PORT"))
			env.Setenv("DB_DIR", os.Getenv("ASOF_TEST_TRINO_DIR"))
			env.Setenv("TZ", "UTC")
			name, err := source.NewDatabase(t.Context())
			env.Setenv("SOURCE", source.URL(name))
			return err
		},
	})
}
