package build

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/project"
)

// refuseToReplaceHistory keeps a model or a seed off a table that cannot be rebuilt.
func (j *job) refuseToReplaceHistory(ctx context.Context, schema *schema) error {
	if history.IsLedger(j.place().Name) {
		return fmt.Errorf("the name %s is kept for the ledger of a history; choose another", j.place().Name)
	}
	if j.stored != "table" {
		return nil
	}
	isHistory, err := j.looksLikeSnapshot(ctx)
	if err == nil && !isHistory && schema.kindOf(history.LedgerName(j.place().Name)) != "" {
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
// columns. A node that copies a snapshot has them too, and may be rebuilt.
func (j *job) looksLikeSnapshot(ctx context.Context) (bool, error) {
	stored, err := j.describe(ctx, j.table())
	if err != nil || !hasMetaColumns(engine.Names(stored)) || readsSnapshot(j.node, map[*project.Node]bool{}) {
		return false, err
	}
	if j.node.Kind == project.Seed {
		seed, err := j.readSeed()
		return err == nil && !hasMetaColumns(seed.names), err
	}
	built, err := j.session.Describe(ctx, j.result.SQL)
	return err == nil && !hasMetaColumns(engine.Names(built)), err
}

func hasMetaColumns(names []string) bool {
	meta := history.Defaults().Meta
	return !slices.ContainsFunc([]string{meta.ID, meta.UpdatedAt, meta.ValidFrom, meta.ValidTo}, func(name string) bool {
		return !containsFold(names, name)
	})
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

func readsSnapshot(n *project.Node, seen map[*project.Node]bool) bool {
	seen[n] = true
	return slices.ContainsFunc(n.Parents, func(parent *project.Node) bool {
		return parent.Kind == project.Snapshot || !seen[parent] && readsSnapshot(parent, seen)
	})
}
