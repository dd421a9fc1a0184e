package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"go.starlark.net/starlark"

	"asof/internal/engine"
	"asof/internal/engine/postgres"
	"asof/internal/history"
	"asof/internal/project/api"
	"asof/internal/track"
)

// Server is a PostgreSQL database with a session on it.
type Server struct {
	URL     string
	Session engine.Session
}

// Plan plans a snapshot of a table or a view, or one that continues a history from the table that next names.
func (v Server) Plan(ctx context.Context, name, next string, options track.Options) (s *Snapshot, err error) {
	config, err := pgconn.ParseConfig(v.URL)
	if err != nil {
		return nil, errors.New("the PostgreSQL address is not valid") // the reason may quote it
	}
	found, err := postgres.FindTable(ctx, v.Session, name)
	if err != nil {
		return nil, err
	}
	var database, schema string
	var mayCreateSchemas bool
	if err := engine.Scan(ctx, v.Session, render("place to build", v.Session.Literal(found.Schema)), &database, &schema, &mayCreateSchemas); err != nil {
		return nil, err
	}
	table, err := openIfHistory(ctx, v.Session, found.Relation, options)
	switch {
	case err != nil:
	case table != nil:
		schema = table.Schema
		s, err = v.continueHistory(ctx, table, next, net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port)))+"/"+database)
	case next != "":
		err = fmt.Errorf("%s is not a history, so it is the source itself; leave out --table", found.Relation)
	default:
		if options.Key == nil {
			options.Key = found.Key
		}
		if s, err = fromTable(ctx, v.Session, found.Relation, schema, options); err == nil && !mayCreateSchemas {
			s.Schema = schema
		}
	}
	if err != nil {
		return nil, err
	}
	s.targetSchema, s.output = schema, v.output(config, database, schema)
	return s, nil
}

// continueHistory reads from the table that track last read, if that is in this database.
func (v Server) continueHistory(ctx context.Context, table *history.Table, next, address string) (*Snapshot, error) {
	last, err := table.LastSource(ctx)
	if err != nil {
		return nil, err
	}
	if own, isHere := strings.CutSuffix(last, " at "+address); isHere && own != "a query" {
		next = cmp.Or(next, own)
	}
	if next == "" {
		return nil, fmt.Errorf("%s was last read from %s, which a project on this database cannot read; "+
			"name the table or view that holds those rows from now on with --table", table.Relation, last)
	}
	source, err := postgres.FindTable(ctx, v.Session, next)
	if err != nil {
		return nil, err
	}
	s := &Snapshot{Name: table.Name, Schema: table.Schema, Settings: table.Last.Settings, Table: source.Relation}
	for _, seen := range table.Last.Columns {
		s.columns = append(s.columns, seen.Name)
	}
	result, err := history.Record(ctx, v.Session, history.Run{
		Table: table.Relation, Source: history.Source{Query: "select * from " + source.SQL(v.Session)}, Settings: s.Settings, DryRun: true,
		At: history.Instant(table.Last.At.Add(time.Second)),
	})
	if err != nil {
		return nil, fmt.Errorf("%s cannot go on from %s: %w", table.Relation, source.Relation, err)
	}
	if result.New+result.Changed+result.Deleted > 0 {
		s.Warning = fmt.Sprintf("the next snapshot will find %s in %s", result.Summary(), source.Relation)
	}
	return s, s.readKeywords(ctx, v.Session)
}

// output is the target for profiles.yml. It leaves the password to the environment.
func (v Server) output(config *pgconn.Config, database, schema string) *starlark.Dict {
	output := api.Dict("type", api.Postgres, "host", config.Host, "port", int(config.Port), "user", config.User,
		"password", "{{ env_var('PGPASSWORD', '') }}", "dbname", database, "schema", schema, "threads", 4)
	_, query, _ := strings.Cut(v.URL, "?")
	given, _ := url.ParseQuery(query) // the engine has read it already
	for _, key := range []string{"sslmode", "sslcert", "sslkey", "sslrootcert", "search_path"} {
		if given.Has(key) {
			api.Set(output, key, given.Get(key))
		}
	}
	return output
}
