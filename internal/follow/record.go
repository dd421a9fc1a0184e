package follow

import (
	"bytes"
	"context"
	"encoding/json"
	"time"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/source"
	"asof/internal/track"
)

// clockSkew is how far the history's latest run may be ahead of the server's clock.
const clockSkew = time.Minute

func (s *session) recordCopy(ctx context.Context, copied *source.Copy, at sight) error {
	if latest := s.stored.latest; latest.Sub(at.at) > clockSkew {
		return refuse("the history %s has a run at %s UTC, later than the server's clock; check both", s.history, history.FormatTime(latest.UTC()))
	}
	copied.At = later(at.at, s.stored.latest.Add(time.Microsecond)).UTC()
	next := position{Slot: s.slot, Table: s.table.String(), System: s.system, LSN: at.flushed, Copied: copied.At, Floor: copied.At, Marks: at.marks}
	batch, err := s.record(ctx, history.Extract, copied, next)
	if err != nil {
		return err
	}
	s.Recopy, s.gap = false, ""
	return s.Recorded(batch)
}

// record makes one run, which moves the history to the next position.
func (s *session) record(ctx context.Context, kind history.Kind, rows *source.Copy, next position) (batch Batch, err error) {
	began, how := time.Now(), track.Followed{Kind: kind}
	next.At = rows.At.UTC()
	if how.Position, err = json.Marshal(next); err != nil {
		return batch, err
	}
	options := s.History
	if options.Key == nil {
		options.Key = s.key
	}
	rows.Name, rows.Table = s.sourceName(), s.table.Name
	batch = Batch{Table: s.history, Kind: kind, LSN: next.LSN.String()}
	err = s.gate.pass(ctx, s.Into.Write, kind == history.Followed, func(db engine.Session) (err error) {
		how.Before = func(ctx context.Context) error { return s.checkStored(ctx, db) }
		batch.Result, err = track.Record(ctx, db, how.Extract(rows, options), options)
		return err
	})
	if err != nil {
		return batch, err
	}
	s.stored = stored{position: &next, encoded: how.Position, key: s.key, badKeys: s.stored.badKeys, latest: later(s.stored.latest, rows.At)}
	s.isUnderWay, s.pause, batch.Took = true, 0, time.Since(began)
	return batch, nil
}

// checkStored notices a history that another command has moved, since the database is not held between runs.
func (s *session) checkStored(ctx context.Context, db engine.Session) error {
	now, err := readStored(ctx, db, s.history)
	if err == nil && (!bytes.Equal(now.encoded, s.stored.encoded) || now.isOvertaken != s.stored.isOvertaken) {
		s.Say("%s: another command has changed the history %s", s.table, s.history)
		return errAgain
	}
	return err
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
