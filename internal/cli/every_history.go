package cli

import (
	"context"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/project"
)

// everyHistory names a project's snapshots, taken or not, and the histories tracked in its target's
// schema. Other schemas may be other people's there, so only without a project are they searched too.
func (k *asker) everyHistory(ctx context.Context, session engine.Session) (names []string, err error) {
	if k.project == nil {
		all, err := history.ListAll(ctx, session)
		for _, place := range all {
			names = append(names, place.String())
		}
		return names, err
	}
	tracked, err := history.List(ctx, session, engine.Relation{})
	for _, n := range k.nodes() {
		if n.Kind == project.Snapshot {
			names = append(names, n.Name)
			tracked = slices.DeleteFunc(tracked, func(name string) bool { return name == n.Name || name == n.Relation.Place().Name })
		}
	}
	slices.Sort(names)
	return append(names, tracked...), err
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
