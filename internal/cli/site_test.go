//go:build linux

package cli_test

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/diff"

	"asof/internal/engine"
	"asof/internal/engine/duckdb"
	"asof/internal/engine/postgres"
	"asof/internal/engine/postgres/pgtest"
	"asof/internal/history"
	"asof/internal/report"
)

// site is a database on which whole asof processes work. Those on PostgreSQL reach it through a relay.
type site struct {
	*testing.T
	folder string
	// address is a DuckDB file, or the name of the server's database.
	address string
	server  *pgtest.Server
	relay   *relay
}

func onEachSite(t *testing.T, test func(t *testing.T, newSite func() *site)) {
	t.Run("duckdb", func(t *testing.T) {
		test(t, func() *site {
			folder := t.TempDir()
			return &site{T: t, folder: folder, address: filepath.Join(folder, "asof.duckdb")}
		})
	})
	t.Run("postgres", func(t *testing.T) {
		server := pgtest.Start(t)
		relay := startRelay(t, server.Port)
		test(t, func() *site {
			name, err := server.NewDatabase(t.Context())
			s := &site{t, t.TempDir(), name, server, relay}
			s.check(err)
			return s
		})
	})
}

func (s *site) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) command(args ...string) *exec.Cmd {
	address := s.address
	if s.server != nil {
		address = strings.Replace(s.server.URL(address), fmt.Sprintf(":%d/", s.server.Port), fmt.Sprintf(":%d/", s.relay.port), 1)
	}
	command := exec.CommandContext(s.Context(), "asof", args...)
	command.Dir, command.Env = s.folder, []string{"PATH=" + os.Getenv("PATH"), "ASOF_DB=" + address, "TMPDIR=" + s.folder}
	return command
}

// writeProject makes the folder a project with one snapshot, and a macro mark that prints "begun".
func (s *site) writeProject(snapshot string) {
	target := fmt.Sprintf("{type: duckdb, path: %q}", s.address)
	if s.server != nil {
		target = fmt.Sprintf("{type: postgres, host: 127.0.0.1, port: %d, user: postgres, password: %s, dbname: %s, schema: public}",
			s.server.Port, s.server.Password, s.address)
	}
	for name, text := range map[string]string{
		"dbt_project.yml":       "{name: shop, profile: shop}",
		"profiles.yml":          "shop: {target: dev, outputs: {dev: " + target + "}}",
		"macros/mark.sql":       "{% macro mark() %}{% if execute %}{{ log('begun', info=true) }}{% endif %}{% endmacro %}",
		"snapshots/history.sql": snapshot,
	} {
		path := filepath.Join(s.folder, name)
		s.check(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
	}
}

// effort is what a sound run did.
type effort struct {
	time     time.Duration
	messages int
	// size is that of the DuckDB file afterwards.
	size int64
}

func (s *site) must(args ...string) (e effort) {
	s.Helper()
	if s.relay != nil {
		var messages int
		stop := s.relay.watch(func(message int) bool { messages = message; return true })
		defer func() { stop(); e.messages = messages }()
	}
	began := time.Now()
	if result := run(s.command(args...), nil); result.status != 0 {
		s.Fatalf("%v ended with %+v", args, result)
	}
	e.time = time.Since(began)
	if info, err := os.Stat(s.address); err == nil {
		e.size = info.Size()
	}
	return e
}

// outcome has the status -1 for a process that a signal ended.
type outcome struct {
	status int
	said   string
}

func (o outcome) saysWhy() bool {
	return strings.HasPrefix(o.gist(), "asof: ") && !strings.Contains(o.said, "goroutine ")
}

// gist is the error, without what differs from one run to the next.
func (o outcome) gist() string {
	line := regexp.MustCompile(`(?m)^asof: .*`).FindString(o.said)
	return report.Clipped(regexp.MustCompile(`"?\S*/\S+|\d+`).ReplaceAllString(line, "_"), 200)
}

// transcript can be read while a process writes to it.
type transcript struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (t *transcript) Write(text []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.text.Write(text)
}

func (t *transcript) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.text.String()
}

// run calls meanwhile, if there is one, once the process has started.
func run(command *exec.Cmd, meanwhile func(said func() string)) outcome {
	var said transcript
	command.Stdout, command.Stderr = &said, &said
	if err := command.Start(); err != nil {
		return outcome{127, err.Error()}
	}
	if meanwhile != nil {
		meanwhile(said.String)
	}
	_ = command.Wait() // the status tells
	return outcome{command.ProcessState.ExitCode(), said.String()}
}

// look opens the database without mending anything. On a server, it waits until that is up and has ended asof's sessions.
func (s *site) look(use func(engine.Session)) {
	s.Helper()
	var db engine.Database
	var err error
	if s.server != nil {
		const isAlone = "select 1 / (1 - count(*)) from (select from pg_stat_activity where application_name = 'asof' limit 1) as others"
		for deadline := time.Now().Add(time.Minute); s.server.Exec(s.Context(), s.address, isAlone) != nil; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				s.Fatal("the server is down, or still works for a process that has ended")
			}
		}
		db, err = postgres.Open(s.Context(), s.server.URL(s.address), postgres.Options{})
	} else if _, err = os.Stat(s.address); err != nil {
		db, err = duckdb.Open(s.Context(), duckdb.InMemory, duckdb.Options{})
	} else {
		db, err = duckdb.Open(s.Context(), s.address, duckdb.Options{ReadOnly: true})
	}
	s.check(err)
	session, err := db.Session(s.Context())
	s.check(err)
	defer func() { s.check(errors.Join(session.Close(), db.Close())) }()
	use(session)
}

func (s *site) read(query string) (lines []string) {
	s.look(func(session engine.Session) { lines = s.lines(session, query) })
	return lines
}

type lineSink struct{ lines []string }

func (k *lineSink) Columns([]engine.Column) error { return nil }

func (k *lineSink) Row(cells []sql.NullString) error {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = report.Spelt(cell)
	}
	k.lines = append(k.lines, strings.Join(texts, " | "))
	return nil
}

func (s *site) lines(session engine.Session, query string) []string {
	var sink lineSink
	s.check(session.Stream(s.Context(), query, &sink))
	slices.Sort(sink.lines)
	return sink.lines
}

// state spells every table, scratch ones too. It leaves out the clock, and the numbers that a refused run shifts.
func (s *site) state() string {
	var lines []string
	s.look(func(session engine.Session) {
		const own = " where table_schema not in ('pg_catalog', 'information_schema')"
		lines = s.lines(session, "select table_name, column_name, data_type from information_schema.columns"+own)
		for _, table := range s.lines(session, "select table_name from information_schema.tables"+own) {
			query := "select * from " + table
			if strings.HasSuffix(table, string(history.Ledger)) {
				query = "select case when kind = 'extract' then run_at end, kind, outcome, new_keys, changed_keys, deleted_keys, versions, settings from " + table + " where outcome <> 'refused'"
			} else if history.IsCompanion(table) {
				query = "select count(*) from " + table
			}
			lines = slices.Concat(lines, []string{"== " + table}, s.lines(session, query))
		}
	})
	return strings.Join(lines, "\n")
}

func difference(want, got string) string {
	return report.Clipped(string(diff.Diff("want", []byte(want+"\n"), "got", []byte(got+"\n"))), 3000)
}

func logCounts(t *testing.T, counts map[string]int) {
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%4d %s", counts[name], name)
	}
}
