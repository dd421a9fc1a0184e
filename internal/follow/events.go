package follow

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pglogrepl"

	"asof/internal/engine/postgres"
	"asof/internal/history"
)

// transaction is one whose changes are arriving.
type transaction struct {
	time        time.Time
	spelledTime []byte
	// committed is on this machine's clock.
	committed time.Time
	// prefix and changes make a sequence.
	prefix  string
	changes int64
	// holders is nil if the server keeps the key unique.
	holders holders
}

// sequence is the same for the delete and the upsert that a change of key comes to.
func (t *transaction) sequence() []byte { return fmt.Appendf(nil, "%s%09x", t.prefix, t.changes) }

// layout is the table's columns at one place in the stream.
type layout struct {
	fields []postgres.Field
	// key and identity are places in fields.
	key, identity []int
}

// take handles one message of pgoutput.
func (r *stream) take(ctx context.Context, data []byte) error {
	message, err := pglogrepl.Parse(data)
	if err != nil {
		return linkFailure(err)
	}
	followed := r.stored.position.Marks.Table
	switch m := message.(type) {
	case *pglogrepl.BeginMessage:
		r.begin(m)
	case *pglogrepl.CommitMessage:
		r.commit(m)
	case *pglogrepl.RelationMessage:
		if m.RelationID == followed {
			return r.takeColumns(ctx, m)
		}
	case *pglogrepl.InsertMessage:
		if m.RelationID == followed {
			return r.change(ctx, nil, m.Tuple)
		}
	case *pglogrepl.UpdateMessage:
		if m.RelationID == followed && m.OldTuple == nil { // the identity is as it was
			return r.change(ctx, m.NewTuple, m.NewTuple)
		} else if m.RelationID == followed {
			return r.change(ctx, m.OldTuple, m.NewTuple)
		}
	case *pglogrepl.DeleteMessage:
		if m.RelationID == followed {
			return r.change(ctx, m.OldTuple, nil)
		}
	case *pglogrepl.TruncateMessage:
		if slices.Contains(m.RelationIDs, followed) {
			clear(r.open.holders)
			r.open.changes++
			return r.add(ctx, history.Truncate, r.layout.newRow(), nil)
		}
	}
	return nil
}

func (r *stream) begin(m *pglogrepl.BeginMessage) {
	if r.until.flushed != 0 && lsn(m.FinalLSN) >= r.until.flushed {
		r.advance(r.until.flushed)
		return
	}
	age := r.age(m.CommitTime)
	r.pace.isCaughtUp = age < fresh
	// The clock is read a moment after a copy's snapshot is taken, so a change that is not in the copy may seem older.
	at := later(m.CommitTime, r.floor.Add(time.Microsecond)).UTC()
	r.open = &transaction{
		time: at, spelledTime: at.AppendFormat(nil, "2006-01-02 15:04:05.999999+00"), committed: time.Now().Add(-age),
		// After a copy, the LSNs may be those of another server.
		prefix: fmt.Sprintf("%014x-%016x-", r.stored.position.Copied.UnixMicro(), uint64(m.FinalLSN)),
	}
	if !r.keyIsUnique() {
		r.open.holders = holders{}
	}
}

func (r *stream) commit(m *pglogrepl.CommitMessage) {
	if !r.open.time.Equal(m.CommitTime) {
		r.floor = r.open.time
	}
	r.open = nil
	r.advance(lsn(m.TransactionEndLSN))
}

// takeColumns ends the batch if the columns are others now.
func (r *stream) takeColumns(ctx context.Context, m *pglogrepl.RelationMessage) error {
	l := &layout{}
	for i, c := range m.Columns {
		l.fields = append(l.fields, postgres.Field{Name: c.Name, Type: c.DataType, Modifier: c.TypeModifier})
		if c.Flags&1 != 0 && r.partitionsTell(c.Name) {
			l.identity = append(l.identity, i)
		}
	}
	for _, name := range r.key {
		l.key = append(l.key, indexOfName(fieldNames(l.fields), name))
	}
	hidesKey := slices.ContainsFunc(l.key, func(i int) bool { return !slices.Contains(l.identity, i) })
	if r.batch.events > 0 && (hidesKey || !slices.Equal(l.fields, r.batch.fields)) {
		if err := r.flush(ctx); err != nil {
			return err
		}
	}
	if r.layout = l; hidesKey {
		r.gap = "for a time, its replica identity did not hold the key"
		return errAgain
	}
	return nil
}

// partitionsTell is false for a column of the identity whose old value some partition does not send.
func (r *stream) partitionsTell(column string) bool {
	return !slices.ContainsFunc(r.table.Members[1:], func(m member) bool { return !m.IsFull && !slices.Contains(m.Identity, column) })
}

// newRow has room for the event's own cells.
func (l *layout) newRow() [][]byte { return make([][]byte, len(l.fields), len(l.fields)+4) }

func (l *layout) lacksKey(row [][]byte) bool {
	return !slices.ContainsFunc(l.key, func(i int) bool { return row[i] != nil })
}

// change turns an insert, an update or a delete into events.
func (r *stream) change(ctx context.Context, before, after *pglogrepl.TupleData) error {
	l := r.layout
	r.open.changes++
	old, _ := l.cells(before, nil)
	row, unchanged := l.cells(after, old)
	keepsKey := old != nil && row != nil && !slices.ContainsFunc(l.key, func(i int) bool {
		return !bytes.Equal(old[i], row[i]) || (old[i] == nil) != (row[i] == nil)
	})
	isOusted := r.open.holders.note(l, old, row, keepsKey)
	if len(r.open.holders) > mostHolders {
		r.open.holders, r.Recopy = nil, true
	}
	if isOusted && keepsKey {
		return nil
	}
	if old != nil && !keepsKey && !isOusted {
		key := l.newRow()
		for _, i := range l.key {
			key[i] = old[i]
		}
		if err := r.add(ctx, history.Delete, key, nil); err != nil {
			return err
		}
	}
	if row == nil {
		return nil
	}
	return r.add(ctx, history.Upsert, row, unchanged)
}

// cells reads a tuple. A large value that an update did not change is left out of it, and
// is taken from the old row if that has it. Otherwise its column is named in unchanged.
func (l *layout) cells(tuple *pglogrepl.TupleData, old [][]byte) (row [][]byte, unchanged []byte) {
	if tuple == nil {
		return nil, nil
	}
	row = l.newRow()
	for i, c := range tuple.Columns {
		switch {
		case c.DataType != pglogrepl.TupleDataTypeToast:
			row[i] = c.Data
		case old != nil && old[i] != nil:
			row[i] = old[i]
		default:
			unchanged = append(append(unchanged, '|'), l.fields[i].Name...)
		}
	}
	if unchanged != nil {
		unchanged = append(unchanged, '|')
	}
	return row, unchanged
}
