package build

import (
	"context"
	"fmt"
)

func (j *job) buildView(ctx context.Context) error {
	return j.transaction(ctx, j.checkContract, func(ctx context.Context) error {
		return j.replaceWithView(ctx, j.result.SQL)
	})
}

func (j *job) replaceWithView(ctx context.Context, query string) error {
	if j.stored == "table" {
		if err := j.exec(ctx, j.dropStored()); err != nil {
			return err
		}
	}
	return j.createAs(ctx, "create or replace view "+j.table()+" as", query)
}

func (j *job) buildTable(ctx context.Context) error {
	return j.transaction(ctx, j.checkContract, j.replaceTable, j.createIndexes)
}

// replaceTable builds beside a table that exists, because the model may read it.
func (j *job) replaceTable(ctx context.Context) error {
	if j.stored == "" {
		return j.createTable(ctx, j.table())
	}
	beside, bare := j.node.Relation, j.node.Relation
	beside.Path[2] += "__dbt_tmp" // dbt's name, so that either tool clears up after the other
	bare.Omitted = [3]bool{true, true, false}
	if err := j.exec(ctx, "drop table if exists "+beside.String()); err != nil {
		return err
	}
	if err := j.createTable(ctx, beside.String()); err != nil {
		return err
	}
	return j.exec(ctx, j.dropStored(), "alter table "+beside.String()+" rename to "+bare.String())
}

func (j *job) createTable(ctx context.Context, table string) error {
	if j.hasContract() {
		return j.createContracted(ctx, table)
	}
	return j.createAs(ctx, "create table "+table+" as", j.result.SQL)
}

// createAs keeps the query on the statement's first line, so that the engine's line numbers are the compiled file's.
func (j *job) createAs(ctx context.Context, words, query string) error {
	return j.execUsers(ctx, words+" ("+query+"\n)")
}

// dropStored allows for a hook that has dropped it already.
func (j *job) dropStored() string {
	return fmt.Sprintf("drop %s if exists %s cascade", j.stored, j.table())
}
