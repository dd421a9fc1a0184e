package trino

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"asof/internal/engine"
)

// run is what stands in for a transaction on a history.
type run struct {
	session *session
	// name is the history as Begin was given it, and table the same in full.
	name, table engine.Relation
	lease       *lease
	// base is the snapshot that the run has read; zero if there is no history yet.
	base  int64
	draft *draft
	// isWriting is set while Together is at work.
	isWriting bool
	// listed has the schema's entries as Begin saw them, until the run sends anything more.
	listed []engine.Entry
	// isBehind is set while the lease and base are still those from before the last publication.
	isBehind bool
}

// Begin takes the table's lease. Only the statements that Together runs are all or nothing.
func (s *session) Begin(ctx context.Context, table engine.Relation) error {
	if len(s.scratch) == 0 && ageOf(s.token) > time.Hour {
		s.token = newToken() // or a long session's scratch tables would look forgotten
	}
	if table.Name == "" {
		return nil
	}
	r := &run{session: s, name: table, table: s.qualified(table)}
	s.run = r
	listed, err := r.acquire(ctx)
	if err == nil {
		err = r.readBase(ctx)
	}
	if r.base != 0 == slices.Contains(listed, engine.Entry{Name: r.table.Name}) { // or dbt has made it in between
		r.listed = listed
	}
	if err != nil {
		return errors.Join(fmt.Errorf("cannot lock %s: %w", table, err), s.Rollback())
	}
	return nil
}

func (r *run) readBase(ctx context.Context) (err error) {
	s := r.session
	if r.base, err = s.snapshot(ctx, r.table.SQL(s)); r.base != 0 || err != nil {
		return err
	}
	if own, err := s.snapshot(ctx, r.lease.table.SQL(s)); own != 0 || err != nil {
		return err
	}
	return fmt.Errorf("the catalog %s is not one of Iceberg tables, which a history on Trino must be", r.table.Database)
}

// catchUp comes before each statement. Most runs end with their publication, and are spared what it does.
func (r *run) catchUp(ctx context.Context) error {
	if r == nil {
		return nil
	}
	if r.listed = nil; !r.isBehind {
		return nil
	}
	if err := r.note(ctx, func(*progress) {}); err != nil {
		return err
	}
	r.isBehind = false
	return r.readBase(ctx)
}

// keepsForNow holds for the drop of a scratch table that the lease may still name. It is dropped with the lease.
func (r *run) keepsForNow(statement string) bool {
	verb, table := engine.Target(statement)
	return r != nil && r.isBehind && verb == "drop" && r.session.isScratch(table) && strings.Contains(table, hashOf(r.table))
}

func (r *run) isHistory(table string) bool {
	return strings.EqualFold(table, r.name.SQL(r.session)) || strings.EqualFold(table, r.table.SQL(r.session))
}

// noticeHook lets a hook write to the history without making the run stale.
func (r *run) noticeHook(ctx context.Context, statement string) error {
	if r == nil || r.isWriting {
		return nil
	}
	_, table := engine.Target(statement)
	if parts := strings.Split(table, "."); !strings.EqualFold(strings.Trim(parts[len(parts)-1], `"`), r.table.Name) {
		return nil
	}
	return r.readBase(ctx)
}

// guard is a condition that fails its statement if the history is no longer as the run read it.
func (r *run) guard() string {
	if r == nil || r.draft != nil {
		return "true"
	}
	stale := fmt.Sprintf("something else wrote to %s during this run, which has therefore recorded nothing; run it again", r.name)
	return fmt.Sprintf("if(%s = %d, true, fail(%s))", currentSnapshot(r.table.SQL(r.session)), r.base, dialect{}.Literal(stale))
}

func (s *session) Commit(ctx context.Context) error {
	if r := s.run; r != nil && !r.isClean() {
		if err := s.Together(ctx, engine.Write{}, nil); err != nil {
			return err
		}
	}
	return s.Rollback()
}

// Rollback cannot take back what Together has published, or what ran outside it.
func (s *session) Rollback() error {
	ctx, r := context.Background(), s.run
	if r == nil {
		return nil
	}
	if r.lease != nil {
		r.draft = nil
		r.lease.stop()
		_, err := r.settle(ctx, r.lease)
		if err != nil || r.release(ctx) != nil { // the lease lapses, and it and the scratch tables stay for the next run
			if s.run, s.scratch, s.token = nil, nil, newToken(); err != nil {
				return fmt.Errorf("cannot tidy up, which the next run on %s will do: %w", r.name, err)
			}
		}
	}
	s.run = nil
	s.dropScratch(ctx, "asof_"+hashOf(r.table))
	return nil
}
