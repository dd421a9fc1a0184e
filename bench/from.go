//go:build unix

package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5"
)

// fromSuite times track --from beside an export by COPY and a track of that file.
func fromSuite() suite {
	rows := flag.Int("from-rows", 1_000_000, "from: rows of the table")
	return suite{"from", func(b *bench) error {
		for _, work := range []string{"first load", "1% changed"} {
			if name := count(*rows) + " rows, " + work; b.wants(name) {
				table := shape{Engine: onPostgres, Keys: *rows, Columns: usualColumns, Changed: 1, FirstLoad: work == "first load"}
				if err := trackFromServer(b, name, table); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
		}
		return nil
	}}
}

func trackFromServer(b *bench, name string, table shape) (err error) {
	folder, err := b.folder(name)
	if err != nil {
		return err
	}
	server, err := b.newPostgresStore()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.discard(), b.discard(folder)) }()
	byFile := &route{b: b, folder: folder, name: "file", source: []string{"accounts.csv"},
		export: func() (measure, error) { return server.copyOut(filepath.Join(folder, "accounts.csv")) }}
	direct := &route{b: b, folder: folder, name: "direct", source: []string{"--from", server.url(), "--table", "accounts"}}

	for _, state := range []string{"source before", "source after"} {
		if _, err := server.exec("drop table if exists accounts;\n" + table.sql(state)); err != nil {
			return err
		}
		if _, err := server.exec("vacuum (freeze, analyze) accounts"); err != nil {
			return err
		}
		if !table.FirstLoad && state == "source before" {
			if err := errors.Join(byFile.begin(), direct.begin()); err != nil {
				return err
			}
		}
	}
	if err := server.settle(); err != nil {
		return err
	}
	m, err := alternate(b.rounds, byFile.track, direct.track)
	if err != nil {
		return err
	}
	if byFile.found != direct.found || direct.found == (counts{}) {
		return fmt.Errorf("the file gave %+v, and --from %+v", byFile.found, direct.found)
	}
	b.print("PostgreSQL into DuckDB | `COPY`, then `track` | `track --from` | ratio | memory by file | memory by `--from`",
		name, m[0].time(), m[1].time(), m[1].over(m[0]), m[0].memory(), m[1].memory())
	return nil
}

// route is one way from the server's table to a history in a DuckDB file.
type route struct {
	b            *bench
	folder, name string
	source       []string
	export       func() (measure, error)
	begun        bool
	found        counts
}

func (r *route) file() *duckStore {
	path := filepath.Join(r.folder, r.name)
	return &duckStore{r.b, path + ".duckdb", path + "-saved.duckdb"}
}

// begin records the first load, from which each later run starts.
func (r *route) begin() error {
	if _, err := r.track(); err != nil {
		return err
	}
	r.begun = true
	return r.file().save()
}

func (r *route) track() (m measure, err error) {
	if err = os.RemoveAll(r.file().work); err == nil && r.begun {
		err = r.file().reset()
	}
	var exported measure
	if err == nil && r.export != nil {
		exported, err = r.export()
	}
	if err != nil {
		return m, err
	}
	args := append([]string{"track", "--db", r.file().work, "--as", "accounts", "--key", "id", "--format", "json"}, r.source...)
	if m, err = execute(r.folder, r.b.binary, args...); err != nil {
		return m, err
	}
	m.seconds += exported.seconds
	r.found, err = countsIn(m)
	return m, err
}

func (s *postgresStore) copyOut(path string) (measure, error) {
	began := time.Now()
	file, err := os.Create(path)
	if err != nil {
		return measure{}, err
	}
	buffered := bufio.NewWriterSize(file, 1<<20)
	err = s.connected(s.b.ctx, s.work, func(conn *pgx.Conn) error {
		_, err := conn.PgConn().CopyTo(s.b.ctx, buffered, "copy accounts to stdout (format csv, header)")
		return err
	})
	err = errors.Join(err, buffered.Flush(), file.Close())
	return measure{seconds: time.Since(began).Seconds()}, err
}
