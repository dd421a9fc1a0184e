package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/project"
)

// findHistories names a project's snapshots, taken or not, and the histories tracked in its target's schema.
// Other schemas may be other people's there, so only without a project are they searched too.
// Of the tracked histories that were dropped, it gives the places.
func (k *asker) findHistories(ctx context.Context, session engine.Session) (names []string, dropped []engine.Relation, err error) {
	var found history.Found
	if k.project == nil {
		found, err = history.FindAll(ctx, session)
	} else {
		found, err = history.Find(ctx, session)
	}
	for _, n := range k.nodes() {
		if n.Kind == project.Snapshot {
			names = append(names, n.Name)
			isOwn := func(place engine.Relation) bool { return strings.EqualFold(place.Name, n.Relation.Place().Name) }
			found.Kept = slices.DeleteFunc(found.Kept, func(place engine.Relation) bool { return isOwn(place) || place.Name == n.Name })
			found.Dropped = slices.DeleteFunc(found.Dropped, isOwn)
		}
	}
	slices.Sort(names)
	for _, place := range found.Kept {
		// A table that was only repaired has a ledger too, and so has one whose every run was undone.
		if table, unreadable := history.Open(ctx, session, place); unreadable != nil || table.Last != nil {
			names = append(names, place.String())
		}
	}
	return names, found.Dropped, err
}

// everyHistory leaves out those that were dropped.
func (k *asker) everyHistory(ctx context.Context, session engine.Session) ([]string, error) {
	names, _, err := k.findHistories(ctx, session)
	return names, err
}

var errNoHistory = errors.New("no history is recorded here, and no project names one; begin one with 'asof track', or name a table")

// eachHistory visits some histories, each with the session in its first zone. It fails if there is none.
func eachHistory(ctx context.Context, session engine.Session, names []string, visit func(name string)) error {
	if len(names) == 0 {
		return wrongCall{errNoHistory}
	}
	zone, err := session.Zone(ctx)
	for _, name := range names {
		if err = cmp.Or(err, session.SetZone(ctx, zone)); err == nil {
			visit(name)
		}
	}
	return cmp.Or(ctx.Err(), err)
}

// presentSettings are those that the next run would have. A snapshot's table may be yet to come.
func (k *asker) presentSettings(ctx context.Context, session engine.Session, name string) (*history.Table, history.Settings, error) {
	if n := k.snapshot(name); n != nil {
		return openSnapshot(ctx, session, n)
	}
	table, settings, err := k.findHistory(ctx, session, name)
	if err == nil && table.Last != nil {
		settings = table.Last.Settings
	} else if err == nil && !table.Has(history.Ledger) {
		err = fmt.Errorf("asof has recorded no run of %s; 'asof verify' checks any table", table.Relation)
	}
	return table, settings, err
}
