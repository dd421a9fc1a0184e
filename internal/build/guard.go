package build

import (
	"context"
	"fmt"
	"slices"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/project"
)

// refuseToReplaceHistory keeps a model or a seed off a table that cannot be rebuilt.
func (j *job) refuseToReplaceHistory(ctx context.Context, schema *schema) error {
	if history.IsCompanion(j.place().Name) {
		return fmt.Errorf("the name %s is kept for a table that stands beside a history; choose another", j.place().Name)
	}
	if j.stored != "table" {
		return nil
	}
	isHistory, err := j.looksLikeSnapshot(ctx)
	if err == nil && !isHistory && schema.kindOf(history.Ledger.Of(j.place().Name)) != "" {
		isHistory, err = j.isRecorded(ctx)
	}
	if isHistory {
		return fmt.Errorf("the %s %s would replace the history %s, which cannot be rebuilt; "+
			"give it another name or schema, or drop that table yourself", j.node.Kind, j.node.Label(), j.place())
	}
	return err
}

// isRecorded reports whether the ledger beside the table is about it, and not about one that was dropped.
func (j *job) isRecorded(ctx context.Context) (bool, error) {
	table, err := history.Open(ctx, j.session, j.place())
	if err != nil || table.Last == nil {
		return false, err
	}
	_, notHistory := table.Validity(table.Last.Settings)
	return notHistory == nil, nil
}

// looksLikeSnapshot finds a history that only dbt has written, by its meta
// columns. A copy of a snapshot has them too, and may be rebuilt.
func (j *job) looksLikeSnapshot(ctx context.Context) (bool, error) {
	stored, err := j.describe(ctx, j.table())
	if err != nil {
		return false, err
	}
	sets := j.metaColumnSets()
	i := slices.IndexFunc(sets, func(meta history.MetaColumns) bool { return hasMetaColumns(engine.Names(stored), meta) })
	if i < 0 {
		return false, nil
	}
	if j.node.Kind == project.Seed {
		seed, err := j.readSeed()
		return err == nil && !hasMetaColumns(seed.names, sets[i]), err
	}
	upstream := snapshotsAbove(j.node, map[*project.Node]bool{})
	if j.holdsOnlyVersionsOf(ctx, upstream, sets[i]) {
		return false, nil
	}
	built, err := j.session.Describe(ctx, j.result.SQL)
	return err == nil && !hasMetaColumns(engine.Names(built), sets[i]), project.WithDetail(err)
}

// holdsOnlyVersionsOf reports that each version in the node's table is also in one of the snapshots.
func (j *job) holdsOnlyVersionsOf(ctx context.Context, snapshots []*project.Node, meta history.MetaColumns) bool {
	ids := func(n *project.Node) string {
		return "select " + j.session.Quote(j.session.Fold(meta.ID)) + " from " + n.Relation.String()
	}
	query := ids(j.node)
	for _, snapshot := range snapshots {
		if _, unreadable := j.session.Describe(ctx, ids(snapshot)); unreadable == nil {
			query += " except " + ids(snapshot)
		}
	}
	var others int64
	return engine.Scan(ctx, j.session, "select count(*) from ("+query+") as others", &others) == nil && others == 0
}

func hasMetaColumns(names []string, meta history.MetaColumns) bool {
	return !slices.ContainsFunc([]string{meta.ID, meta.UpdatedAt, meta.ValidFrom, meta.ValidTo}, func(name string) bool {
		return !engine.HasName(names, name)
	})
}

func snapshotsAbove(n *project.Node, seen map[*project.Node]bool) (snapshots []*project.Node) {
	for _, parent := range n.Parents {
		if seen[parent] {
			continue
		}
		if seen[parent] = true; parent.Kind == project.Snapshot {
			snapshots = append(snapshots, parent)
		}
		snapshots = append(snapshots, snapshotsAbove(parent, seen)...)
	}
	return snapshots
}
