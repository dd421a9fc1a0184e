package build

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/project/api"
)

func postgresAdapter() adapter {
	return adapter{
		title: "PostgreSQL",
		materializations: map[string]materialization{
			materializedView: {build: (*job).buildMaterializedView, macros: materializedViewMacros},
		},
		hasOneDatabase: true, longestName: api.MaxNameLength,
		createTable: func(j *job) (before, after string) {
			if j.config.Get("unlogged").Bool(false) {
				return "create unlogged table ", ""
			}
			return "create table ", ""
		},
		// Views go with what they read.
		setsAside: true, cascade: " cascade", awaitTurn: render("await turn", nil), checkDrop: (*job).refuseCascadeIntoHistory,
		indexMethod: "btree", granted: "granted",
		keepsPromise: func(promised, built engine.Type) bool { return api.DriverType(promised) == api.DriverType(built) },
		strategy:     "delete+insert", deleteKeys: "delete in", mayMatchNulls: true, lengthensTexts: true, dependentsAreViews: true,
		plainJSON: "cast(%s as jsonb)", onlyReading: inReadOnlyTransaction,
	}
}

// inReadOnlyTransaction also sets the default, which covers what follows a commit among the statements.
func inReadOnlyTransaction(ctx context.Context, session engine.Session, _ string, run func() error) error {
	if _, err := session.Exec(ctx, "begin read only; set default_transaction_read_only = on"); err != nil {
		return err
	}
	failure := run()
	_, err := session.Exec(ctx, "commit; reset default_transaction_read_only")
	return cmp.Or(failure, err)
}

// refuseCascadeIntoHistory finds a history that inherits from the relation, or has a column of its row type.
func (j *job) refuseCascadeIntoHistory(ctx context.Context, relation api.Relation) error {
	type loss struct {
		table  engine.Relation
		column string
	}
	var losses []loss
	err := engine.Each(ctx, j.session, render("tables in cascade", j.session.Literal(relation.String())), func(row *sql.Rows) error {
		var l loss
		err := row.Scan(&l.table.Schema, &l.table.Name, &l.column)
		losses = append(losses, l)
		return err
	})
	if err != nil {
		return err
	}
	for _, l := range losses {
		isHistory, err := j.isHistory(ctx, l.table)
		switch {
		case err != nil:
			return err
		case isHistory && l.column == "":
			return fmt.Errorf("dropping the old %s would take the history %s with it; detach that table from it first", relation.Place(), l.table)
		case isHistory:
			return fmt.Errorf("dropping the old %s would take the column %s of the history %s, whose type depends on it; "+
				"change that column to another type, such as jsonb", relation.Place(), l.column, l.table)
		}
	}
	return nil
}

func (j *job) isHistory(ctx context.Context, table engine.Relation) (bool, error) {
	entries, err := j.session.Relations(ctx, table)
	if err != nil || slices.ContainsFunc(entries, func(e engine.Entry) bool { return e.Name == history.Ledger.Of(table.Name) }) {
		return err == nil, err
	}
	columns, err := j.describe(ctx, table.SQL(j.session))
	return slices.ContainsFunc(j.metaColumnSets(), func(meta history.MetaColumns) bool { return hasMetaColumns(engine.Names(columns), meta) }), err
}
