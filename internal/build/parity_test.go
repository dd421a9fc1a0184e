package build_test

import (
	"flag"
	"os"
	"testing"

	"asof/internal/build"
	"asof/internal/project"
)

var update = flag.Bool("update", false, "write what dbt builds to the golden files")

// builtByDbt names the file with the database that dbt leaves after building features.txtar on two days.
func (s sandbox) builtByDbt() string {
	if s.url != "" {
		return "testdata/features_postgres.golden"
	}
	return "testdata/features.golden"
}

func TestBuildsWhatDbtBuilds(t *testing.T) {
	onEachEngine(t, func(t *testing.T, newSandbox func(testing.TB, string) sandbox) {
		s := newSandbox(t, "features.txtar")
		for _, vars := range []string{"{day: 1}", "{day: 2}"} {
			s.asof(vars, build.Options{}, project.Seed, project.Snapshot, project.Model)
		}
		want, err := os.ReadFile(s.builtByDbt())
		s.must(err)
		assertSameDump(t, s.dump(), string(want))
	})
}

func TestDbtBuildsTheGoldenFile(t *testing.T) {
	needDbt(t)
	onEachEngine(t, func(t *testing.T, newSandbox func(testing.TB, string) sandbox) {
		s := newSandbox(t, "features.txtar")
		for _, vars := range []string{"{day: 1}", "{day: 2}"} {
			s.dbt("build", "--vars", vars, "--exclude-resource-type", "test")
		}
		if *update {
			s.must(os.WriteFile(s.builtByDbt(), []byte(s.dump()), 0o666))
		}
		want, err := os.ReadFile(s.builtByDbt())
		s.must(err)
		assertSameDump(t, s.dump(), string(want))
	})
}
