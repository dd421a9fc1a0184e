package profile

import (
	"cmp"
	"context"
	"os"
	"strconv"
	"strings"
	"time"

	"asof/internal/engine"
	"asof/internal/engine/postgres"
	"asof/internal/project/document"
)

func (t *Target) readPostgresFields() error {
	if t.Database = cmp.Or(t.Database, os.Getenv("PGDATABASE")); t.Database == "" {
		return t.Fields.Errorf("the target %s needs a dbname", t.Name)
	}
	if t.Schema == "" {
		return t.Fields.Errorf("the target %s needs a schema to build in", t.Name)
	}
	t.Fields = t.Fields.With("dbname", document.Text(t.Database))
	for _, field := range []struct {
		name      string
		otherwise *document.Value
	}{{"port", nil}, {"connect_timeout", document.Of(10)}, {"keepalives_idle", document.Of(0)}, {"retries", document.Of(1)}} {
		value := t.Fields.Get(field.name).Or(field.otherwise)
		if value == nil {
			continue
		}
		number, err := strconv.Atoi(value.Text())
		if err != nil || number < 0 {
			return value.Errorf("%s must be a whole number", field.name)
		}
		t.Fields = t.Fields.With(field.name, document.Of(number))
	}
	return nil
}

func (t *Target) connectPostgres(ctx context.Context, access Access) (engine.Database, error) {
	if cmp.Or(t.Fields.Get("host").Text(), os.Getenv("PGHOST"), os.Getenv("PGSERVICE")) == "" {
		return nil, t.Fields.Errorf("the target %s needs a host", t.Name)
	}
	options, d := postgres.Options{Waiting: access.WaitingFor}, postgres.Dialect()
	field := func(name string) string { return t.Fields.Get(name).Text() }
	if path := field("search_path"); path != "" {
		options.SetUp = append(options.SetUp, "select set_config('search_path', "+d.Literal(path)+", false)")
	}
	if idle := field("keepalives_idle"); idle != "0" { // probes from either end keep a connection open
		options.SetUp = append(options.SetUp, "set tcp_keepalives_idle = "+idle)
	}
	if role := field("role"); role != "" { // SQL, as in dbt, so that it may stand in quotes
		options.SetUp = append(options.SetUp, "set role "+role)
	}
	retries, _ := strconv.Atoi(field("retries")) // it was checked on loading
	db, err := retry(ctx, retries, func() (*postgres.Database, error) { return postgres.Open(ctx, t.postgresAddress(), options) })
	if err != nil {
		return nil, err
	}
	return persistent{db, retries}, nil
}

// postgresAddress gives libpq's keyword=value pairs. What is left out comes from the PG* variables.
func (t *Target) postgresAddress() string {
	fields := t.Fields.With("password", t.Fields.Get("password").Or(t.Fields.Get("pass")).Or(document.Text("")))
	escape := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	var pairs []string
	for keyword := range strings.FieldsSeq("host port user password dbname connect_timeout sslmode sslcert sslkey sslrootcert application_name") {
		if value := fields.Get(keyword).Text(); value != "" {
			pairs = append(pairs, keyword+"='"+escape.Replace(value)+"'")
		}
	}
	return strings.Join(pairs, " ")
}

// persistent is a database that tries again when a session does not open.
type persistent struct {
	engine.Database
	retries int
}

func (p persistent) Session(ctx context.Context) (engine.Session, error) {
	return retry(ctx, p.retries, func() (engine.Session, error) { return p.Database.Session(ctx) })
}

// retry waits as dbt does: 0, 1, 4, 9 seconds and so on.
func retry[T any](ctx context.Context, retries int, try func() (T, error)) (T, error) {
	for attempt := 0; ; attempt++ {
		result, err := try()
		if err == nil || attempt == retries {
			return result, err
		}
		select {
		case <-ctx.Done():
			return result, err
		case <-time.After(time.Duration(attempt*attempt) * time.Second):
		}
	}
}
