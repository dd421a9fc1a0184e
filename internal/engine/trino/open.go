// Package trino is the engine for Trino with Iceberg tables.
//
// Trino has no temporary tables, no locks, and no transaction of several writes. So
// a session's scratch tables are plain ones that it drops again (scratch.go), a run holds
// a lease (lease.go), and its writes come down to one statement on the history (together.go,
// draft.go). What a crash leaves undone around that statement, the next run settles (settle.go).
package trino

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	driver "github.com/trinodb/trino-go-client/trino"

	"asof/internal/engine"
)

const (
	connectTimeout = 30 * time.Second
	defaultLease   = 30 * time.Second
)

// Options say how to reach and use a server.
type Options struct {
	Host, Port, Catalog, Schema string
	// Zone is empty for this machine's.
	Zone string

	User, Password, JWT string
	// TLS goes without saying with a password, a JWT or a certificate.
	TLS bool
	// Authority is a PEM file to trust, and Unverified takes any server's certificate.
	Authority  string
	Unverified bool
	// ClientCertificate and ClientKey are PEM files.
	ClientCertificate, ClientKey string

	Properties, Roles, Headers map[string]string
	Tags                       []string

	// Lease is how long a run that has gone silent keeps its table. Zero means half a minute.
	Lease time.Duration
	// Waiting is called once if another run holds the table.
	Waiting func(table engine.Relation)
}

// Database is one catalog of a server.
type Database struct {
	pool    *sql.DB
	options Options
	// ahead is how far the server's clock was ahead of this machine's when it was last read.
	ahead atomic.Int64
}

// clock is the server's, near enough for a lease.
func (db *Database) clock() time.Time { return time.Now().Add(time.Duration(db.ahead.Load())) }

// IsURL reports whether an address is meant for this engine.
func IsURL(address string) bool { return strings.HasPrefix(address, "trino://") }

const urlForm = "trino://user@host:8080/catalog/schema"

// ParseURL reads trino://USER:PASSWORD@HOST:PORT/CATALOG/SCHEMA. Its parameters have
// the names of a dbt profile's fields. No error quotes it, since it may hold a secret.
func ParseURL(address string) (Options, error) {
	u, err := url.Parse(address)
	if err != nil || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return Options{}, errors.New("the Trino URL is not valid; write it like " + urlForm + ", with @, /, ? and # in a password as %40, %2F, %3F and %23")
	}
	o := Options{Host: u.Hostname(), Port: u.Port(), User: cmp.Or(u.User.Username(), os.Getenv("USER"), "asof"), TLS: u.Port() == "443"}
	o.Catalog, o.Schema, _ = strings.Cut(strings.Trim(u.Path, "/"), "/")
	if o.Host == "" || o.Catalog == "" || strings.Contains(o.Schema, "/") {
		return o, errors.New("the Trino URL needs a host and a catalog, as in " + urlForm)
	}
	password, _ := u.User.Password()
	o.Schema, o.Password, o.JWT = cmp.Or(o.Schema, "default"), cmp.Or(password, os.Getenv("TRINO_PASSWORD")), os.Getenv("TRINO_JWT_TOKEN")
	for name, values := range u.Query() {
		switch value := values[0]; {
		case name == "http_scheme" && (value == "http" || value == "https"):
			o.TLS = value == "https"
		case name == "cert":
			o.Trust(value)
		case name == "jwt_token":
			o.JWT = value
		case name == "timezone":
			o.Zone = value
		default:
			return o, errors.New("the Trino URL takes the parameters http_scheme (http or https), cert, jwt_token and timezone, and no others")
		}
	}
	return o, nil
}

// Trust reads dbt's setting cert, which is true, false or a file.
func (o *Options) Trust(cert string) {
	if o.Unverified = strings.EqualFold(cert, "false"); !o.Unverified && !strings.EqualFold(cert, "true") {
		o.Authority = cert
	}
}

func (o Options) server() *url.URL {
	u := &url.URL{Scheme: "http", Host: net.JoinHostPort(o.Host, cmp.Or(o.Port, "8080"))}
	if o.TLS || o.Password+o.JWT+o.Authority+o.ClientCertificate != "" {
		u.Scheme, u.Host = "https", net.JoinHostPort(o.Host, cmp.Or(o.Port, "443"))
	}
	return u
}

// Open connects, and makes sure of the login and the catalog.
func Open(ctx context.Context, options Options) (*Database, error) {
	options.Zone, options.Lease = cmp.Or(options.Zone, localZone()), cmp.Or(options.Lease, defaultLease)
	db := &Database{options: options}
	err := db.connect()
	if err == nil {
		if err = db.checkCatalog(ctx); err != nil {
			err = errors.Join(err, db.Close())
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot connect to Trino at %s: %w", options.server(), err)
	}
	return db, nil
}

func (db *Database) connect() error {
	o, server := db.options, db.options.server()
	if server.User = url.User(o.User); o.Password != "" && o.JWT == "" {
		server.User = url.UserPassword(o.User, o.Password)
	}
	security := driver.Config{ServerURI: server.String(), SSLCertPath: o.Authority, SSLClientCertPath: o.ClientCertificate, SSLClientKeyPath: o.ClientKey}
	if o.Unverified {
		security.SSLVerification = "NONE"
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	var err error
	if transport.TLSClientConfig, err = security.TLSConfig(); err != nil {
		return err
	}
	connector, err := driver.NewConnector(&driver.Config{
		ServerURI: server.String(), AccessToken: o.JWT, Source: "asof", Catalog: o.Catalog, Schema: o.Schema,
		SessionProperties: o.Properties, Roles: o.Roles, ClientTags: o.Tags,
		TimeZone: "UTC", RequestRetryMaxAttempts: new(5), HTTPClient: &http.Client{Transport: withHeaders{transport, o.Headers}},
	})
	if err != nil {
		return err
	}
	db.pool = sql.OpenDB(connector)
	return nil
}

func (db *Database) checkCatalog(ctx context.Context) error {
	ctx, stop := context.WithTimeout(ctx, connectTimeout)
	defer stop()
	s, err := db.session(ctx)
	if err != nil {
		return err
	}
	var catalogs []string
	asked := time.Now()
	err = engine.Each(ctx, s, "select catalog_name, "+serverTime+" from system.metadata.catalogs", func(row *sql.Rows) error {
		var name string
		var now time.Time
		err := row.Scan(&name, &now)
		catalogs = append(catalogs, name)
		db.ahead.Store(int64(now.Sub(asked)))
		return err
	})
	if slices.Sort(catalogs); err == nil && !slices.Contains(catalogs, strings.ToLower(db.options.Catalog)) {
		err = fmt.Errorf("it has no catalog %s; it has %s", db.options.Catalog, strings.Join(catalogs, ", "))
	}
	return errors.Join(err, s.Close())
}

// zoneKey holds a session's zone in the context of its requests.
type zoneKey struct{}

// withHeaders tells the server the session's zone behind the driver's back. The driver
// then gives a time without a zone as if in UTC, as those of the other engines do.
type withHeaders struct {
	http.RoundTripper
	headers map[string]string
}

func (w withHeaders) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, value := range w.headers {
		request.Header.Set(name, value)
	}
	if zone, isSet := request.Context().Value(zoneKey{}).(string); isSet {
		request.Header.Set("X-Trino-Time-Zone", zone)
	}
	return w.RoundTripper.RoundTrip(request)
}

// localZone is the one that dbt's client would send.
func localZone() string {
	name := strings.TrimPrefix(os.Getenv("TZ"), ":")
	if name == "" {
		name, _ = os.Readlink("/etc/localtime") // without it, UTC
	}
	if _, inDatabase, isPath := strings.Cut(name, "zoneinfo/"); isPath {
		name = inDatabase
	}
	return cmp.Or(name, "UTC")
}

// Session opens one.
func (db *Database) Session(ctx context.Context) (engine.Session, error) {
	s, err := db.session(ctx)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (db *Database) session(ctx context.Context) (*session, error) {
	conn, err := db.pool.Conn(ctx)
	return &session{db: db, conn: conn, zone: db.options.Zone, token: newToken()}, err
}

// Close ends the connections. Close the sessions first.
func (db *Database) Close() error { return db.pool.Close() }
