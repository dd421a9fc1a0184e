package build_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"asof/internal/engine"
	"asof/internal/engine/postgres"
	"asof/internal/engine/postgres/pgtest"
	"asof/internal/history"
)

// onEachEngine runs a test with each way to make a sandbox.
func onEachEngine(t *testing.T, test func(t *testing.T, newSandbox func(testing.TB, string) sandbox)) {
	t.Run("duckdb", func(t *testing.T) { test(t, newSandbox) })
	t.Run("postgres", func(t *testing.T) {
		server := pgtest.Start(t)
		test(t, func(tb testing.TB, archive string) sandbox { return newPostgresSandbox(tb, server, archive) })
	})
}

// newPostgresSandbox has a database of its own. It lays NAME_postgres.txtar, if there is one, over NAME.txtar.
func newPostgresSandbox(tb testing.TB, server *pgtest.Server, archive string) sandbox {
	tb.Helper()
	s := newSandbox(tb, archive)
	database, err := server.NewDatabase(tb.Context())
	s.must(err)
	s.url = server.URL(database)
	s.write("profiles.yml", fmt.Sprintf("test: {target: dev, outputs: {dev: "+
		"{type: postgres, host: 127.0.0.1, port: %d, user: postgres, pass: %q, dbname: %s, schema: main, threads: 4}}}", server.Port, server.Password, database))
	if overlay := strings.Replace(archive, ".", "_postgres.", 1); archive != "" && hasArchive(overlay) {
		s.unpack(overlay)
	}
	return s
}

// onServer gives the lines of a query's one column.
func (s sandbox) onServer(work func(lines func(query string) []string)) {
	s.Helper()
	ctx := context.Background()
	db, err := postgres.Open(ctx, s.url, postgres.Options{})
	s.must(err)
	session, err := db.Session(ctx)
	s.must(err)
	defer func() { s.must(errors.Join(session.Close(), db.Close())) }()
	work(func(query string) []string {
		lines, err := engine.Strings(ctx, session, query)
		s.must(err)
		return lines
	})
}

// dumpPostgres adds the grants. It leaves out the indexes that asof gives a history.
func (s sandbox) dumpPostgres() string {
	var dump []string
	s.onServer(func(lines func(string) []string) {
		for _, relation := range lines(`select concat_ws(' | ', oid::regclass, relkind, relpersistence, obj_description(oid, 'pg_class')) from pg_class
			where relkind in ('r', 'v', 'm') and relnamespace::regnamespace::text not in ('pg_catalog', 'information_schema') order by 1`) {
			name, _, _ := strings.Cut(relation, " | ")
			if history.IsCompanion(name) {
				continue
			}
			it := "'" + name + "'::regclass"
			dump = slices.Concat(dump, []string{"== " + relation},
				lines(`select concat_ws(' ', attname, format_type(atttypid, atttypmod), case when attnotnull then 'not null' end, '-- ' || col_description(attrelid, attnum))
					from pg_attribute where attnum > 0 and not attisdropped and attrelid = `+it+" order by attnum"),
				lines("select 'constraint ' || pg_get_constraintdef(oid) from pg_constraint where conrelid = "+it+" order by 1"),
				lines(`select regexp_replace(pg_get_indexdef(indexrelid), 'INDEX .* USING', 'INDEX') from pg_index
					where indexrelid::regclass::text not like '%asof%' and indrelid = `+it+" order by 1"),
				lines("select concat_ws(' ', 'grant', privilege_type, grantee::regrole) from pg_class, aclexplode(relacl) where grantee <> relowner and oid = "+it+" order by 1"),
				[]string{"--"}, lines("select whole_row::text from "+name+" as whole_row order by 1"))
		}
	})
	return strings.Join(dump, "\n") + "\n"
}
