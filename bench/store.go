//go:build unix

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"syscall"
)

// The engines, as a dbt profile names them.
const (
	onDuckDB   = "duckdb"
	onPostgres = "postgres"
)

// store is a database to work on, and a saved state to which it can go back.
type store interface {
	// target is the database as an output of profiles.yml.
	target() map[string]any
	exec(statements string) (measure, error)
	// texts reads a result of one text column.
	texts(query string) ([]string, error)
	// indexes returns the statements that made the indexes of the table history.
	indexes() ([]string, error)
	// settle leaves the engine no work that a timed run would have to finish.
	settle() error
	save() error
	reset() error
	// howToReset tells a reader what reset does.
	howToReset() string
	discard() error
}

func (b *bench) newStore(engine, name string) (store, error) {
	if engine == onPostgres {
		return b.newPostgresStore()
	}
	folder, err := b.folder(name + " data")
	return &duckStore{b, filepath.Join(folder, "work.duckdb"), filepath.Join(folder, "saved.duckdb")}, err
}

type duckStore struct {
	b           *bench
	work, saved string
}

func (s *duckStore) target() map[string]any { return map[string]any{"type": onDuckDB, "path": s.work} }

func (s *duckStore) exec(statements string) (measure, error) {
	return execute(filepath.Dir(s.work), s.b.binary, "sql", "--db", s.work, "--format", "json", statements)
}

func (s *duckStore) texts(query string) ([]string, error) {
	m, err := s.exec("select * from (" + query + ") as result(text)")
	if err != nil {
		return nil, err
	}
	var rows []struct{ Text string }
	err = json.Unmarshal([]byte(m.output), &rows)
	var texts []string
	for _, row := range rows {
		texts = append(texts, row.Text)
	}
	return texts, err
}

func (s *duckStore) indexes() ([]string, error) {
	return s.texts("select sql from duckdb_indexes() where table_name = 'history'")
}

func (s *duckStore) settle() error {
	syscall.Sync()
	return nil
}

func (s *duckStore) save() error { return os.Rename(s.work, s.saved) }

func (s *duckStore) reset() error {
	if _, err := execute("", "cp", s.saved, s.work); err != nil {
		return err
	}
	return s.settle()
}

func (s *duckStore) howToReset() string { return "cp " + s.saved + " " + s.work }

func (s *duckStore) discard() error { return s.b.discard(filepath.Dir(s.work)) }
