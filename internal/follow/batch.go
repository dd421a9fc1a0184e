package follow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"asof/internal/engine/postgres"
	"asof/internal/history"
	"asof/internal/report"
	"asof/internal/source"
)

// eventFields follow those of the row.
func eventFields() []postgres.Field {
	return []postgres.Field{
		{Name: history.OperationColumn, Type: pgtype.TextOID, Modifier: -1},
		{Name: history.TimeColumn, Type: pgtype.TimestamptzOID, Modifier: -1},
		{Name: history.SequenceColumn, Type: pgtype.TextOID, Modifier: -1},
		{Name: history.UnchangedColumn, Type: pgtype.TextOID, Modifier: -1},
	}
}

// batch has the events that are not recorded yet, in a file. They all have the same columns.
type batch struct {
	spool        *postgres.Spool
	fields       []postgres.Field
	events, size int64
	// latest is the time of the latest event.
	latest time.Time
	// begun and oldest, the first event's commit, are on this machine's clock.
	begun, oldest time.Time
}

func (b *batch) discard() (err error) {
	if b.spool != nil {
		err = b.spool.Close()
	}
	*b = batch{}
	return err
}

func (r *stream) beginBatch(ctx context.Context, fields []postgres.Field) (err error) {
	r.batch = batch{fields: fields, begun: time.Now()}
	r.batch.spool, err = postgres.NewSpool(ctx, r.catalog, slices.Concat(fields, eventFields()), filepath.Join(r.folder, "events"), r.Into.Engine)
	return err
}

// add takes an event of the open transaction's latest change.
func (r *stream) add(ctx context.Context, operation string, row [][]byte, unchanged []byte) error {
	b := &r.batch
	if operation != history.Truncate && r.layout.lacksKey(row) && cmp.Or(history.BadKeys(r.History.BadKeys), r.stored.badKeys) == history.SkipBadKeys {
		r.keyless++
		return nil
	}
	if b.spool == nil {
		if err := r.beginBatch(ctx, r.layout.fields); err != nil {
			return err
		}
		b.oldest = r.open.committed
	}
	row = append(row, []byte(operation), r.open.spelledTime, r.open.sequence(), unchanged)
	for _, cell := range row {
		b.size += int64(len(cell)) + 1
	}
	b.events, b.latest = b.events+1, later(b.latest, r.open.time)
	return b.spool.Add(ctx, row)
}

// flush records the batch, which may be empty. If it ends within a transaction, the position
// stays before that. The history then knows the events that come again by their sequence.
func (r *stream) flush(ctx context.Context) error {
	b := &r.batch
	if b.spool == nil {
		if err := r.beginBatch(ctx, r.table.Fields); err != nil {
			return err
		}
	}
	dump, err := b.spool.Finish(ctx)
	if err != nil {
		return err
	}
	next := *r.stored.position
	next.LSN, next.Floor = r.through, r.floor
	r.noteProgress()
	rows := &source.Copy{Dump: dump, At: later(later(b.latest, r.seenUntil), r.stored.latest)}
	var recorded Batch
	err = r.keepingAlive(ctx, func() (err error) {
		recorded, err = r.record(ctx, history.Followed, rows, next)
		return err
	})
	if refusal, ok := errors.AsType[*history.Refusal](err); ok && refusal.NullKey {
		return fmt.Errorf("%w; to pass over such rows, run again with --bad-keys skip", err)
	} else if err != nil {
		return err
	}
	if r.keyless > 0 {
		recorded.Notes, r.keyless = append(recorded.Notes, "skipped "+report.Counted(r.keyless, "event")+" with a NULL key"), 0
	}
	if b.events > 0 {
		recorded.Behind = time.Since(b.oldest)
	}
	r.pace.noteRun(b.events > 0)
	return errors.Join(r.confirm(next.LSN), r.Recorded(recorded), b.discard())
}
