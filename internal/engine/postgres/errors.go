package postgres

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"asof/internal/engine"
)

const (
	lockNotAvailable = "55P03"
	tooManyColumns   = "54011"
)

// translate parts the gist of a server's error from its advice.
func translate(err error) error {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok && isCut(err) {
		return fmt.Errorf("%w (%w)", errCut, err)
	} else if !ok {
		return err
	}
	if failure.Code == tooManyColumns || strings.HasPrefix(failure.Message, "row is too big") {
		failure.Message += "; the table is too wide for PostgreSQL, so leave out some columns"
	}
	return &engine.Error{Message: failure.Message, Code: failure.Code, Detail: strings.TrimSpace(failure.Detail + "\n" + failure.Hint)}
}

var errCut = errors.New("the connection to the server was lost")

// isCut holds for a lost connection that has not been called so yet.
func isCut(err error) bool {
	is := func(cause error) bool { return errors.Is(err, cause) }
	return !is(errCut) && (errors.As(err, new(*net.OpError)) || is(io.ErrUnexpectedEOF) || is(pgconn.ErrConnClosed) || is(driver.ErrBadConn) || is(sql.ErrConnDone))
}

func hasCode(err error, code string) bool {
	failure, ok := errors.AsType[*engine.Error](err)
	return ok && failure.Code == code
}

// orCancelled tells a statement that asof stopped from one that failed.
func orCancelled(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

func lockFailure(table engine.Relation, err error) error {
	if hasCode(err, lockNotAvailable) {
		return fmt.Errorf("another session has held %s for longer than lock_timeout; try again when it is done", table)
	}
	return fmt.Errorf("cannot lock %s: %w", table, err)
}

// nameTooLong is for a name that the server would cut short without an error.
func nameTooLong(name string) error {
	return fmt.Errorf("the name %.100q is longer than the %d bytes that PostgreSQL keeps; choose a shorter one", name, engine.LongestName)
}
