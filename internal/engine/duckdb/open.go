// Package duckdb is the embedded engine.
package duckdb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	driver "github.com/duckdb/duckdb-go/v2"

	"asof/internal/engine"
)

// InMemory is the path of a database that is gone when it is closed.
const InMemory = ":memory:"

const (
	lockPatience = 10 * time.Second
	lockRetry    = 100 * time.Millisecond
)

// Options say how to open a database.
type Options struct {
	// ReadOnly lets other processes read the file meanwhile.
	ReadOnly bool
	// Settings are DuckDB's own, such as memory_limit.
	Settings map[string]string
	// Waiting is called once if another process holds the file.
	Waiting func()
}

// Database is an open DuckDB file.
type Database struct {
	pool *sql.DB
	// catalog is the name under which the file is attached; empty in memory.
	catalog      string
	registerSink sync.Once
	sinkErr      error
}

// Open opens the file at path, or creates it. If another process holds it, Open
// waits for a short while.
func Open(ctx context.Context, path string, options Options) (*Database, error) {
	spillBeside := path
	if path == InMemory {
		spillBeside = filepath.Join(os.TempDir(), "asof")
	}
	settings := url.Values{
		"temp_directory": {fmt.Sprintf("%s.%d.tmp", spillBeside, os.Getpid())},
		// A run reads each file once, so a cache would only hold memory.
		"enable_external_file_cache": {"false"},
	}
	for _, name := range slices.Sorted(maps.Keys(options.Settings)) {
		settings.Set(name, options.Settings[name])
	}
	connector, err := driver.NewConnector("?"+settings.Encode(), nil)
	if err != nil {
		return nil, translate(err)
	}
	db := &Database{pool: sql.OpenDB(connector)}
	db.pool.SetMaxIdleConns(0) // a session never inherits another's settings or scratch tables
	if path == InMemory {
		return db, nil
	}
	if err := db.attach(ctx, path, options); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open %s: %w", path, err), db.Close())
	}
	return db, nil
}

// Catalog returns the name that DuckDB, and so dbt, gives the database at path.
func Catalog(path string) string {
	if path == InMemory {
		return "memory"
	}
	name, _, _ := strings.Cut(strings.TrimLeft(filepath.Base(path), "."), ".")
	if slices.Contains([]string{"", "main", "memory", "system", "temp"}, strings.ToLower(name)) {
		return name + "_db"
	}
	return name
}

// attach is used in place of a connection string, which cannot spell every path.
func (db *Database) attach(ctx context.Context, path string, options Options) error {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if !options.ReadOnly {
		if err := db.createWhole(ctx, absolute); err != nil {
			return err
		}
	}
	d := dialect{}
	db.catalog = Catalog(path)
	statement := fmt.Sprintf("attach %s as %s (type duckdb, read_only %t)", d.Literal(absolute), d.Quote(db.catalog), options.ReadOnly)
	deadline := time.Now().Add(lockPatience)
	for tries := 0; ; tries++ {
		_, err := db.pool.ExecContext(ctx, statement)
		if err == nil || !isLocked(err) {
			return translate(err)
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("another process has held it for %s; close that one and try again (%w)", lockPatience, translate(err))
		}
		if tries == 0 && options.Waiting != nil {
			options.Waiting()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(lockRetry):
		}
	}
}

// createWhole gives a new file its name only once it has its header. DuckDB
// could never open one that a kill or a full disk had cut short before that.
func (db *Database) createWhole(ctx context.Context, path string) error {
	for _, taken := range []string{path, path + ".wal"} { // DuckDB itself must clear away the log of a former file
		if _, err := os.Lstat(taken); !errors.Is(err, fs.ErrNotExist) {
			return nil
		}
	}
	draft := fmt.Sprintf("%s.%d.new", path, os.Getpid())
	defer func() { _ = os.Remove(draft) }()
	if _, err := db.pool.ExecContext(ctx, "attach "+dialect{}.Literal(draft)+" as asof_draft (type duckdb); detach asof_draft"); err != nil {
		return errors.New(strings.ReplaceAll(translate(err).Error(), draft, path))
	}
	_ = os.Link(draft, path) // another process may have come first, and where there are no links, DuckDB creates the file
	return nil
}

func isLocked(err error) bool {
	return strings.Contains(err.Error(), "Could not set lock") || strings.Contains(err.Error(), "already open in")
}

// Session opens a connection.
func (db *Database) Session(ctx context.Context) (engine.Session, error) {
	conn, err := db.pool.Conn(ctx)
	if err != nil {
		return nil, translate(err)
	}
	s := &session{db: db, conn: conn}
	if db.catalog != "" {
		if _, err := s.Exec(ctx, "use "+s.Quote(db.catalog)+".main"); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

// Close releases the file. Close the sessions first.
func (db *Database) Close() error {
	return translate(db.pool.Close())
}
