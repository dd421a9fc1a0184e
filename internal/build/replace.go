package build

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/project/api"
)

// dbt's names for a relation on its way in and out, so that either tool clears up after the other.
const (
	incomingSuffix = "__dbt_tmp"
	outgoingSuffix = "__dbt_backup"
)

const (
	deadlockDetected = "40P01"
	deadlockRetries  = 3
)

func (r *run) onPostgres() bool { return r.project.Target.Type == api.Postgres }

// beside names a relation after the node's. A name too long for PostgreSQL keeps its suffix, and stays unlike any other's.
func (j *job) beside(suffix string) api.Relation {
	relation := j.node.Relation
	name := relation.Path[2]
	if room := api.MaxNameLength - len(suffix); j.onPostgres() && len(name) > room {
		name = strings.ToValidUTF8(name[:room-8], "") + api.MD5(name)[:8]
	}
	relation.Path[2] = name + suffix
	return relation
}

func kindAsSQL(kind string) string { return strings.ReplaceAll(kind, "_", " ") }

// dropping allows for a hook or a cascade that has dropped it already.
func dropping(kind string, relation api.Relation) string {
	return fmt.Sprintf("drop %s if exists %s cascade", kindAsSQL(kind), relation)
}

func renaming(kind string, from, to api.Relation) string {
	to.Omitted = [3]bool{true, true, false}
	return fmt.Sprintf("alter %s if exists %s rename to %s", kindAsSQL(kind), from, to)
}

// makeWay frees the node's name. On PostgreSQL views go with what they read, so
// the old relation is only renamed, and dropOutgoing takes it after the commit.
func (j *job) makeWay(ctx context.Context) error {
	switch {
	case j.stored == "":
		return nil
	case !j.onPostgres():
		return j.exec(ctx, dropping(j.stored, j.node.Relation))
	}
	if err := j.refuseCascadeIntoHistory(ctx, j.node.Relation); err != nil {
		return err
	}
	j.outgoing = j.stored
	return j.exec(ctx, renaming(j.stored, j.node.Relation, j.beside(outgoingSuffix)))
}

func (j *job) dropOutgoing(ctx context.Context) error {
	if j.outgoing == "" {
		return nil
	}
	return j.dropInTurn(ctx, j.outgoing, j.beside(outgoingSuffix))
}

// clearLeftovers drops what a run that was cut short left under the names that this one needs.
func (j *job) clearLeftovers(ctx context.Context) error {
	for _, suffix := range []string{incomingSuffix, outgoingSuffix} {
		leftover := j.beside(suffix)
		if kind := j.schemas[schemaOf(j.node)].kindOf(leftover.Place().Name); kind != "" && j.onPostgres() {
			if err := j.refuseCascadeIntoHistory(ctx, leftover); err != nil {
				return err
			}
			if err := j.dropInTurn(ctx, kind, leftover); err != nil {
				return err
			}
		}
	}
	return nil
}

// dropInTurn runs outside the node's transaction, so it holds no other lock and may simply be tried again.
func (j *job) dropInTurn(ctx context.Context, kind string, relation api.Relation) error {
	for try := 0; ; try++ {
		err := j.exec(ctx, render("await turn", nil)+dropping(kind, relation))
		if err == nil {
			return nil
		}
		if failure, ok := errors.AsType[*engine.Error](err); !ok || failure.Code != deadlockDetected || try == deadlockRetries {
			return fmt.Errorf("cannot drop the old %s %s: %w", kindAsSQL(kind), relation.Place(), err)
		}
	}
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
