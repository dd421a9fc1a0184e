// Package snowflake is the engine for Snowflake. It follows Snowflake's documentation, and has not run against an account.
//
// Any DDL statement there commits the open transaction. So a run holds its lock on a second
// connection (lock.go), moves its DDL out of the transaction (write.go), and works on temporary
// copies where it must go on after it has written (draft.go).
package snowflake

import (
	"context"
	"database/sql"
	sqldriver "database/sql/driver"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"
	"time"

	driver "github.com/snowflakedb/gosnowflake"

	"asof/internal/engine"
	_ "asof/internal/engine/snowflake/quiet"
)

// Database is an account, as one role sees it.
type Database struct {
	options Options
	pool    *sql.DB
}

// Open logs in.
func Open(ctx context.Context, options Options) (*Database, error) {
	config, err := options.Config()
	if err != nil {
		return nil, err
	}
	driver.GetLogger().SetOutput(io.Discard) //nolint:staticcheck // it would print each error, the expected ones too
	db := &Database{options, sql.OpenDB(connector{options, config})}
	const many = 256
	db.pool.SetMaxIdleConns(many)         // a login is slow, and may ask the user
	db.pool.SetConnMaxIdleTime(time.Hour) // the server ends a session after four
	conn, err := db.pool.Conn(ctx)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot log in to the Snowflake account %s: %w", options.Account, translate(ctx, err)), db.Close())
	}
	return db, conn.Close()
}

// Session implements engine.Database.
func (db *Database) Session(ctx context.Context) (engine.Session, error) {
	conn, err := db.pool.Conn(ctx)
	if err != nil {
		return nil, translate(ctx, err)
	}
	return &session{db: db, conn: conn, zone: "UTC"}, nil
}

// Close implements engine.Database.
func (db *Database) Close() error { return db.pool.Close() }

type connector struct {
	options Options
	config  *driver.Config
}

func (connector) Driver() sqldriver.Driver { return driver.SnowflakeDriver{} }

func (c connector) Connect(ctx context.Context) (_ sqldriver.Conn, err error) {
	config := *c.config
	config.Params = maps.Clone(config.Params) // the driver keeps a session's state there
	if c.options.refreshes() {
		if config.Token, err = c.options.accessToken(ctx, &config); err != nil {
			return nil, err
		}
	}
	return driver.NewConnector(driver.SnowflakeDriver{}, config).Connect(ctx)
}

// translate puts the gist on one line: Snowflake's first often says only "SQL compilation error".
func translate(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	failure, ok := errors.AsType[*driver.SnowflakeError](err)
	if !ok {
		return err
	}
	text := failure.Message
	if failure.MessageArgs != nil {
		text = fmt.Sprintf(text, failure.MessageArgs...)
	}
	text, _, _ = strings.Cut(text, "Row Values:") // which may be anyone's secrets
	lines := append(strings.SplitN(text, "\n", 3), "", "")
	return &engine.Error{Message: strings.TrimSpace(lines[0] + " " + lines[1]), Detail: lines[2], Code: failure.SQLState}
}

// isMissing reports that an object does not exist, or that the role may not see it.
func isMissing(err error) bool {
	failure, ok := errors.AsType[*engine.Error](err)
	return ok && strings.Contains(failure.Message, "does not exist")
}
