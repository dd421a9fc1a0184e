package build_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"golang.org/x/tools/txtar"

	"asof/internal/build"
	"asof/internal/engine"
	"asof/internal/engine/duckdb"
	"asof/internal/history"
	"asof/internal/project"
)

// sandbox is a copy of a project in a folder of its own, which either tool can run.
type sandbox struct {
	testing.TB
	dir string
	// url is set on PostgreSQL.
	url string
}

func newSandbox(tb testing.TB, archive string) sandbox {
	tb.Helper()
	s := sandbox{TB: tb, dir: tb.TempDir()}
	s.write("profiles.yml", fmt.Sprintf(
		"test: {target: dev, outputs: {dev: {type: duckdb, path: %q, external_root: %q, threads: 4, settings: {TimeZone: UTC}}}}", s.database(), s.dir))
	if archive != "" {
		s.unpack(archive)
	}
	return s
}

func hasArchive(name string) bool {
	_, err := os.Stat(filepath.Join("testdata", name))
	return err == nil
}

// unpack writes an archive's files, and removes those that are empty in it.
func (s sandbox) unpack(archive string) {
	s.Helper()
	files, err := txtar.ParseFile(filepath.Join("testdata", archive))
	s.must(err)
	for _, file := range files.Files {
		if s.write(file.Name, string(file.Data)); len(file.Data) == 0 {
			s.must(os.Remove(filepath.Join(s.dir, file.Name)))
		}
	}
}

func (s sandbox) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s sandbox) database() string { return filepath.Join(s.dir, "shop.duckdb") }

func (s sandbox) write(name, text string) {
	s.Helper()
	path := filepath.Join(s.dir, name)
	s.must(os.MkdirAll(filepath.Dir(path), 0o777))
	s.must(os.WriteFile(path, []byte(text), 0o666))
}

func (s sandbox) load(command, vars string) *project.Project {
	s.Helper()
	p, err := project.Open(project.Options{Dir: s.dir, ProfilesDir: s.dir, Vars: vars, Command: command, Log: func(line string) { s.Log(line) }})
	s.must(err)
	s.must(p.Load())
	return p
}

// asof runs all nodes of some kinds, and fails the test if one fails.
func (s sandbox) asof(vars string, options build.Options, kinds ...project.Kind) {
	s.Helper()
	p := s.load("build", vars)
	options.Nodes = slices.DeleteFunc(slices.Clone(p.Nodes), func(n *project.Node) bool { return !slices.Contains(kinds, n.Kind) || n.IsEphemeral() })
	results, err := build.Run(s.Context(), p, options)
	s.must(err)
	for _, result := range results {
		if result.Status != build.Success {
			s.Fatalf("%s: %s", result.Node.ID, result.Message)
		}
	}
}

func needDbt(tb testing.TB) {
	tb.Helper()
	if os.Getenv("DBT") == "" {
		tb.Skip("set DBT to the executable of dbt-core with dbt-duckdb and dbt-postgres")
	}
}

func (s sandbox) dbt(arguments ...string) {
	s.Helper()
	s.dbtEndsWith(0, arguments...)
}

func (s sandbox) dbtEndsWith(status int, arguments ...string) {
	s.Helper()
	command := exec.CommandContext(s.Context(), os.Getenv("DBT"), append(arguments, "--threads", "1")...) // on more, it trips over its own renames
	command.Dir, command.Env = s.dir, append(os.Environ(), "DO_NOT_TRACK=1")
	if output, err := command.CombinedOutput(); command.ProcessState.ExitCode() != status {
		s.Fatalf("dbt: %v\n%s", err, output)
	}
}

// dump prints every relation but the ledgers: its kind, columns, comments, constraints, indexes and sorted rows.
func (s sandbox) dump() string {
	s.Helper()
	if s.url != "" {
		return s.dumpPostgres()
	}
	ctx := context.Background()
	db, err := duckdb.Open(ctx, s.database(), duckdb.Options{ReadOnly: true})
	s.must(err)
	session, err := db.Session(ctx)
	s.must(err)
	defer func() { s.must(errors.Join(session.Close(), db.Close())) }()
	lines := func(query string) []string {
		lines, err := engine.Strings(ctx, session, "select concat_ws(' | ', unpack(coalesce(cast(columns(*) as varchar), 'NULL'))) from ("+query+")")
		s.must(err)
		return lines
	}
	var dump []string
	for _, relation := range lines("select table_schema || '.' || table_name, table_type from information_schema.tables order by 1") {
		name, _, _ := strings.Cut(relation, " | ")
		if history.IsCompanion(name) || strings.HasSuffix(name, "__dbt_backup") { // dbt leaves one after a full refresh
			continue
		}
		its := " where schema_name || '.' || table_name = " + session.Literal(name)
		dump = slices.Concat(dump, []string{"== " + relation},
			lines("select column_name || ' ' || data_type || coalesce(' -- ' || comment, '') from duckdb_columns()"+its+" order by column_index"),
			lines("select 'comment', comment from duckdb_tables()"+its+" and comment is not null"),
			lines("select 'constraint', constraint_type, constraint_column_names from duckdb_constraints()"+its+" order by all"),
			lines("select 'index', is_unique, expressions from duckdb_indexes()"+its+" order by all"),
			[]string{"--"}, lines("select * from "+name+" order by all"))
	}
	return strings.Join(dump, "\n") + "\n"
}

func assertSameDump(tb testing.TB, got, want string) {
	tb.Helper()
	if difference := diff.Diff("want", []byte(want), "got", []byte(got)); difference != nil {
		tb.Errorf("%s", difference)
	}
}
