package follow

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"

	"asof/internal/engine"
	"asof/internal/engine/postgres"
)

// oldestServer is the first version that can publish a partitioned table as one.
const oldestServer = 130000

// session is a follower's time on one pair of connections.
type session struct {
	*follower
	db *postgres.Database
	// catalog is an ordinary connection, and link one for replication.
	catalog engine.Session
	link    *pgconn.PgConn
	folder  string

	database, system string
	table            table
	history          engine.Relation
	key              []string
	slot             string
	stored           stored
	// clockAhead is how far the server's clock is ahead of this machine's.
	clockAhead time.Duration
	// isRenewing is set while the changes before a new copy are read.
	isRenewing bool
}

func (f *follower) connected(ctx context.Context, work func(*session, context.Context) error) (err error) {
	s := &session{follower: f}
	if s.db, err = postgres.Open(ctx, f.URL, postgres.Options{}); err != nil {
		return notReached(err)
	}
	// A connection that does not close well has nothing to lose.
	defer func() { _ = s.db.Close() }()
	if s.catalog, err = s.db.Session(ctx); err != nil {
		return notReached(err)
	}
	defer func() { _ = s.catalog.Close() }()
	if s.folder, err = os.MkdirTemp("", "asof-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(s.folder)) }()
	return work(s, ctx)
}

// notReached is a wrong call at first, and later a reason to try again.
func notReached(err error) error { return passing{WrongCall{err}} }

func (s *session) follow(ctx context.Context) error {
	if err := s.connectForReplication(ctx); err != nil {
		return err
	}
	defer hangUp(s.link)
	for _, step := range []func(context.Context) error{s.findTable, s.recall, s.checkTable, s.claimSlot, s.recall, s.warnOfIdleSlots} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if err := s.copyIfNeeded(ctx); err != nil {
		return err
	}
	now, err := s.lookWhenFlushed(ctx)
	if err != nil {
		return err
	}
	if at := s.stored.position.LSN; now.flushed > at+walSegment {
		s.Say("%s: the slot has %d MB of the server's WAL to read", s.table, int64(now.flushed-at)/1e6)
	}
	if !s.Once {
		s.Say("following %s into %s through the slot %s", s.sourceName(), s.history, s.slot)
		return s.read(ctx, sight{})
	}
	if err := s.read(ctx, now); err != nil || !s.Recopy {
		return err
	}
	return errAgain
}

func (s *session) connectForReplication(ctx context.Context) (err error) {
	var walLevel, role string
	var version int
	var isStandby, mayReplicate bool
	if err := engine.Scan(ctx, s.catalog, render("server", nil), &walLevel, &version, &isStandby, &s.database, &role, &mayReplicate); err != nil {
		return err
	}
	switch {
	case version < oldestServer:
		return refuse("%s runs PostgreSQL %d, and follow needs 13 or later; use track --from", s.db.Address(), version/10000)
	case isStandby:
		return notReached(fmt.Errorf("%s is a standby; follow the primary", s.db.Address()))
	case walLevel != "logical":
		return refuse("wal_level is %s at %s, and follow needs logical; run this and restart the server, or use track --from:\n"+
			"  alter system set wal_level = logical;", walLevel, s.db.Address())
	}
	// A hosted server may give the right in a way of its own, so only the attempt can tell.
	if s.link, err = s.db.Replication(ctx); err != nil && !mayReplicate {
		return notReached(fmt.Errorf("%w; have a superuser run:\n  alter role %s replication;", err, role)) //nolint:staticcheck // it ends in SQL
	} else if err != nil {
		return notReached(err)
	}
	system, err := pglogrepl.IdentifySystem(ctx, s.link)
	if s.system = fmt.Sprint(system.SystemID, "/", system.Timeline); err != nil {
		hangUp(s.link)
	}
	return err
}

func hangUp(conn *pgconn.PgConn) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = conn.Close(ctx)
}

// sourceName is what track --from calls the same table.
func (s *session) sourceName() string { return s.table.String() + " at " + s.db.Address() }

// query fills in a template of source.sql.
func (s *session) query(name string) string {
	return render(name, map[string]string{"Table": s.catalog.Literal(s.table.SQL(s.catalog)), "Slot": s.catalog.Literal(s.slot)})
}
