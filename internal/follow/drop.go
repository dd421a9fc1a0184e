package follow

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"asof/internal/engine"
	"asof/internal/engine/postgres"
)

// Drop removes from the source what following made there. The history stays.
func Drop(ctx context.Context, options Options) error {
	options.Once = true
	if options.Tables == nil && options.Slot != "" {
		options.Tables = []string{options.Slot}
	}
	return options.forEachTable(ctx, func(f *follower, ctx context.Context) error { return f.connected(ctx, (*session).drop) })
}

func (s *session) drop(ctx context.Context) (err error) {
	if err := s.connectForReplication(ctx); err != nil {
		return err
	}
	defer hangUp(s.link)
	names, err := s.slotsToDrop(ctx)
	if err != nil {
		return err
	}
	found := false
	for _, s.slot = range names {
		if err := s.claimSlot(ctx); err != nil {
			return err
		}
		state, stateErr := s.slotState(ctx)
		now, err := s.look(ctx)
		if err := errors.Join(stateErr, err); err != nil {
			return err
		}
		if state.exists {
			if err := s.remove(ctx, false); err != nil {
				return err
			}
			s.Say("dropped the slot %s at %s", s.slot, s.db.Address())
		}
		if now.marks.Publication != 0 {
			if err := s.remove(ctx, true); err != nil {
				return fmt.Errorf("%w; have its owner run: drop publication %s", err, s.slot)
			}
			s.Say("dropped the publication %s", s.slot)
		}
		found = found || state.exists || now.marks.Publication != 0
	}
	if !found {
		s.Say("there is nothing to drop: %s has no slot or publication %s", s.db.Address(), names[0])
	}
	return s.warnOfIdleSlots(ctx)
}

// slotsToDrop does not need the table to exist any more.
func (s *session) slotsToDrop(ctx context.Context) ([]string, error) {
	if s.Slot != "" {
		s.table.Name = s.Slot // the queries need some name
		return []string{s.Slot}, nil
	}
	var err error
	if s.table.Table, err = postgres.FindTable(ctx, s.catalog, s.asked); err != nil {
		s.table.Relation = engine.ParseRelation(s.asked)
	}
	if s.history = s.History.HistoryOf(s.table.Name); s.table.Schema == "" {
		s.History.As = s.history.String() // there is no schema by which to tell it from a namesake
	}
	if err := s.recall(ctx); err != nil {
		return nil, err
	}
	return slices.Compact([]string{s.slot, s.ownSlot()}), nil
}
