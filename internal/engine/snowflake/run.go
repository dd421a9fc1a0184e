package snowflake

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"asof/internal/engine"
)

// run is the work on one history, from Begin to its end.
type run struct {
	session *session
	table   engine.Relation
	lock    *lock
	// version marks the state of the history that the run has read. It is nil once the run itself has changed that.
	version *string
	// isWriting is set while Together is at work, and followsHook until the state after a hook is noted.
	isWriting, followsHook bool

	// written are the steps in the open transaction, and closing those that must follow its commit.
	written, closing []step
	// takeBack undoes the DDL that came before it.
	takeBack []string
	// drafts is not nil once the run writes to copies.
	drafts []*draft
}

func (r *run) begin(ctx context.Context) (err error) {
	if r.session.db.options.ReadOnly {
		return nil
	}
	if r.lock, err = r.session.db.lock(ctx, r.table); err != nil {
		return fmt.Errorf("cannot lock %s: %w", r.table, err)
	}
	return r.checkUnchanged(ctx)
}

// checkUnchanged notices a writer that takes no lock, as dbt takes none. Its first call notes the state.
func (r *run) checkUnchanged(ctx context.Context) error {
	s := r.session
	var now string
	if err := engine.Scan(ctx, s, render("version", s.Literal(r.table.SQL(s))), &now); err != nil {
		if _, absent := s.send(ctx, render("no rows", "select * from "+r.table.SQL(s))); !isMissing(absent) {
			return err
		}
	}
	if r.version != nil && *r.version != now {
		return fmt.Errorf("something else wrote to %s during this run, which has therefore recorded nothing; run it again", r.table)
	}
	r.version = &now
	return nil
}

// makeWayForHook comes before a user's statement that writes. One that follows the run's writes
// joins their transaction if it is DML. Anything else might commit them unchecked, so they are finished first.
func (r *run) makeWayForHook(ctx context.Context, verb string) error {
	err := r.publishDrafts(ctx)
	if r.version, r.followsHook = nil, !r.session.isOpen; err != nil || isDML(verb) {
		return err
	}
	return r.finish(ctx)
}

func (r *run) finish(ctx context.Context) error {
	s := r.session
	if err := r.publishDrafts(ctx); err != nil || !s.isOpen {
		return err
	}
	if err := r.lock.renew(ctx); err != nil {
		return err
	}
	closing := r.closing
	r.written, r.closing, r.takeBack = nil, nil, nil // a commit that seems to fail may yet have happened
	if err := s.commit(ctx); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if err := r.perform(closing, s.executor(ctx)); err != nil {
		return fmt.Errorf("the run is recorded, but asof %w", err)
	}
	return nil
}

// end follows the commit or the rollback. DDL is taken back only under the lock, since another run may have built on it.
func (r *run) end(ctx context.Context) (err error) {
	if r.lock == nil {
		return nil
	}
	defer r.lock.release()
	if s := r.session; r.takeBack != nil && !s.isOpen && r.lock.renew(ctx) == nil {
		for _, statement := range slices.Backward(r.takeBack) {
			_, failure := s.Exec(ctx, statement)
			err = errors.Join(err, failure)
		}
	}
	return err
}
