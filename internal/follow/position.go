package follow

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pglogrepl"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/track"
)

// position is a history's place in the stream. Each run stores it in the ledger.
type position struct {
	Slot  string `json:"slot"`
	Table string `json:"table"`
	// System names the server's WAL, in which alone LSN has a meaning.
	System string `json:"system"`
	// LSN is past every transaction that is recorded whole.
	LSN lsn `json:"lsn"`
	// At is the time of the run.
	At time.Time `json:"at"`
	// Copied is the time of the latest copy, and Marks has the table as it was then.
	Copied time.Time `json:"copied"`
	Marks  marks     `json:"marks"`
	// Floor is a time that each later transaction must be dated after.
	Floor time.Time `json:"floor"`
}

// lsn is stored as the server spells it.
type lsn pglogrepl.LSN

func (l lsn) String() string { return pglogrepl.LSN(l).String() }

func (l lsn) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

func (l *lsn) UnmarshalText(text []byte) error { return l.Scan(text) }

func (l *lsn) Scan(value any) error { return (*pglogrepl.LSN)(l).Scan(value) }

// stored is what the history says of itself.
type stored struct {
	// position is nil if the ledger has none, and encoded is the same as it stands there.
	position *position
	encoded  json.RawMessage
	key      []string
	badKeys  history.BadKeys
	// latest is the time of the latest run, and isOvertaken is set if that brought rows from another source.
	latest      time.Time
	isOvertaken bool
}

func readStored(ctx context.Context, db engine.Session, name engine.Relation) (s stored, err error) {
	table, err := history.Open(ctx, db, name)
	if err != nil || table.Last == nil {
		return s, err
	}
	s.key, s.badKeys, s.latest = table.Last.Settings.Key, table.Last.Settings.BadKeys, table.Last.At
	if s.encoded, err = track.PositionOf(table.Last); err == nil && s.encoded != nil {
		err = json.Unmarshal(s.encoded, &s.position)
	}
	if err != nil {
		return s, fmt.Errorf("cannot read the position in the ledger of %s: %w", name, err)
	}
	s.isOvertaken = s.position != nil && s.latest.After(s.position.At) && (table.Last.Kind == history.Extract || table.Last.Kind == history.Events)
	return s, nil
}

// recall reads what is stored, and with that settles the slot's name.
func (s *session) recall(ctx context.Context) error {
	err := s.gate.pass(ctx, s.Into.Read, false, func(db engine.Session) (err error) {
		s.stored, err = readStored(ctx, db, s.history)
		return err
	})
	p := s.stored.position
	switch {
	case err != nil:
		return err
	case p != nil && p.Table != s.table.String() && s.History.As == "":
		return WrongCall{fmt.Errorf("the history %s follows %s; name another with --as, or this one to go on with it", s.history, p.Table)}
	case s.slot != "":
	case s.Slot != "":
		s.slot = s.Slot
	case p != nil:
		s.slot = p.Slot
	default:
		s.slot = s.ownSlot()
	}
	return nil
}
