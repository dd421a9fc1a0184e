package postgres

import (
	"context"
	"crypto/rand"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"asof/internal/engine"
)

//go:embed sql
var sqlFiles embed.FS

var render = engine.Templates(sqlFiles, "sql/*.sql")

type session struct {
	dialect
	db    *Database
	conn  *sql.Conn
	types map[typeID]engine.Type
}

func (s *session) setUp(ctx context.Context) error {
	if _, err := s.Exec(ctx, strings.Join(append([]string{render("spell values exactly", nil)}, s.db.options.SetUp...), ";\n")); err != nil {
		return err
	}
	s.scratchSuffix = "_" + strings.ToLower(rand.Text()[:10])
	return engine.Scan(ctx, s, "select not has_database_privilege(current_database(), 'temp'), current_setting('server_version_num')::integer",
		&s.lacksTemp, &s.version)
}

// wire lends the connection for what database/sql cannot do.
func (s *session) wire(use func(*pgconn.PgConn) error) error {
	return translate(s.conn.Raw(func(conn any) error { return use(conn.(*stdlib.Conn).Conn().PgConn()) }))
}

func (s *session) Exec(ctx context.Context, statements string) (written int64, err error) {
	err = s.wire(func(conn *pgconn.PgConn) error {
		results := conn.Exec(ctx, statements)
		for results.NextResult() {
			tag, _ := results.ResultReader().Close() // its error is also that of the whole
			written = tag.RowsAffected()
		}
		return results.Close()
	})
	return written, orCancelled(ctx, err)
}

// copyWithClient matches a COPY that would wait forever for rows, or send them to no one.
var copyWithClient = regexp.MustCompile(`(?is)^copy\b.*\b(from\s+stdin|to\s+stdout)\b`)

func (s *session) Query(ctx context.Context, query string) (*sql.Rows, error) {
	if strings.Contains(query, ";") { // the protocol takes one statement at a time here
		if earlier, last := engine.SplitOffLast(query); earlier != "" {
			if _, err := s.Exec(ctx, earlier); err != nil {
				return nil, err
			}
			query = last
		}
	}
	if copyWithClient.MatchString(query) {
		return nil, errors.New("COPY FROM STDIN and TO STDOUT need psql; to print rows, run the query itself with --format csv")
	}
	rows, err := s.conn.QueryContext(ctx, query)
	return rows, orCancelled(ctx, translate(err))
}

// QuickCount cannot be certain, since each statement sees what others have committed by then.
func (*session) QuickCount(context.Context, string) (int64, error) { return 0, nil }

// Begin takes two locks. The first is on the table's name, and holds before the table
// exists. The second keeps out other writers and VACUUM, which would move rows, but no reader.
func (s *session) Begin(ctx context.Context, table engine.Relation) (err error) {
	if len(table.Name) > engine.LongestName {
		return nameTooLong(table.Name)
	}
	// At any stricter level, this transaction would not see the run that it waited for.
	if _, err := s.Exec(ctx, "begin isolation level read committed"); err != nil || table.Name == "" {
		return err
	}
	if waiting := s.db.options.Waiting; waiting != nil {
		defer time.AfterFunc(quietWait, func() { waiting(table) }).Stop()
	}
	_, err = s.Exec(ctx, s.block(render("notice a lost client", nil))+";\n"+s.block(render("lock", map[string]string{"Schema": s.schemaOf(table), "Name": s.Literal(table.Name)})))
	if s.mayCreate = false; err == nil {
		err = engine.Scan(ctx, s, "select has_schema_privilege(oid, 'create') from pg_namespace where nspname = "+s.schemaOf(table), &s.mayCreate)
	}
	if err != nil {
		err = errors.Join(lockFailure(table, err), s.Rollback())
	}
	return err
}

func (s *session) TuneForLargeJoins(ctx context.Context) error {
	_, err := s.Exec(ctx, render("tune for large joins", nil))
	return err
}

func (*session) Together(_ context.Context, write engine.Write, execute func(engine.Statement) error) error {
	return engine.InTurn(write, execute)
}

func (s *session) Commit(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return s.wire(func(conn *pgconn.PgConn) error {
		if conn.TxStatus() == 'E' { // the server would roll back, and call that a success
			return errors.New("cannot commit, because a statement of the transaction failed")
		}
		// An interrupt during the commit would leave its outcome unknown.
		err := translate(conn.Exec(context.WithoutCancel(ctx), "commit").Close())
		if err != nil && conn.IsClosed() {
			return fmt.Errorf("the commit got no answer, so it is done either wholly or not at all; it is safe to run again: %w", err)
		}
		return err
	})
}

// Rollback has nothing to do on a connection that is gone.
func (s *session) Rollback() error {
	err := s.wire(func(conn *pgconn.PgConn) error {
		if conn.IsClosed() {
			return nil
		}
		return conn.Exec(context.Background(), "rollback").Close()
	})
	if errors.Is(err, errCut) {
		return nil
	}
	return err
}

// Now is not the time at which the transaction began, since it may have waited for another.
func (s *session) Now(ctx context.Context) (now time.Time, err error) {
	err = engine.Scan(ctx, s, "select clock_timestamp()", &now)
	return now, err
}

func (s *session) Zone(context.Context) (zone string, err error) {
	err = s.wire(func(conn *pgconn.PgConn) error {
		zone = conn.ParameterStatus("TimeZone")
		return nil
	})
	return namedZone(zone), err
}

// wholeHours matches a zone that was set as an offset. Its sign is POSIX's, as is that of the Etc zones.
var wholeHours = regexp.MustCompile(`^(?:<[^>]*>|[A-Za-z]{3,})?([+-])0?(\d\d?)(?::00)?$`)

func namedZone(zone string) string {
	if parts := wholeHours.FindStringSubmatch(zone); parts != nil {
		return "Etc/GMT" + parts[1] + parts[2]
	}
	return zone
}

func (s *session) SetZone(ctx context.Context, zone string) error {
	_, err := s.Exec(ctx, "set time zone "+s.Literal(zone))
	return err
}

func (s *session) Close() error {
	if err := s.conn.Close(); !errors.Is(err, sql.ErrConnDone) {
		return err
	}
	return nil
}
