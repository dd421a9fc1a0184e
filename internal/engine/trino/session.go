package trino

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	driver "github.com/trinodb/trino-go-client/trino"

	"asof/internal/engine"
)

//go:embed sql
var sqlFiles embed.FS

var render = engine.Templates(sqlFiles, "sql/*.sql")

type session struct {
	dialect
	db   *Database
	conn *sql.Conn
	zone string
	// token tells this session's scratch tables from others', and scratch has those that exist.
	token   string
	scratch []string
	// run is set between Begin on a table and its end.
	run *run
}

func (s *session) Exec(ctx context.Context, statements string) (written int64, err error) {
	for _, statement := range engine.Split(statements) {
		if s.run.keepsForNow(statement) {
			continue
		}
		if err := s.run.catchUp(ctx); err != nil {
			return 0, err
		}
		statement = s.run.redirect(statement)
		if written, err = s.exec(ctx, statement); err != nil {
			if table, column, to, isOne := engine.TypeChangeIn(statement); isOne && cannotRetypeInPlace(err) {
				err = s.rewrite(ctx, table, column, to)
			}
		}
		if err == nil {
			err = s.run.noticeHook(ctx, statement)
		}
		if err != nil {
			return 0, err
		}
	}
	return written, nil
}

// exec sends one statement as it is.
func (s *session) exec(ctx context.Context, statement string) (int64, error) {
	s.trackScratch(statement)
	result, err := s.conn.ExecContext(context.WithValue(ctx, zoneKey{}, s.zone), statement)
	if err != nil {
		return 0, translate(ctx, err)
	}
	s.untrackScratch(statement)
	return result.RowsAffected()
}

func (s *session) Query(ctx context.Context, query string) (*sql.Rows, error) {
	if err := s.run.catchUp(ctx); err != nil {
		return nil, err
	}
	if strings.Contains(query, ";") {
		var earlier string
		earlier, query = engine.SplitOffLast(query)
		if _, err := s.Exec(ctx, earlier); err != nil {
			return nil, err
		}
	}
	rows, err := s.conn.QueryContext(context.WithValue(ctx, zoneKey{}, s.zone), s.run.redirect(query))
	return rows, translate(ctx, err)
}

// Describe gives the names in lower case, as a table would have them.
func (s *session) Describe(ctx context.Context, query string) (_ []engine.Column, err error) {
	rows, err := s.Query(ctx, "select * from ("+query+"\n) limit 0")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	columns, err := columnsOf(rows)
	for i := range columns {
		columns[i].Name = strings.ToLower(columns[i].Name)
	}
	rows.Next() // lets the query end by itself
	return columns, errors.Join(err, translate(ctx, rows.Err()))
}

// serverTime is when the query arrived, however long it then waits.
const serverTime = "at_timezone(current_timestamp(6), 'UTC')"

func (s *session) Now(ctx context.Context) (now time.Time, err error) {
	asked := time.Now()
	if err = engine.Scan(ctx, s, "select "+serverTime, &now); err == nil {
		s.db.ahead.Store(int64(now.Sub(asked)))
	}
	return now, err
}

func (s *session) Zone(context.Context) (string, error) { return s.zone, nil }

func (s *session) SetZone(_ context.Context, zone string) error {
	s.zone = zone
	return nil
}

func (s *session) Close() error {
	err := s.Rollback()
	s.dropScratch(context.Background(), "")
	return errors.Join(err, s.conn.Close())
}

// translate gives the server's own words, and tells a statement that asof stopped from one that failed.
func translate(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if failure, ok := errors.AsType[*driver.ErrTrino](err); ok {
		message, detail, _ := strings.Cut(failure.Message, "\n")
		if gist, expected, found := strings.Cut(message, ". Expecting: "); found {
			message, detail = gist, "Expecting: "+expected
		}
		return &engine.Error{Message: message, Detail: detail, Code: failure.ErrorName}
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	if failure, ok := errors.AsType[*driver.ErrQueryFailed](err); ok && failure.StatusCode == http.StatusUnauthorized {
		return fmt.Errorf("the login was refused (%w); check the user, and the password or JWT", failure.Reason)
	}
	return err
}

func hasCode(err error, code string) bool {
	failure, ok := errors.AsType[*engine.Error](err)
	return ok && failure.Code == code
}
