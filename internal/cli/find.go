package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/project"
	"asof/internal/query"
	"asof/internal/suggest"
	"asof/internal/track"
)

// findVersions is findHistory that also takes a view, or one of the project's models.
func (k *asker) findVersions(ctx context.Context, session engine.Session, name string) (*history.Table, history.Settings, error) {
	place, entry, err := k.findRelation(ctx, session, name)
	var table *history.Table
	switch n := k.node(name); {
	case err != nil:
	case entry.IsView:
		table, err = history.OpenView(ctx, session, place)
	case entry.Name != "" && n != nil && n.Kind != project.Snapshot:
		table, err = history.Open(ctx, session, place)
	default:
		return k.findHistory(ctx, session, name)
	}
	return table, history.Defaults(), err
}

// findRelation takes the name of a project's node, or of a table or a view. The entry is empty if there is none.
func (k *asker) findRelation(ctx context.Context, session engine.Session, name string) (engine.Relation, engine.Entry, error) {
	places := []engine.Relation{engine.ParseRelation(name), {Name: name}}
	if n := k.node(name); n != nil {
		places = []engine.Relation{n.Relation.Place()}
	}
	for _, place := range places {
		if entry, exists, err := query.FindEntry(ctx, session, place); exists || err != nil {
			return place.Beside(entry.Name), entry, err
		}
	}
	return places[0], engine.Entry{}, nil
}

// node finds a model, a seed or a snapshot by its name, or a source's table as source.table.
func (k *asker) node(name string) *project.Node {
	for _, n := range k.nodes() {
		if n.RelationName() != "" && (n.Kind != project.Source && n.Name == name || n.Label() == name) {
			return n
		}
	}
	return nil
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

// nodes loads the project, if there is one, on the first call.
func (k *asker) nodes() []*project.Node {
	if k.project == nil {
		return nil
	}
	k.load.Do(func() {
		if err := k.project.Load(); err != nil {
			k.say("warning: the project does not load, so its snapshots are known only as schema.table: %v", err)
		}
	})
	return k.project.Nodes
}

// findHistory takes the name of one of the project's snapshots, or of a table.
// The settings are for a table that asof has not recorded.
func (k *asker) findHistory(ctx context.Context, session engine.Session, name string) (*history.Table, history.Settings, error) {
	if n := k.snapshot(name); n != nil {
		table, settings, err := openSnapshot(ctx, session, n)
		if err == nil && !table.Exists() {
			err = fmt.Errorf("the snapshot %s has not been taken yet; run 'asof snapshot'", n.Name)
		}
		return table, settings, err
	}
	var snapshots []string
	for _, n := range k.nodes() {
		if n.Kind == project.Snapshot {
			snapshots = append(snapshots, n.Name)
		}
	}
	table, err := findTable(ctx, session, name, snapshots...)
	return table, history.Defaults(), err
}

func openSnapshot(ctx context.Context, session engine.Session, n *project.Node) (*history.Table, history.Settings, error) {
	settings, err := n.HistorySettings()
	if err = cmp.Or(n.Err, err); err != nil {
		return nil, settings, wrongCall{err}
	}
	table, err := history.Open(ctx, session, n.Relation.Place())
	return table, settings, err
}

// findTable takes a table's name, with or without its schema, or the name of the files it came from.
func findTable(ctx context.Context, session engine.Session, name string, alsoKnown ...string) (*history.Table, error) {
	candidates := []engine.Relation{{Name: name}, {Name: track.TableName(name)}}
	if qualified := engine.ParseRelation(name); qualified.Schema != "" {
		candidates = append([]engine.Relation{qualified}, candidates...)
	}
	for _, candidate := range candidates {
		if table, err := history.Open(ctx, session, candidate); err != nil || table.Exists() {
			return table, err
		}
	}
	known, err := history.List(ctx, session, engine.Relation{})
	if err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("there is no history named %q; %s", name, suggest.Hint(name, append(alsoKnown, known...)))
}
