package cli_test

import (
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"asof/internal/engine/postgres/pgtest"
)

// TestOnPostgres gives each script a database: $DB is the superuser's URL, and $DB_PORT,
// $DB_NAME and $DB_PASSWORD are its parts.
func TestOnPostgres(t *testing.T) {
	server := pgtest.Start(t)
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/postgres",
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"status": expectStatus},
		Setup: func(env *testscript.Env) error {
			name, err := server.NewDatabase(t.Context())
			env.Setenv("DB", server.URL(name))
			env.Setenv("DB_NAME", name)
			env.Setenv("DB_PORT", strconv.Itoa(server.Port))
			env.Setenv("DB_PASSWORD", server.Password)
			return err
		},
	})
}
