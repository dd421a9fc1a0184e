//go:build unix

package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"asof/internal/engine/postgres/pgtest"
)

// postgresStore is two databases of its own on the benchmark's server.
type postgresStore struct {
	b           *bench
	server      *pgx.ConnConfig
	work, saved string
}

func (b *bench) newPostgresStore() (*postgresStore, error) {
	if b.serverURL == "" {
		if err := b.startServer(); err != nil {
			return nil, err
		}
	}
	server, err := pgx.ParseConfig(b.serverURL)
	if err != nil {
		return nil, err
	}
	if err := os.Setenv("PGPASSWORD", server.Password); err != nil { // for the timed programs
		return nil, err
	}
	name := "asof_bench_" + strings.ToLower(rand.Text()[:8])
	s := &postgresStore{b: b, server: server, work: name, saved: name + "_saved"}
	return s, s.administer(b.ctx, "create database "+s.work)
}

func (b *bench) startServer() error {
	server, err := pgtest.Launch(b.ctx)
	if err == nil {
		b.serverURL, b.atExit = server.URL("postgres"), append(b.atExit, server.Stop)
	}
	return err
}

func (s *postgresStore) connected(ctx context.Context, database string, work func(*pgx.Conn) error) error {
	config := s.server.Copy()
	config.Database = database
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	return errors.Join(work(conn), conn.Close(ctx))
}

// administer runs each statement on its own, from outside the store's databases.
func (s *postgresStore) administer(ctx context.Context, statements ...string) error {
	return s.connected(ctx, s.server.Database, func(conn *pgx.Conn) error {
		for _, statement := range statements {
			if _, err := conn.Exec(ctx, statement); err != nil {
				return fmt.Errorf("%s: %w", statement, err)
			}
		}
		return nil
	})
}

func (s *postgresStore) target() map[string]any {
	return map[string]any{
		"type": onPostgres, "host": s.server.Host, "port": s.server.Port, "user": s.server.User,
		"password": "{{ env_var('PGPASSWORD', '') }}", "dbname": s.work, "schema": "public",
	}
}

func (s *postgresStore) url() string {
	where := url.Values{"host": {s.server.Host}, "port": {fmt.Sprint(s.server.Port)}, "user": {s.server.User}}
	return "postgres:///" + s.work + "?" + where.Encode()
}

func (s *postgresStore) exec(statements string) (m measure, err error) {
	began := time.Now()
	err = s.connected(s.b.ctx, s.work, func(conn *pgx.Conn) error {
		_, err := conn.Exec(s.b.ctx, statements)
		return err
	})
	return measure{seconds: time.Since(began).Seconds()}, err
}

func (s *postgresStore) texts(query string) (texts []string, err error) {
	err = s.connected(s.b.ctx, s.work, func(conn *pgx.Conn) error {
		rows, _ := conn.Query(s.b.ctx, query) // CollectRows reports the error
		texts, err = pgx.CollectRows(rows, pgx.RowTo[string])
		return err
	})
	return texts, err
}

func (s *postgresStore) indexes() ([]string, error) {
	return s.texts("select indexdef from pg_indexes where tablename = 'history'")
}

func (s *postgresStore) settle() error {
	defer syscall.Sync()
	return s.administer(s.b.ctx, "checkpoint")
}

func (s *postgresStore) save() error {
	if _, err := s.exec("vacuum (freeze, analyze)"); err != nil {
		return err
	}
	return s.administer(s.b.ctx, fmt.Sprintf("alter database %s rename to %s", s.work, s.saved))
}

func dropDatabase(name string) string { return "drop database if exists " + name + " with (force)" }

func (s *postgresStore) resetting() []string {
	return []string{dropDatabase(s.work), fmt.Sprintf("create database %s template %s strategy file_copy", s.work, s.saved)}
}

func (s *postgresStore) reset() error {
	if err := s.administer(s.b.ctx, s.resetting()...); err != nil {
		return err
	}
	return s.settle()
}

func (s *postgresStore) howToReset() string { return strings.Join(s.resetting(), "; ") }

func (s *postgresStore) discard() error {
	if s.b.keep != "" {
		return nil
	}
	return s.administer(context.WithoutCancel(s.b.ctx), dropDatabase(s.work), dropDatabase(s.saved))
}
