// Package snowtest gives tests the account, or the stand-in, that the profile asof_test describes.
package snowtest

import (
	"os"
	"testing"

	"asof/internal/engine/snowflake"
	"asof/internal/jinja"
	"asof/internal/project/api"
	"asof/internal/project/profile"
)

// Profiles is the path of a profiles.yml. Without one the test is skipped.
func Profiles(t testing.TB) string {
	t.Helper()
	path := os.Getenv("ASOF_TEST_SNOWFLAKE")
	if path == "" {
		t.Skip("this needs Snowflake or its stand-in; run make test-snowflake or make test-snowflake-stand-in")
	}
	return path
}

// Options are the profile's.
func Options(t testing.TB) snowflake.Options {
	t.Helper()
	target, err := profile.Load(Profiles(t), "asof_test", "", jinja.Context{Globals: jinja.Vars{"env_var": api.EnvVar(true)}})
	if err != nil {
		t.Fatal(err)
	}
	options, err := target.SnowflakeOptions()
	if err != nil {
		t.Fatal(err)
	}
	return options
}
