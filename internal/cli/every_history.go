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

// everyHistory names a project's snapshots, taken or not, and the histories tracked in its target's
// schema. Other schemas may be other people's there, so only without a project are they searched too.
func (k *asker) everyHistory(ctx context.Context, session engine.Session) (names []string, err error) {
	// A table that was only repaired has a ledger too, and so has one whose every run was undone.
	hasNoRun := func(place engine.Relation) bool {
		table, err := history.Open(ctx, session, place)
		return err == nil && table.Last == nil
	}
	if k.project == nil {
		all, err := history.ListAll(ctx, session, history.List)
		for _, place := range slices.DeleteFunc(all, hasNoRun) {
			names = append(names, place.String())
		}
		return names, err
	}
	tracked, err := history.List(ctx, session, engine.Relation{})
	tracked = slices.DeleteFunc(tracked, func(name string) bool { return hasNoRun(engine.Relation{Name: name}) })
	for _, n := range k.nodes() {
		if n.Kind == project.Snapshot {
			names = append(names, n.Name)
			tracked = slices.DeleteFunc(tracked, func(name string) bool { return name == n.Name || name == n.Relation.Place().Name })
		}
	}
	slices.Sort(names)
	return append(names, tracked...), err
}

// droppedHistories are the tracked ones whose ledger is left, in the places that everyHistory searches.
func (k *asker) droppedHistories(ctx context.Context, session engine.Session) (places []engine.Relation, err error) {
	if k.project == nil {
		return history.ListAll(ctx, session, history.ListDropped)
	}
	names, err := history.ListDropped(ctx, session, engine.Relation{})
	for _, name := range names {
		isSnapshot := func(n *project.Node) bool {
			return n.Kind == project.Snapshot && strings.EqualFold(n.Relation.Place().Name, name)
		}
		if !slices.ContainsFunc(k.nodes(), isSnapshot) {
			places = append(places, engine.Relation{Name: name})
		}
	}
	return places, err
}

// snapshot finds the project's snapshot that a table belongs to, or nil.
func (k *asker) snapshot(name string) *project.Node {
	for _, n := range k.nodes() {
		if n.Kind == project.Snapshot && (n.Name == name || strings.EqualFold(n.Relation.Place().String(), name)) {
			return n
		}
	}
	return nil
}

var errNoHistory = errors.New("asof has recorded no history here, and no project names one; begin one with 'asof track', or name a table")

// eachHistory visits every history, each with the session in its first zone. It fails if there is none.
func (k *asker) eachHistory(ctx context.Context, session engine.Session, visit func(name string)) error {
	names, err := k.everyHistory(ctx, session)
	if err != nil {
		return err
	}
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
	n := k.snapshot(name)
	if n == nil {
		table, settings, err := k.findHistory(ctx, session, name)
		if err == nil && table.Last != nil {
			settings = table.Last.Settings
		} else if err == nil && !table.Has(history.Ledger) {
			err = fmt.Errorf("asof has recorded no run of %s; 'asof verify' checks any table", table.Relation)
		}
		return table, settings, err
	}
	settings, err := n.HistorySettings()
	if err = cmp.Or(n.Err, err); err != nil {
		return nil, settings, wrongCall{err}
	}
	table, err := history.Open(ctx, session, n.Relation.Place())
	return table, settings, err
}
