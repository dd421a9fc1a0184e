package follow

import (
	"context"
	"errors"
	"sync"
	"time"

	"asof/internal/engine"
)

const (
	// boarding is for how long others may join a database that was opened for a batch.
	boarding = 250 * time.Millisecond
	// After longestStreak of use, the database is left alone for rest, which is longer
	// than a process that waits for a DuckDB file takes to try again.
	longestStreak = 3 * time.Second
	rest          = 150 * time.Millisecond
)

// gate opens the history's database for the followers of one call, and closes it behind them.
type gate struct {
	// copying is held while a temporary slot is, since a server has room for few.
	copying sync.Mutex

	// free is signalled when db is closed, and its lock guards the rest.
	free                          *sync.Cond
	db                            engine.Database
	users                         int
	boardingUntil, rested, closed time.Time
}

func newGate() *gate { return &gate{free: sync.NewCond(new(sync.Mutex))} }

// pass gives the work a session. Work that shares may run beside other such work.
func (g *gate) pass(ctx context.Context, open Opener, shares bool, work func(engine.Session) error) (err error) {
	db, err := g.enter(ctx, open, shares)
	if err != nil {
		return notReached(err) // it may be held, or down for a while
	}
	defer func() { err = errors.Join(err, g.leave()) }()
	session, err := db.Session(ctx)
	if err != nil {
		return notReached(err)
	}
	return errors.Join(work(session), session.Close())
}

func (g *gate) enter(ctx context.Context, open Opener, shares bool) (engine.Database, error) {
	g.free.L.Lock()
	defer g.free.L.Unlock()
	for g.db != nil && (!shares || time.Now().After(g.boardingUntil)) {
		g.free.Wait()
	}
	if g.db == nil {
		if time.Since(g.rested) > longestStreak {
			sleep(ctx, time.Until(g.closed.Add(rest)))
		}
		if time.Since(g.closed) >= rest {
			g.rested = time.Now()
		}
		db, err := open(ctx)
		if err != nil {
			return nil, err
		}
		if g.db, g.boardingUntil = db, time.Now(); shares {
			g.boardingUntil = g.boardingUntil.Add(boarding)
		}
	}
	g.users++
	return g.db, nil
}

func (g *gate) leave() (err error) {
	g.free.L.Lock()
	defer g.free.L.Unlock()
	if g.users--; g.users == 0 {
		err = g.db.Close()
		g.db, g.closed = nil, time.Now()
		g.free.Broadcast()
	}
	return err
}
