package build_test

import (
	"flag"
	"os"
	"testing"

	"asof/internal/build"
	"asof/internal/project"
)

var update = flag.Bool("update", false, "write what dbt builds to "+builtByDbt)

// builtByDbt is the database that dbt leaves after building features.txtar on two days.
const builtByDbt = "testdata/features.golden"

func TestBuildsWhatDbtBuilds(t *testing.T) {
	s := newSandbox(t, "features.txtar")
	for _, vars := range []string{"{day: 1}", "{day: 2}"} {
		s.asof(vars, build.Options{}, project.Seed, project.Snapshot, project.Model)
	}
	want, err := os.ReadFile(builtByDbt)
	s.must(err)
	assertSameDump(t, s.dump(), string(want))
}

func TestDbtBuildsTheGoldenFile(t *testing.T) {
	needDbt(t)
	s := newSandbox(t, "features.txtar")
	for _, vars := range []string{"{day: 1}", "{day: 2}"} {
		s.dbt("build", "--vars", vars, "--exclude-resource-type", "test")
	}
	if *update {
		s.must(os.WriteFile(builtByDbt, []byte(s.dump()), 0o666))
	}
	want, err := os.ReadFile(builtByDbt)
	s.must(err)
	assertSameDump(t, s.dump(), string(want))
}
