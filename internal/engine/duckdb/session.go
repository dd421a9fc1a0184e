package duckdb

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"strings"
	"time"

	driver "github.com/duckdb/duckdb-go/v2"

	"asof/internal/engine"
)

type session struct {
	dialect
	db   *Database
	conn *sql.Conn
}

func (s *session) Exec(ctx context.Context, statements string) (int64, error) {
	result, err := s.conn.ExecContext(ctx, statements)
	if err != nil {
		return 0, translate(err)
	}
	return result.RowsAffected()
}

func (s *session) Query(ctx context.Context, query string) (*sql.Rows, error) {
	rows, err := s.conn.QueryContext(ctx, query)
	return rows, translate(err)
}

func (s *session) Describe(ctx context.Context, query string) ([]engine.Column, error) {
	var columns []engine.Column
	err := engine.Each(ctx, s, "describe select * from (\n"+query+"\n)", func(row *sql.Rows) error {
		var name, typeName string
		var unused any
		err := row.Scan(&name, &typeName, &unused, &unused, &unused, &unused)
		columns = append(columns, engine.Column{Name: name, Type: ParseType(typeName)})
		return err
	})
	return columns, err
}

// QuickCount counts what the optimizer can answer from a table's statistics.
func (s *session) QuickCount(ctx context.Context, query string) (rows int64, err error) {
	count := "select count(*) from (\n" + query + "\n)"
	var kind, text string
	var plan []struct{ Name string }
	if err := engine.Scan(ctx, s, "explain (format json) "+count, &kind, &text); err != nil {
		return 0, err
	}
	if err := json.Unmarshal([]byte(text), &plan); err != nil || len(plan) != 1 || plan[0].Name != "COLUMN_DATA_SCAN" {
		return 0, err
	}
	err = engine.Scan(ctx, s, count, &rows)
	return rows, err
}

// Begin takes no lock of its own, because one process holds the whole file.
func (s *session) Begin(ctx context.Context, _ engine.Relation) error {
	_, err := s.Exec(ctx, "begin")
	return err
}

func (*session) TuneForLargeJoins(context.Context) error { return nil }

func (*session) Together(_ context.Context, write engine.Write, execute func(engine.Statement) error) error {
	return engine.InTurn(write, execute)
}

func (s *session) Commit(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// An interrupt during the commit would leave its outcome unknown.
	_, err := s.Exec(context.WithoutCancel(ctx), "commit")
	return err
}

func (s *session) Rollback() error {
	_, err := s.Exec(context.Background(), "rollback")
	if err != nil && strings.Contains(err.Error(), "no transaction is active") {
		return nil // a failed commit has already rolled back
	}
	return err
}

func (s *session) Now(context.Context) (time.Time, error) {
	return time.Now().Truncate(time.Microsecond), nil
}

func (s *session) Zone(ctx context.Context) (zone string, err error) {
	err = engine.Scan(ctx, s, "select current_setting('TimeZone')", &zone)
	if zone == "Etc/Unknown" { // what ICU calls a TZ that it cannot read, and treats as UTC
		zone = "UTC"
	}
	return zone, err
}

func (s *session) SetZone(ctx context.Context, zone string) error {
	_, err := s.Exec(ctx, "set session TimeZone = "+s.Literal(zone))
	return err
}

func (s *session) Close() error {
	return s.conn.Close()
}

// translate parts the gist of a DuckDB error from its excerpt of the statement.
func translate(err error) error {
	if errors.Is(err, context.Canceled) {
		return context.Canceled
	}
	failure, ok := errors.AsType[*driver.Error](err)
	if !ok {
		return err
	}
	message, detail, _ := strings.Cut(failure.Msg, "\n")
	if _, gist, found := strings.Cut(message, " Error: "); found {
		message = gist
	}
	if failure.Type == driver.ErrorTypeOutOfMemory {
		message, detail = "out of memory: "+message+"; raise the memory limit", ""
	}
	return &engine.Error{Message: message, Detail: strings.TrimSpace(detail)}
}
