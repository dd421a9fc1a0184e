package follow

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/source"
)

// copyIfNeeded leaves the history at a position from which the slot can be read.
func (s *session) copyIfNeeded(ctx context.Context) error {
	p := s.stored.position
	if p == nil {
		return s.beginAnew(ctx)
	}
	state, stateErr := s.slotState(ctx)
	now, err := s.look(ctx)
	if err := errors.Join(stateErr, err); err != nil {
		return err
	}
	if gap := s.findGap(state, now); gap != "" {
		if err := s.noteHole(ctx, gap); err != nil {
			return err
		}
		// This history may be a copy of the one that reads the slot.
		if state.confirmed > p.LSN && !state.isLost && s.Slot == "" && s.slot != s.ownSlot() {
			s.slot = s.ownSlot()
			if err := errors.Join(s.claimSlot(ctx), s.warnOfIdleSlots(ctx)); err != nil {
				return err
			}
		}
		return s.beginAnew(ctx)
	}
	switch {
	case now.marks.wereUnpublished(p.Marks):
		s.Say("%s: the table was replaced, or its publication was altered, so some changes may not have been sent, "+
			"and the history may have a hole; taking a new copy", s.table)
	case now.marks.callForCopy(p.Marks):
		s.Say("%s: its columns or partitions changed, which can change rows with no event; taking a new copy", s.table)
	case s.stored.isOvertaken:
		s.Say("%s: another command has recorded rows in %s since it was last followed; taking a new copy", s.table, s.history)
	case !s.Recopy:
		return nil
	}
	return s.renew(ctx)
}

// findGap says why the slot does not have all the changes since the stored position.
func (s *session) findGap(state slotState, now sight) string {
	switch p := s.stored.position; {
	case p.Slot != s.slot:
		return "the history was kept through the slot " + p.Slot
	case !state.exists:
		return "the slot " + s.slot + " is gone"
	case state.isLost:
		return "the server has given up the slot " + s.slot + ", most likely because it kept more than max_slot_wal_keep_size"
	case p.System != s.system || p.LSN > now.written:
		return "the server was restored, promoted or replaced"
	case state.confirmed > p.LSN:
		return fmt.Sprintf("the slot %s is at %s, ahead of the history at %s; the history was restored or undone, or another program read the slot",
			s.slot, state.confirmed, p.LSN)
	case now.marks.Publication != p.Marks.Publication:
		return "the publication " + s.slot + " was dropped"
	default:
		return s.gap
	}
}

// noteHole tells the ledger too, where status finds it, since no one may be reading the messages.
func (s *session) noteHole(ctx context.Context, cause string) error {
	hole := fmt.Errorf("%s. The history has a hole from %s UTC until now", cause, history.FormatTime(s.stored.latest.UTC()))
	s.Say("%s: %v; taking a new copy", s.table, hole)
	return s.gate.pass(ctx, s.Into.Write, false, func(db engine.Session) error {
		table, err := history.Open(ctx, db, s.history)
		if err != nil || table.Last == nil {
			return err
		}
		run := history.Run{Kind: history.Followed, Table: s.history, Settings: table.Last.Settings, Source: history.Source{Name: s.sourceName()}}
		return table.NoteRefusal(ctx, run, hole)
	})
}

// beginAnew makes the slot, and records the table as it is at the slot's start.
func (s *session) beginAnew(ctx context.Context) (err error) {
	state, err := s.slotState(ctx)
	if err == nil && state.exists && s.stored.position == nil && s.stored.key != nil {
		err = s.noteHole(ctx, "the ledger has no position in the slot "+s.slot)
	}
	if err != nil {
		return err
	}
	isNew, err := s.publish(ctx)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.remove(ctx, isNew))
		}
	}()
	if err := s.remove(ctx, false); err != nil {
		return err
	}
	s.Say("creating the slot and the publication %s at %s. The slot keeps WAL until it is read; follow --drop removes both", s.slot, s.db.Address())
	copied, at, err := s.takeCopy(ctx, true)
	if err != nil {
		return err
	}
	return errors.Join(s.recordCopy(ctx, copied, at), copied.Close())
}

// renew records a new copy in its place in the stream, after the changes that come before it.
func (s *session) renew(ctx context.Context) error {
	if _, err := s.publish(ctx); err != nil {
		return err
	}
	copied, at, err := s.takeCopy(ctx, false)
	if err != nil {
		return err
	}
	s.isRenewing = true
	if err = s.read(ctx, at); err == nil {
		err = s.recordCopy(ctx, copied, at)
	}
	if err := errors.Join(err, copied.Close()); err != nil {
		return err
	}
	return errAgain
}

// takeCopy reads the table as of a new slot's start. That slot is temporary, so a crash during
// a long copy leaves none. With keep, it becomes the history's slot once the rows are read.
func (s *session) takeCopy(ctx context.Context, keep bool) (_ *source.Copy, at sight, err error) {
	s.gate.copying.Lock()
	defer s.gate.copying.Unlock()
	if err := s.checkRoom(ctx, keep); err != nil {
		return nil, at, err
	}
	before, err := s.lookAtColumns(ctx)
	if err != nil {
		return nil, at, err
	}
	conn, err := s.db.Replication(ctx)
	if err != nil {
		return nil, at, err
	}
	defer hangUp(conn)
	waiting := time.AfterFunc(2*time.Second, func() { s.Say("%s: waiting for the transactions that are open on the server to end", s.table) })
	slot, err := pglogrepl.CreateReplicationSlot(ctx, conn, fmt.Sprint(slotPrefix, "copy_", conn.PID()), "pgoutput",
		pglogrepl.CreateReplicationSlotOptions{Temporary: true, SnapshotAction: "EXPORT_SNAPSHOT", Mode: pglogrepl.LogicalReplication})
	if waiting.Stop(); err != nil {
		return nil, at, fmt.Errorf("cannot create a slot: %w", err)
	}
	at.marks = before.marks
	if at.at, err = s.catalog.Now(ctx); err != nil {
		return nil, at, err
	}
	if err := at.flushed.Scan(slot.ConsistentPoint); err != nil {
		return nil, at, err
	}
	copied, err := source.Server{URL: s.URL, Query: s.selectRows(), Snapshot: slot.SnapshotName}.Read(ctx, s.Into.Engine)
	// To an older snapshot, a table that was rewritten looks empty.
	after, lookErr := s.look(ctx)
	if lookErr == nil && after.marks != before.marks {
		s.Say("%s: it was altered while it was copied; beginning again", s.table)
		err = errAgain
	}
	if err = errors.Join(err, lookErr); err == nil && keep {
		_, err = s.catalog.Exec(ctx, render("keep slot", map[string]string{"Temporary": s.catalog.Literal(slot.SlotName), "Slot": s.catalog.Literal(s.slot)}))
	}
	if err != nil && copied != nil {
		return nil, at, errors.Join(err, copied.Close())
	}
	return copied, at, err
}

// lookAtColumns returns marks that are no newer than the columns, and says what a copy of those cannot promise.
func (s *session) lookAtColumns(ctx context.Context) (now sight, err error) {
	if now, err = s.look(ctx); err != nil {
		return now, err
	}
	if err := s.findTable(ctx); err != nil {
		return now, err
	}
	if err := s.checkTable(ctx); err != nil {
		return now, err
	}
	if generated := s.table.Generated; generated != nil {
		s.Say("%s: replication does not send generated columns, so the history does not get %s", s.table, strings.Join(generated, ", "))
	}
	if !s.keyIsUnique() {
		s.Say("%s: no unique index keeps %s apart at every moment. If two rows come to share a key, the history shows the one that changed last",
			s.table, strings.Join(s.key, ", "))
	}
	return now, nil
}

func (s *session) checkRoom(ctx context.Context, keep bool) error {
	var free int
	needed := 1
	if keep {
		needed++
	}
	if err := engine.Scan(ctx, s.catalog, s.query("free slots"), &free); err != nil || free >= needed {
		return err
	}
	return notReached(fmt.Errorf("%s has room for %d more replication slots, and a copy needs %d; drop a slot that is not used, or raise max_replication_slots",
		s.db.Address(), free, needed))
}

func (s *session) selectRows() string {
	names := s.table.names()
	for i, name := range names {
		names[i] = s.catalog.Quote(name)
	}
	return "select " + strings.Join(names, ", ") + " from " + s.table.SQL(s.catalog)
}
