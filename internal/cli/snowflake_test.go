package cli_test

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"asof/internal/engine/snowflake/snowtest"
)

// TestOnSnowflake gives each script the profile asof_test, and in $SCHEMA a name for a schema that it must drop.
func TestOnSnowflake(t *testing.T) {
	profiles, err := filepath.Abs(filepath.Dir(snowtest.Profiles(t)))
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/snowflake",
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"status": expectStatus},
		Setup: func(env *testscript.Env) error {
			env.Vars = append(os.Environ(), env.Vars...) // the profile may read its secrets there
			env.Setenv("DBT_PROFILES_DIR", profiles)
			env.Setenv("SCHEMA", "asof_test_"+strings.ToLower(rand.Text()[:10]))
			return nil
		},
	})
}
