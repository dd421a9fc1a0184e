package follow_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"asof/internal/engine/postgres/pgtest"
)

// site is a source database with a table t, and a place for its history.
type site struct {
	*testing.T
	server          *pgtest.Server
	database, place string
}

func newSite(t *testing.T, server *pgtest.Server, place, setUp string) *site {
	database, err := server.NewDatabase(t.Context())
	s := &site{t, server, database, place}
	s.check(err)
	s.exec(setUp)
	return s
}

func (s *site) check(err error) {
	if s.Helper(); err != nil {
		s.Fatal(err)
	}
}

func (s *site) exec(statements string) {
	s.Helper()
	s.check(s.server.Exec(s.Context(), s.database, statements))
}

func (s *site) url() string { return s.server.URL(s.database) }

// ask returns a query's rows as CSV, without the header.
func (s *site) ask(db, query string) string {
	s.Helper()
	output, err := exec.Command("asof", "sql", "--db", db, "--format", "csv", query).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		s.Fatalf("%s: %s", query, exit.Stderr)
	}
	s.check(err)
	_, rows, _ := strings.Cut(string(output), "\n")
	return strings.TrimSpace(rows)
}

func (s *site) await(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("waited in vain for %s", what)
		}
	}
}

func (s *site) awaitOnSource(condition string) {
	s.Helper()
	s.await(condition, func() bool { return s.ask(s.url(), "select "+condition) == "true" })
}

// process is a running asof follow.
type process struct {
	*exec.Cmd
	site *site
	log  string
}

func (s *site) follow(flags ...string) *process {
	folder := s.TempDir()
	p := &process{exec.Command("asof", append([]string{"follow", "--from", s.url(), "--db", s.place, "--table", "t", "--every", "100ms"}, flags...)...),
		s, filepath.Join(folder, "log")}
	log, err := os.Create(p.log)
	s.check(err)
	p.Stdout, p.Stderr, p.Env = log, log, append(os.Environ(), "TMPDIR="+folder)
	s.check(errors.Join(p.Start(), log.Close()))
	s.Cleanup(func() {
		if p.ProcessState == nil {
			p.end(syscall.SIGKILL)
		}
		if s.Failed() {
			s.Log(p.output())
		}
	})
	return p
}

func (p *process) output() string {
	text, err := os.ReadFile(p.log)
	p.site.check(err)
	return string(bytes.TrimSpace(text))
}

func (p *process) awaitOutput(text string, times int) {
	p.site.Helper()
	p.site.await(text, func() bool { return strings.Count(p.output(), text) >= times })
}

// end returns the exit status. The signal 0 just waits.
func (p *process) end(signal syscall.Signal) int {
	p.site.check(p.Process.Signal(signal))
	_ = p.Wait()
	return p.ProcessState.ExitCode()
}

func (p *process) expectEnd(signal syscall.Signal, status int) {
	if p.site.Helper(); p.end(signal) != status {
		p.site.Fatalf("follow ended with %v, want the status %d", p.ProcessState, status)
	}
}

const oneRow = "create table t (id int primary key, v text); insert into t values (1, 'a')"

func TestWhileRunning(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	s := newSite(t, server, t.TempDir()+"/asof.duckdb", oneRow)
	running := s.follow()
	running.awaitOutput("following", 1)
	second := s.follow("--once")
	expect := func(versions string) {
		t.Helper()
		s.await(versions, func() bool {
			return s.ask(s.place, "select string_agg(v, '' order by dbt_valid_from) from t") == versions
		})
	}
	s.exec("update t set v = 'b'")
	expect("ab") // so the file is not held

	s.exec("create table busy as select generate_series(1, 1000)")
	s.awaitOnSource("confirmed_flush_lsn >= '" + s.ask(s.url(), "select pg_current_wal_lsn()") + "' from pg_replication_slots")

	if second.expectEnd(0, 1); !strings.Contains(second.output(), "is in use") {
		t.Error("the second follower was not told of the first")
	}

	s.check(server.Restart(t.Context()))
	s.exec("update t set v = 'c'")
	expect("abc")

	s.exec("alter table t add w int default 1")
	expect("abcc")

	if strings.Contains(running.output(), "hole") || strings.Contains(running.output(), server.Password) {
		t.Error("it told of a hole, or of the password")
	}
	running.awaitOutput("following", 3)
	s.check(exec.Command("asof", "track", "--from", s.url(), "--table", "t", "--db", s.place).Run())
	s.exec("update t set v = 'd'")
	expect("abccd")
	running.awaitOutput("another command has changed the history", 1)
	running.expectEnd(syscall.SIGTERM, 0)
	if left, _ := filepath.Glob(filepath.Dir(running.log) + "/asof-*"); left != nil {
		t.Errorf("it left %v", left)
	}
}

func TestKilledDuringFirstCopy(t *testing.T) {
	t.Parallel()
	s := newSite(t, startServer(t), t.TempDir()+"/asof.duckdb", oneRow)
	holder, err := pgx.Connect(t.Context(), s.url())
	s.check(err)
	_, err = holder.Exec(t.Context(), "begin; update t set v = 'b'") // a new slot waits for this
	s.check(err)
	first := s.follow()
	s.awaitOnSource("count(*) = 1 from pg_replication_slots")
	first.end(syscall.SIGKILL)
	_, err = holder.Exec(t.Context(), "commit")
	s.check(errors.Join(err, holder.Close(t.Context())))
	s.awaitOnSource("count(*) = 0 from pg_replication_slots")

	s.follow("--once").expectEnd(0, 0)
	if got := s.ask(s.place, "select v from t") + s.ask(s.url(), "select count(*) from pg_publication"); got != "b1" {
		t.Errorf("the history and the number of publications are %q", got)
	}
}

func TestSlotGivenUp(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, "wal_level=logical", "max_slot_wal_keep_size=0")
	s := newSite(t, server, t.TempDir()+"/asof.duckdb", oneRow)
	s.follow("--once").expectEnd(0, 0)
	for _, statement := range []string{"update t set v = 'b'", "select pg_switch_wal()", "update t set v = 'c'", "select pg_switch_wal()", "checkpoint"} {
		s.exec(statement)
	}
	again := s.follow("--once")
	if again.expectEnd(0, 0); !strings.Contains(again.output(), "max_slot_wal_keep_size. The history has a hole") {
		t.Error("it did not tell of the hole")
	}
	if got := s.ask(s.place, "select v from t order by dbt_valid_from"); got != "a\nc" {
		t.Errorf("the versions are %q", got)
	}
}

func TestWithoutLogicalWAL(t *testing.T) {
	t.Parallel()
	refused := newSite(t, pgtest.Start(t), t.TempDir()+"/asof.duckdb", oneRow).follow()
	if refused.expectEnd(0, 1); !strings.Contains(refused.output(), "alter system set wal_level = logical") {
		t.Error("it did not say what to do")
	}
}
