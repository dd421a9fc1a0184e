package snowflake

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"sync"
	"time"

	"asof/internal/engine"
)

const (
	lockEnding = "__ASOF_LOCK"
	// The server ends a transaction that is in another's way and has been idle for five minutes.
	renewEvery = time.Minute
	patience   = 10 * time.Second
)

// lock is an open transaction that has updated the one row of a table beside the history. It has
// a connection to itself, where no DDL ends it. Another run's update waits for it.
type lock struct {
	holder *session
	table  string
	// transaction is the server's id for it.
	transaction sql.NullString
	mutex       sync.Mutex
	stop        func()
}

func (db *Database) lock(ctx context.Context, history engine.Relation) (*lock, error) {
	conn, err := db.pool.Conn(ctx)
	if err != nil {
		return nil, translate(ctx, err)
	}
	s := &session{db: db, conn: conn}
	l := &lock{holder: s, table: history.Beside(strings.ToUpper(history.Name) + lockEnding).SQL(s), stop: func() {}}
	if waiting := db.options.Waiting; waiting != nil {
		defer time.AfterFunc(patience, func() { waiting(history) }).Stop()
	}
	if err = l.take(ctx); isMissing(err) {
		if _, err = s.Exec(ctx, s.CreateSchema(history)+";\n"+render("create lock", l.table)); err == nil {
			err = l.take(ctx)
		}
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	renewing, stop := context.WithCancel(context.Background())
	var renewal sync.WaitGroup
	l.stop = func() { stop(); renewal.Wait() }
	renewal.Go(func() {
		for ticks := time.Tick(renewEvery); renewing.Err() == nil; {
			select {
			case <-ticks:
				_ = l.renew(context.Background()) // the run asks again before it commits
			case <-renewing.Done():
			}
		}
	})
	return l, nil
}

func (l *lock) take(ctx context.Context) error {
	if err := l.holder.open(ctx); err != nil {
		return err
	}
	if rows, err := l.holder.send(ctx, render("hold lock", l.table)); err != nil {
		return err
	} else if rows == 0 {
		return errors.New("the table " + l.table + " has lost its row; drop it, and the next run makes it again")
	}
	return engine.Scan(ctx, l.holder, "select current_transaction()", &l.transaction)
}

var errLockLost = errors.New("this run was silent for so long that it lost its lock, and has recorded nothing; run it again")

// renew succeeds only if the lock has been held all along, and then it holds for five more minutes.
func (l *lock) renew(ctx context.Context) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	var now sql.NullString
	if err := engine.Scan(ctx, l.holder, "select current_transaction()", &now); err != nil {
		return err
	}
	if !now.Valid || now != l.transaction {
		return errLockLost
	}
	_, err := l.holder.send(ctx, render("hold lock", l.table))
	return err
}

// release logs the connection out if it cannot roll back, which frees the lock too.
func (l *lock) release() {
	l.stop()
	_ = l.holder.Close()
}
