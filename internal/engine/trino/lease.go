package trino

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"asof/internal/engine"
)

const leasePurpose = "lease"

// lease is a run's claim on a history: a table beside it, whose comment the run keeps
// renewing. The comment also says how far the run's writes have come.
type lease struct {
	table engine.Relation
	stop  func()
	// rounds counts the lists of statements that the table holds.
	rounds int

	mutex sync.Mutex
	claim claim
}

// claim is the comment of a lease.
type claim struct {
	Until    time.Time
	Progress progress `json:",omitzero"`
}

// acquire waits until no other run holds the table. Each claimant first shows its own
// lease and then looks for others, so of two that race at least one sees the other.
// It returns the schema's entries, if they are still so.
func (r *run) acquire(ctx context.Context) ([]engine.Entry, error) {
	s := r.session
	for round := 0; ; round++ {
		began := time.Now()
		if err := r.claim(ctx); err != nil {
			return nil, err
		}
		entries, err := s.entries(ctx, r.table)
		if err != nil {
			return nil, err
		}
		expired, isHeld, err := r.otherLeases(ctx, entries)
		switch {
		case err != nil:
			return nil, err
		case !isHeld && expired == nil:
			return entries, r.takeOver(ctx, nil, entries)
		case !isHeld:
			return nil, r.takeOver(ctx, expired, entries)
		}
		if err := r.release(ctx); err != nil {
			return nil, err
		}
		if waiting := s.db.options.Waiting; waiting != nil && round == 0 {
			waiting(r.name)
		}
		if err := pause(ctx, time.Second/2+rand.N(2*time.Second+3*time.Since(began))); err != nil { // so that a slow server's claimants part too
			return nil, err
		}
	}
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}

func (r *run) claim(ctx context.Context) error {
	s := r.session
	l := &lease{table: s.scratchTable(r.table, leasePurpose), stop: func() {}}
	r.lease = l
	create := fmt.Sprintf("create or replace table %s (round integer, statements varchar) comment %s", l.table.SQL(s), r.comment())
	_, err := s.exec(ctx, create)
	if hasCode(err, "SCHEMA_NOT_FOUND") || hasCode(err, "NOT_FOUND") {
		_, uncreated := s.exec(ctx, s.CreateSchema(r.table)) // which also fails if another run was quicker
		if _, err = s.exec(ctx, create); err != nil && uncreated != nil {
			err = uncreated
		}
	}
	if err != nil {
		return err
	}
	renewing, stop := context.WithCancel(context.WithoutCancel(ctx))
	var renewal sync.WaitGroup
	l.stop = func() { stop(); renewal.Wait() }
	renewal.Go(func() {
		for pause(renewing, s.db.options.Lease/4) == nil {
			_ = r.note(context.WithoutCancel(ctx), func(*progress) {}) // the next step of the run finds out if the lease is lost
		}
	})
	return nil
}

func (r *run) comment() string {
	l := r.lease
	l.claim.Until = r.session.db.clock().Add(r.session.db.options.Lease).UTC()
	encoded, _ := json.Marshal(l.claim) // plain data, which always encodes
	return dialect{}.Literal(string(encoded))
}

// note renews the lease, with a change to its progress. It fails if another run has taken over.
func (r *run) note(ctx context.Context, change func(*progress)) error {
	l := r.lease
	l.mutex.Lock()
	defer l.mutex.Unlock()
	change(&l.claim.Progress)
	_, err := r.session.db.pool.ExecContext(ctx, "comment on table "+l.table.SQL(r.session)+" is "+r.comment())
	if err = translate(ctx, err); hasCode(err, "TABLE_NOT_FOUND") {
		return errLeaseLost
	}
	return err
}

var errLeaseLost = errors.New("this run was silent for so long that another has taken over the table; run it again")

func (r *run) release(ctx context.Context) error {
	if r.lease == nil {
		return nil
	}
	r.lease.stop()
	err := r.session.drop(ctx, r.lease.table.SQL(r.session))
	r.lease = nil
	return err
}

func (r *run) otherLeases(ctx context.Context, entries []engine.Entry) (expired []*lease, isHeld bool, err error) {
	for _, entry := range entries {
		parts := scratchName.FindStringSubmatch(entry.Name)
		if parts == nil || parts[1] != hashOf(r.table) || parts[2] == r.session.token || parts[3] != leasePurpose {
			continue
		}
		other := &lease{table: r.table.Beside(entry.Name)}
		asked := r.session.db.clock()
		comment, err := r.session.Comment(ctx, other.table)
		if err != nil {
			return nil, false, err
		}
		// One without a comment has just been given up, and the next round shows what its run left.
		if isRead := json.Unmarshal([]byte(comment), &other.claim) == nil; !isRead || other.claim.Until.After(asked) {
			return nil, true, nil
		}
		expired = append(expired, other)
	}
	return expired, false, nil
}

func (r *run) takeOver(ctx context.Context, expired []*lease, entries []engine.Entry) error {
	s := r.session
	for _, other := range expired {
		if _, err := r.settle(ctx, other); err != nil {
			return fmt.Errorf("cannot finish the run that was cut short: %w; to go on without its line in the ledger, drop the table %s", err, other.table)
		}
		if err := s.drop(ctx, other.table.SQL(s)); err != nil {
			return err
		}
	}
	s.sweep(ctx, r.table, entries)
	return nil
}
