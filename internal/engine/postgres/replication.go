package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
)

// Replication opens a connection for logical replication, which spells values as Export does.
func (db *Database) Replication(ctx context.Context) (*pgconn.PgConn, error) {
	config := db.config.Config.Copy()
	config.RuntimeParams["replication"] = "database"
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("cannot connect for replication at %s: %w", db.address, whyNotConnected(err))
	}
	if err := conn.Exec(ctx, render("begin replication", nil)).Close(); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot set up replication at %s: %w", db.address, translate(err)), conn.Close(ctx))
	}
	return conn, nil
}
