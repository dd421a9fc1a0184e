package cli_test

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"asof/internal/engine/postgres/pgtest"
)

// TestCheckingProjects runs each script on both engines, with a profile that it writes. $PACKAGE is asof's dbt
// package. The condition [dbt] holds if $DBT names dbt's executable, and [duckdb] on that engine.
func TestCheckingProjects(t *testing.T) {
	ownPackage, err := filepath.Abs("../../dbt")
	if err != nil {
		t.Fatal(err)
	}
	run := func(t *testing.T, output func() (string, error)) {
		testscript.Run(t, testscript.Params{
			Dir:                 "testdata/checking",
			RequireExplicitExec: true,
			Cmds:                map[string]func(*testscript.TestScript, bool, []string){"status": expectStatus},
			Condition: func(name string) (bool, error) {
				return name == "dbt" && os.Getenv("DBT") != "" || name == path.Base(t.Name()), nil
			},
			Setup: func(env *testscript.Env) error {
				env.Setenv("DBT", os.Getenv("DBT"))
				env.Setenv("PACKAGE", ownPackage)
				fields, err := output()
				profile := "shop: {target: dev, outputs: {dev: {" + fields + ", schema: main, threads: 2}}}"
				return errors.Join(err, os.WriteFile(filepath.Join(env.WorkDir, "profiles.yml"), []byte(profile), 0o666))
			},
		})
	}
	t.Run("duckdb", func(t *testing.T) {
		run(t, func() (string, error) { return "type: duckdb, path: shop.duckdb", nil })
	})
	t.Run("postgres", func(t *testing.T) {
		server := pgtest.Start(t)
		run(t, func() (string, error) {
			name, err := server.NewDatabase(t.Context())
			return fmt.Sprintf("type: postgres, host: 127.0.0.1, port: %d, user: postgres, password: %q, dbname: %s", server.Port, server.Password, name), err
		})
	})
}
