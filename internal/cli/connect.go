package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/pflag"

	"asof/internal/engine"
	"asof/internal/engine/duckdb"
	"asof/internal/engine/postgres"
	"asof/internal/engine/trino"
)

const defaultDatabase = "asof.duckdb"

type databaseFlags struct {
	path, memoryLimit string
}

func (f *databaseFlags) register(flags *pflag.FlagSet) {
	defer section(flags, databaseSection)()
	flags.StringVar(&f.path, "db", "", "DuckDB `FILE`, or postgres:// or trino:// URL, of the histories (ASOF_DB; default "+defaultDatabase+")")
	flags.StringVar(&f.memoryLimit, "memory-limit", "", "spill to disk past this `SIZE`, such as 2GB (ASOF_MEMORY_LIMIT; default 80% of RAM)")
}

func (f *databaseFlags) file() string { return cmp.Or(f.path, os.Getenv("ASOF_DB"), defaultDatabase) }

func (f *databaseFlags) limit() string { return cmp.Or(f.memoryLimit, os.Getenv("ASOF_MEMORY_LIMIT")) }

// access is how a command uses the database.
type access int

const (
	readExisting access = iota
	// readAny takes a file that does not exist as an empty database, and does not create it.
	readAny
	readWrite
	writeExisting
)

func (how access) onlyReads() bool { return how == readExisting || how == readAny }

// withSession opens the database for as long as work takes.
func (a *app) withSession(ctx context.Context, how access, work func(engine.Session) error) (err error) {
	db, err := a.openDatabase(ctx, how)
	if err != nil {
		return wrongCall{err}
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	session, err := db.Session(ctx)
	if err != nil {
		return wrongCall{err}
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	return work(session)
}

func (a *app) openDatabase(ctx context.Context, how access) (engine.Database, error) {
	if a.usesProject() {
		p, err := a.openProject()
		if err != nil {
			return nil, err
		}
		return p.Target.Connect(ctx, a.access(how.onlyReads()))
	}
	if flag := a.projectFlags.choosesDatabase; flag != "" {
		return nil, fmt.Errorf("--%s chooses a database from a dbt project's profile, and no project is in use here; name one with --project-dir, or use --db alone", flag)
	}
	return a.openFile(ctx, how)
}

// engineName tells which engine a session would be on, without opening it.
func (a *app) engineName() (string, error) {
	switch {
	case a.usesProject():
		p, err := a.openProject()
		if err != nil {
			return "", err
		}
		return p.Target.Type, nil
	case serverAt(a.database.file()) != nil:
		return serverAt(a.database.file()).name, nil
	default:
		return duckdb.Dialect().Name(), nil
	}
}

// server is an engine that --db names by a URL.
type server struct {
	name  string
	isURL func(address string) bool
	open  func(ctx context.Context, address string, waiting func(engine.Relation)) (engine.Database, error)
}

// serverAt returns nil for a file.
func serverAt(address string) *server {
	for _, s := range []server{
		{postgres.Dialect().Name(), postgres.IsURL, func(ctx context.Context, address string, waiting func(engine.Relation)) (engine.Database, error) {
			return postgres.Open(ctx, address, postgres.Options{Waiting: waiting})
		}},
		{trino.Name, trino.IsURL, func(ctx context.Context, address string, waiting func(engine.Relation)) (engine.Database, error) {
			options, err := trino.ParseURL(address)
			if options.Waiting = waiting; err != nil {
				return nil, err
			}
			return trino.Open(ctx, options)
		}},
	} {
		if s.isURL(address) {
			return &s
		}
	}
	return nil
}

func (a *app) openFile(ctx context.Context, how access) (engine.Database, error) {
	path := a.database.file()
	if s := serverAt(path); s != nil {
		return s.open(ctx, path, a.sayWaitingFor)
	}
	if scheme, _, isURL := strings.Cut(path, "://"); isURL {
		return nil, errors.New("--db takes the path of a DuckDB file, or a postgres:// or trino:// URL; asof has no engine for " + scheme + ":// addresses")
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if isMeantForServer(path) {
			return nil, errors.New("--db takes a server as a URL, such as postgres://user@host:5432/database")
		}
		switch how {
		case readExisting, writeExisting:
			return nil, errors.New("there is no database at " + path + "; begin one with 'asof track', or name one with --db")
		case readAny:
			path = duckdb.InMemory
		}
	}
	options := duckdb.Options{
		ReadOnly: how.onlyReads(),
		Waiting:  func() { a.say("waiting for another process to let go of %s", path) },
	}
	if limit := a.database.limit(); limit != "" {
		options.Settings = map[string]string{"memory_limit": limit}
	}
	return duckdb.Open(ctx, path, options)
}

// isMeantForServer keeps libpq's keywords or a mistyped URL, and a password in them, from becoming a file's name.
func isMeantForServer(path string) bool {
	return regexp.MustCompile(`(?i)^(postgres(ql)?|trino):|(^|[\s;])(host|hostaddr|dbname|user|password|service)\s*=`).MatchString(path)
}

func (a *app) sayWaitingFor(table engine.Relation) {
	a.say("waiting for another session to let go of %s", table)
}
