package follow

import (
	"context"
	"encoding/json"
	"time"

	"asof/internal/engine"
)

// marks show what can change a table's rows, or keep its changes from arriving, with no event.
type marks struct {
	Table uint32 `json:"table"`
	// Shape is a hash of the columns, their enums, the replica identity, and the partitions with their files.
	Shape string `json:"shape"`
	// File changes with a rewrite, which may be a mere VACUUM FULL, and Altered with any change to a
	// column. ALTER TYPE ... USING changes both, and may leave the shape as it was.
	File    uint32 `json:"file"`
	Altered string `json:"altered"`
	// Published changes with the publication's options, and is empty if it lacks the table.
	Publication uint32 `json:"publication"`
	Published   string `json:"published"`
}

// callForCopy reports whether the rows may differ from what the events since then have told.
func (m marks) callForCopy(then marks) bool {
	return m.wereUnpublished(then) || m.Shape != then.Shape || m.File != then.File && m.Altered != then.Altered
}

func (m marks) wereUnpublished(then marks) bool {
	return m.Table != then.Table || m.Publication != then.Publication || m.Published != then.Published
}

// sight is the source at one moment.
type sight struct {
	at time.Time
	// flushed is how far replication can read, and written how far the WAL goes.
	flushed, written lsn
	marks            marks
}

func (s *session) look(ctx context.Context) (now sight, err error) {
	ctx, cancel := context.WithTimeout(ctx, longestSilence)
	defer cancel()
	var encoded []byte
	if err := engine.Scan(ctx, s.catalog, s.query("look"), &now.at, &now.flushed, &now.written, &encoded); err != nil {
		return now, err
	}
	s.clockAhead = time.Until(now.at)
	return now, json.Unmarshal(encoded, &now.marks)
}

// lookWhenFlushed waits for commits made with synchronous_commit off. By default
// they are flushed within 600 ms. What an open transaction wrote may never be.
func (s *session) lookWhenFlushed(ctx context.Context) (sight, error) {
	const patience, step = 700 * time.Millisecond, 25 * time.Millisecond
	first, err := s.look(ctx)
	now := first
	for err == nil && now.flushed < first.written && now.at.Sub(first.at) < patience {
		sleep(ctx, step)
		now, err = s.look(ctx)
	}
	return now, err
}
