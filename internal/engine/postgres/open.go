// Package postgres is the engine for PostgreSQL servers.
package postgres

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/jackc/pgx/v5/stdlib"

	"asof/internal/engine"
)

const (
	defaultConnectTimeout = 10 * time.Second
	// cancelPatience is how long the server gets to stop a statement before the connection is cut.
	cancelPatience = time.Second
	// quietWait is a little longer than autovacuum takes to give way.
	quietWait = 1500 * time.Millisecond
)

// Options say how to use a server.
type Options struct {
	// SetUp holds statements that begin each session, such as SET ROLE.
	SetUp []string
	// Waiting is called once a run has waited a moment for a table that another session holds.
	Waiting func(table engine.Relation)
	// Snapshot names a snapshot that another session exported, as of which Export reads.
	Snapshot string
}

// Database is one database of a server.
type Database struct {
	pool    *sql.DB
	config  *pgx.ConnConfig
	options Options
	address string
	// spare has the session that Open made, until it is asked for.
	spare chan *session
}

// IsURL reports whether an address is meant for this engine.
func IsURL(address string) bool {
	return strings.HasPrefix(address, "postgres://") || strings.HasPrefix(address, "postgresql://")
}

// Open connects to a URL or to libpq's keyword=value pairs. What they leave out
// comes from the PG* variables and the password file. No error holds a password.
func Open(ctx context.Context, address string, options Options) (*Database, error) {
	config, err := parse(address)
	if err != nil {
		return nil, err
	}
	db := &Database{pool: stdlib.OpenDB(*config), config: config, options: options, spare: make(chan *session, 1)}
	db.address = net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port))) + "/" + cmp.Or(config.Database, config.User)
	db.pool.SetMaxIdleConns(0) // a session never inherits another's settings or scratch tables
	first, err := db.connect(ctx)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	db.spare <- first
	return db, nil
}

func parse(address string) (*pgx.ConnConfig, error) {
	// A bare @, / or ? in a password would put a part of it into the host or the database, which messages show.
	if _, rest, isURL := strings.Cut(address, "://"); isURL && IsURL(address) {
		if at := strings.LastIndex(rest, "@"); at >= 0 && strings.ContainsAny(rest[:at], "@/?") {
			return nil, errors.New("the PostgreSQL URL is ambiguous; in a name or a password, write @ as %40, / as %2F and ? as %3F, or use PGPASSWORD")
		}
	}
	config, err := pgx.ParseConfig(address)
	if failure, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		failure.ConnString = ""
		reason, _, _ := strings.Cut(strings.TrimPrefix(failure.Error(), "cannot parse ``: "), " (")
		if cause := failure.Unwrap(); cause != nil && !strings.HasPrefix(reason, "failed to parse") {
			reason += ": " + cause.Error()
		}
		return nil, errors.New("the PostgreSQL address is not valid: " + reason)
	}
	if err != nil {
		return nil, err
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, defaultConnectTimeout)
	config.DefaultQueryExecMode = pgx.QueryExecModeExec // statements are run once, and poolers keep no prepared ones
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: cancelPatience}
	}
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "asof")
	config.RuntimeParams["client_encoding"] = "UTF8"
	return config, nil
}

// Address names the host, port and database, and neither the user nor the password.
func (db *Database) Address() string { return db.address }

// Session opens a connection.
func (db *Database) Session(ctx context.Context) (engine.Session, error) {
	select {
	case s := <-db.spare:
		return s, nil
	default:
		s, err := db.connect(ctx)
		if err != nil {
			return nil, err
		}
		return s, nil
	}
}

func (db *Database) connect(ctx context.Context) (*session, error) {
	conn, err := db.pool.Conn(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to PostgreSQL at %s: %w", db.address, whyNotConnected(err))
	}
	s := &session{db: db, conn: conn, types: map[typeID]engine.Type{}}
	if err := s.setUp(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot set up a session at %s: %w", db.address, err), s.Close())
	}
	return s, nil
}

// whyNotConnected picks the telling one of the attempts, which are made with and without TLS at each address.
func whyNotConnected(err error) error {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return errors.New(refusal.Message)
	}
	if failure, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		first, _, _ := strings.Cut(failure.Unwrap().Error(), "\n")
		return errors.New(first)
	}
	return err
}

// Close ends the connections. Close the sessions first.
func (db *Database) Close() (err error) {
	select {
	case s := <-db.spare:
		err = s.Close()
	default:
	}
	return errors.Join(err, db.pool.Close())
}
