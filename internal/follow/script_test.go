package follow_test

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"asof/internal/cli"
	"asof/internal/engine/postgres/pgtest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"asof": func() { os.Exit(cli.Main()) }})
}

func startServer(t *testing.T) *pgtest.Server {
	return pgtest.Start(t, "wal_level=logical", "max_replication_slots=40", "max_wal_senders=40", "track_commit_timestamp=on",
		"wal_writer_delay=100ms") // so that a commit which does not wait for the disk is flushed well within follow's patience
}

// onEachEngine gives the test a function that makes a place for histories.
func onEachEngine(t *testing.T, server *pgtest.Server, test func(t *testing.T, newPlace func(folder string) (string, error))) {
	t.Run("duckdb", func(t *testing.T) {
		test(t, func(folder string) (string, error) { return folder + "/asof.duckdb", nil })
	})
	t.Run("postgres", func(t *testing.T) {
		test(t, func(string) (string, error) {
			name, err := server.NewDatabase(t.Context())
			return server.URL(name), err
		})
	})
}

// TestRows runs the scripts whose outcome depends on the history's engine.
func TestRows(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	onEachEngine(t, server, func(t *testing.T, newPlace func(string) (string, error)) {
		runScripts(t, server, "testdata/rows", newPlace)
	})
}

func TestSource(t *testing.T) {
	t.Parallel()
	runScripts(t, startServer(t), "testdata/source", func(folder string) (string, error) { return folder + "/asof.duckdb", nil })
}

// The server frees a follower's slots a moment after that has gone.
const awaitIdleSlots = `set statement_timeout = '1min'; do $$ begin
  while exists (select from pg_replication_slots where active and database = current_database()) loop perform pg_sleep(0.01); end loop;
end $$`

// runScripts gives each a source database at $DB, and these commands:
//
//	source SQL       runs statements there
//	follow FLAGS...  is asof follow --from $DB --once
//	rows SQL TEXT    expects that of a query on the history, with a space for each line end
func runScripts(t *testing.T, server *pgtest.Server, folder string, newPlace func(string) (string, error)) {
	testscript.Run(t, testscript.Params{
		Dir: folder, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			place, err := newPlace(env.WorkDir)
			if err != nil {
				return err
			}
			name, err := server.NewDatabase(t.Context())
			env.Vars = append(env.Vars, "ASOF_DB="+place, "DB="+server.URL(name), "DB_NAME="+name,
				"DB_PORT="+strconv.Itoa(server.Port), "DB_PASSWORD="+server.Password)
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"source": func(ts *testscript.TestScript, _ bool, statements []string) {
				for _, statement := range statements {
					ts.Check(server.Exec(t.Context(), ts.Getenv("DB_NAME"), statement))
				}
			},
			"follow": func(ts *testscript.TestScript, fails bool, flags []string) {
				if err := ts.Exec("asof", append([]string{"follow", "--from", ts.Getenv("DB"), "--once"}, flags...)...); (err != nil) != fails {
					ts.Fatalf("follow ended with %v", err)
				}
				ts.Check(server.Exec(t.Context(), ts.Getenv("DB_NAME"), awaitIdleSlots))
			},
			"rows": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(ts.Exec("asof", append([]string{"sql", "--format", "csv"}, args[:len(args)-1]...)...))
				_, rows, _ := strings.Cut(strings.TrimSpace(ts.ReadFile("stdout")), "\n")
				if got, want := strings.ReplaceAll(rows, "\n", " "), args[len(args)-1]; got != want {
					ts.Fatalf("got %q, want %q", got, want)
				}
			},
		},
	})
}
