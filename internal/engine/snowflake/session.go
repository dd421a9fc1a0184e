package snowflake

import (
	"cmp"
	"context"
	"database/sql"
	sqldriver "database/sql/driver"
	"embed"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"asof/internal/engine"
)

//go:embed sql
var sqlFiles embed.FS

var render = engine.Templates(sqlFiles, "sql/*.sql")

type session struct {
	dialect
	db   *Database
	conn *sql.Conn
	// zone is that of asof's own clock, which begins as dbt's does. It is not the parameter TIMEZONE.
	zone string
	// seen is a schema that is known to exist, and scratch has the temporary tables that do.
	seen    engine.Relation
	scratch []string
	// hasBegun is set from Begin to its end, and isOpen while the server has a transaction.
	hasBegun, isOpen bool
	// run is set if Begin was given a table.
	run *run
	// restore takes back what Use has set.
	restore []string
}

// token matches a comment, something quoted, the start of a dollar quote, a word, or one other character.
var token = regexp.MustCompile(`(?s)--[^\n]*|//[^\n]*|/\*.*?\*/|'(?:[^'\\]|\\.)*'|"[^"]*"|\$\$|\w[\w$]*|\S`)

// verbOf gives a statement's first word in lower case.
func verbOf(statement string) string {
	for {
		at := token.FindStringIndex(statement)
		if at == nil {
			return ""
		}
		if word := statement[at[0]:at[1]]; !strings.ContainsAny(word[:1], "-/(") {
			return strings.ToLower(word)
		}
		statement = statement[at[1]:]
	}
}

// OnlyReads reports that none of the statements writes.
func OnlyReads(statements string) bool {
	return !slices.ContainsFunc(engine.SplitBy(token, statements), func(statement string) bool {
		return !slices.Contains([]string{"", "select", "with", "show", "describe", "desc", "explain"}, verbOf(statement))
	})
}

func isDML(verb string) bool {
	return slices.Contains([]string{"insert", "update", "delete", "merge", "truncate"}, verb)
}

func (s *session) Exec(ctx context.Context, statements string) (written int64, err error) {
	for _, statement := range engine.SplitBy(token, statements) {
		if written, err = s.execOne(ctx, statement); err != nil {
			return 0, err
		}
	}
	return written, nil
}

func (s *session) execOne(ctx context.Context, statement string) (int64, error) {
	if verb, table := engine.Target(statement); verbOf(statement) == "" || verb == "drop" && isScratch(table) && s.hasBegun {
		return 0, nil // the drop would commit, so it waits for the end
	}
	if schema, creates := strings.CutPrefix(statement, createSchema); creates {
		if _, err := s.send(ctx, "describe schema "+schema); !isMissing(err) {
			return 0, err
		}
		defer s.useOwnSchema(ctx) // the new one would become the session's
	}
	statement, err := s.admit(ctx, statement)
	if err != nil {
		return 0, err
	}
	if change, is := s.typeChangeIn(statement); is {
		return 0, s.changeType(ctx, change)
	}
	return s.send(ctx, statement)
}

// send passes one statement on as it is.
func (s *session) send(ctx context.Context, statement string) (int64, error) {
	result, err := s.conn.ExecContext(ctx, statement)
	if err != nil {
		return 0, translate(ctx, err)
	}
	written, _ := result.RowsAffected() // only DML has a count
	return written, nil
}

func (s *session) Query(ctx context.Context, statements string) (*sql.Rows, error) {
	all := engine.SplitBy(token, statements)
	if len(all) == 0 {
		return nil, errors.New("there is no statement to run")
	}
	for _, earlier := range all[:len(all)-1] {
		if _, err := s.execOne(ctx, earlier); err != nil {
			return nil, err
		}
	}
	query, err := s.admit(ctx, all[len(all)-1])
	if err != nil {
		return nil, err
	}
	rows, err := s.conn.QueryContext(ctx, query)
	return rows, translate(ctx, err)
}

// admit prepares for a statement, so that no transaction ends by accident, and returns what to send for it.
func (s *session) admit(ctx context.Context, statement string) (_ string, err error) {
	r, verb := s.run, verbOf(statement)
	switch _, table := engine.Target(statement); {
	case OnlyReads(statement):
		if r != nil && r.followsHook {
			r.followsHook = false
			err = r.checkUnchanged(ctx)
		}
	case isScratch(table):
		if verb == "create" {
			err = s.addScratch(ctx, table)
		}
	case r != nil && r.isWriting:
	case verb == "rollback":
		s.isOpen = false
	case r != nil:
		err = r.makeWayForHook(ctx, verb)
	case s.hasBegun && isDML(verb):
		err = s.open(ctx)
	default:
		err = s.commit(ctx)
	}
	return r.redirect(statement), err
}

// Begin opens no transaction yet. Without a table, each series of DML statements is one.
func (s *session) Begin(ctx context.Context, table engine.Relation) error {
	if s.hasBegun = true; table.Name == "" {
		return nil
	}
	s.run = &run{session: s, table: s.qualified(table)}
	if err := s.run.begin(ctx); err != nil {
		return errors.Join(err, s.Rollback())
	}
	if table.Schema == "" { // which the lock may have created since the login
		s.useOwnSchema(ctx)
	}
	return nil
}

// useOwnSchema has names without a schema mean the profile's, if that exists.
func (s *session) useOwnSchema(ctx context.Context) {
	_, _ = s.send(ctx, "use schema "+s.qualified(engine.Relation{}).SQL(s))
}

func (s *session) open(ctx context.Context) (err error) {
	if !s.isOpen {
		s.isOpen = true
		_, err = s.send(ctx, "begin transaction")
	}
	return err
}

// commit is not interrupted, or its outcome would be unknown.
func (s *session) commit(ctx context.Context) (err error) {
	if s.isOpen {
		_, err = s.send(context.WithoutCancel(ctx), "commit")
		s.isOpen = err != nil
	}
	return err
}

func (s *session) Commit(ctx context.Context) error {
	err := ctx.Err()
	if err == nil && s.run != nil {
		err = s.run.finish(ctx)
	} else if err == nil {
		err = s.commit(ctx)
	}
	return errors.Join(err, s.Rollback())
}

func (s *session) Rollback() (err error) {
	ctx, r := context.Background(), s.run
	if s.isOpen {
		_, err = s.send(ctx, "rollback")
		s.isOpen = err != nil
	}
	if s.run, s.hasBegun = nil, false; r != nil {
		err = errors.Join(err, r.end(ctx))
	}
	s.dropScratch(ctx)
	return err
}

// Use gives a session of this engine a query tag and a warehouse, until it is closed. Each may be empty.
func Use(ctx context.Context, on engine.Session, queryTag, warehouse string) (err error) {
	s := on.(*session)
	if queryTag != "" {
		restore := "alter session unset query_tag"
		if former := s.db.options.QueryTag; former != "" {
			restore = "alter session set query_tag = " + s.Literal(former)
		}
		s.restore = append(s.restore, restore)
		_, err = s.send(ctx, "alter session set query_tag = "+s.Literal(queryTag))
	}
	if warehouse == "" || err != nil {
		return err
	}
	var former sql.NullString
	if err = engine.Scan(ctx, s, "select current_warehouse()", &former); err == nil {
		s.restore = append(s.restore, "use warehouse "+s.Quote(former.String))
		_, err = s.send(ctx, "use warehouse "+warehouse) // SQL, as in dbt
	}
	return err
}

// Close keeps the connection for another session only if it is known to be as new.
func (s *session) Close() error {
	err := s.Rollback()
	isSpoilt := s.isOpen
	for i := 0; i < len(s.restore) && !isSpoilt; i++ {
		_, failure := s.send(context.Background(), s.restore[i])
		isSpoilt = failure != nil
	}
	return errors.Join(err, release(s.conn, isSpoilt))
}

func release(conn *sql.Conn, isSpoilt bool) error {
	if !isSpoilt {
		return conn.Close()
	}
	_ = conn.Raw(func(any) error { return sqldriver.ErrBadConn }) // which is how a pool is told to log out
	return nil
}

func (s *session) Now(ctx context.Context) (now time.Time, err error) {
	err = engine.Scan(ctx, s, "select current_timestamp()", &now)
	return now.UTC().Truncate(time.Microsecond), err
}

func (s *session) Zone(context.Context) (string, error) { return s.zone, nil }

func (s *session) SetZone(_ context.Context, zone string) error {
	s.zone = cmp.Or(zone, "UTC")
	return nil
}
