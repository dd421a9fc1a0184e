package follow

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

const (
	// tick is the longest wait for a message, after which the clock and the context are looked at.
	tick = 50 * time.Millisecond
	// lookEvery is how often the catalog is read, and heartbeat how often the server must hear of the follower.
	lookEvery = time.Second
	heartbeat = 10 * time.Second
	// longestSilence is when a server that does not answer counts as gone.
	longestSilence = 90 * time.Second
	// grace is how long a run may go on after an interrupt.
	grace = 5 * time.Second
)

// stream is the reading of the slot.
type stream struct {
	*session
	// until, if set, is where to stop.
	until sight
	// through is past every transaction that has arrived whole, and floor the position's Floor there.
	through lsn
	floor   time.Time
	// open is the transaction that is arriving, if one is.
	open   *transaction
	layout *layout
	batch  batch
	pace   pace
	// keyless counts the events that were skipped since the last run.
	keyless int64
	// awaited is a sight that the stream has yet to reach, and seenUntil the time of the last that it did.
	awaited   sight
	seenUntil time.Time
	heard     time.Time
	looked    time.Time
}

// read records the stream until a sight, or for as long as the context lasts.
func (s *session) read(ctx context.Context, until sight) (err error) {
	p := s.stored.position
	r := &stream{session: s, until: until, awaited: until, through: p.LSN, floor: p.Floor, heard: time.Now(), looked: time.Now(), pace: pace{every: s.Every}}
	defer func() { err = errors.Join(err, r.batch.discard()) }()
	err = pglogrepl.StartReplication(ctx, s.link, s.slot, pglogrepl.LSN(p.LSN), pglogrepl.StartReplicationOptions{
		Mode: pglogrepl.LogicalReplication, PluginArgs: []string{"proto_version '1'", "publication_names '" + s.slot + "'"},
	})
	if err != nil {
		return linkFailure(err)
	}
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })()
	for ctx.Err() == nil && !r.hasArrived() {
		if err := r.step(lasting); err != nil {
			return err
		}
	}
	// Part of a transaction is left for the next call, with whatever shares its file.
	if r.open == nil && (r.batch.events > 0 || r.hasArrived() && !s.isRenewing) {
		if err := r.flush(lasting); err != nil {
			return err
		}
	}
	// Leaving politely has the server read the last confirmation, and free the slot.
	if s.link.Conn().SetDeadline(time.Now().Add(time.Second)) == nil {
		_, _ = pglogrepl.SendStandbyCopyDone(lasting, s.link)
	}
	if r.hasArrived() {
		return nil
	}
	return ctx.Err()
}

func linkFailure(err error) error {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		err = errors.New(failure.Message)
	}
	return passing{fmt.Errorf("replication broke off: %w", err)}
}

func (r *stream) hasArrived() bool { return r.until.flushed != 0 && r.through >= r.until.flushed }

func (r *stream) step(ctx context.Context) error {
	if err := r.receive(ctx); err != nil {
		return err
	}
	now := time.Now()
	if now.Sub(r.looked) >= lookEvery {
		if err := r.watch(ctx); err != nil {
			return err
		}
	}
	if r.open == nil && !r.hasArrived() && r.isDue(now) {
		return r.flush(ctx)
	}
	return nil
}

func (r *stream) isDue(now time.Time) bool {
	switch isEndless := r.until.flushed == 0; {
	case r.batch.events > 0:
		return r.batch.size >= largestBatch || isEndless && r.pace.isBatchDue(now, r.batch)
	default:
		return isEndless && r.pace.isIdleRunDue(now, r.through-r.stored.position.LSN)
	}
}

func (r *stream) receive(ctx context.Context) error {
	if err := r.link.Conn().SetReadDeadline(time.Now().Add(tick)); err != nil {
		return linkFailure(err)
	}
	// When a context ends, the driver cancels the command on the server.
	message, err := r.link.ReceiveMessage(context.Background())
	if pgconn.Timeout(err) && time.Since(r.heard) < longestSilence {
		r.pace.isCaughtUp = true
		return nil
	} else if err != nil {
		return linkFailure(err)
	}
	r.heard = time.Now()
	switch message := message.(type) {
	case *pgproto3.CopyData:
		if len(message.Data) > 0 && message.Data[0] == pglogrepl.PrimaryKeepaliveMessageByteID {
			return r.takeKeepalive(message.Data[1:])
		}
		data, err := pglogrepl.ParseXLogData(message.Data[1:])
		if err != nil {
			return linkFailure(err)
		}
		return r.take(ctx, data.WALData)
	case *pgproto3.ErrorResponse:
		return linkFailure(pgconn.ErrorResponseToPgError(message))
	case *pgproto3.CopyDone, *pgproto3.CommandComplete:
		return linkFailure(errors.New("the server ended it"))
	default:
		return nil
	}
}

func (r *stream) takeKeepalive(data []byte) error {
	keepalive, err := pglogrepl.ParsePrimaryKeepaliveMessage(data)
	if err != nil {
		return linkFailure(err)
	}
	if r.open == nil {
		r.advance(lsn(keepalive.ServerWALEnd))
		r.pace.isCaughtUp = r.age(keepalive.ServerTime) < fresh
	}
	if keepalive.ReplyRequested {
		return r.confirm(r.stored.position.LSN)
	}
	return nil
}

// age tells how long ago the server's clock showed a time.
func (r *stream) age(of time.Time) time.Duration { return max(time.Since(of)+r.clockAhead, 0) }

func (r *stream) advance(to lsn) {
	if r.until.flushed != 0 {
		to = min(to, r.until.flushed)
	}
	r.through = max(r.through, to)
}

// watch ends the session if the table has changed in a way that sends no events.
func (r *stream) watch(ctx context.Context) error {
	now, err := r.look(ctx)
	if err != nil {
		return err
	}
	if r.looked = time.Now(); r.until.flushed == 0 {
		if r.Recopy || now.marks.callForCopy(r.stored.position.Marks) {
			return errAgain
		}
		if r.noteProgress() {
			r.awaited = now
		}
	}
	return r.confirm(r.stored.position.LSN)
}

func (r *stream) noteProgress() (reached bool) {
	if reached = r.through >= r.awaited.flushed; reached && !r.isRenewing {
		r.seenUntil = r.awaited.at
	}
	return reached
}

// confirm lets the server forget what is stored. Its answer shows that it is alive, and how far it has read.
func (r *stream) confirm(stored lsn) error {
	update := pglogrepl.StandbyStatusUpdate{WALWritePosition: pglogrepl.LSN(r.through), WALFlushPosition: pglogrepl.LSN(stored), ReplyRequested: true}
	update.WALApplyPosition = update.WALFlushPosition
	if err := pglogrepl.SendStandbyStatusUpdate(context.Background(), r.link, update); err != nil {
		return linkFailure(err)
	}
	return nil
}

// keepingAlive does work during which the link is not read.
func (r *stream) keepingAlive(ctx context.Context, work func() error) error {
	working, stop := context.WithCancel(ctx)
	stopped, stored := make(chan struct{}), r.stored.position.LSN
	go func() {
		defer close(stopped)
		for sleep(working, heartbeat); working.Err() == nil; sleep(working, heartbeat) {
			_ = r.confirm(stored) // the next read will fail too
		}
	}()
	err := work()
	stop()
	<-stopped
	r.heard = time.Now()
	return err
}
