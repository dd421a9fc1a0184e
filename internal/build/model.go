package build

import (
	"context"

	"asof/internal/project"
	"asof/internal/project/api"
)

func (j *job) buildView(ctx context.Context) error {
	return j.transaction(ctx, j.checkContract, func(ctx context.Context) error {
		return j.replaceWithView(ctx, j.result.SQL)
	})
}

func (j *job) replaceWithView(ctx context.Context, query string) error {
	if j.stored != "view" || j.onPostgres() { // which replaces a view only with one that has the same columns
		if err := j.makeWay(ctx); err != nil {
			return err
		}
	}
	return j.createAs(ctx, "create or replace view "+j.table()+" as", query)
}

func (j *job) buildTable(ctx context.Context) error {
	return j.transaction(ctx, j.checkContract, j.replaceTable, j.createIndexes)
}

func (j *job) replaceTable(ctx context.Context) error { return j.replace(ctx, "table", j.createTable) }

// replace builds beside a relation that exists, because the model may read it, and others may meanwhile.
func (j *job) replace(ctx context.Context, kind string, create func(context.Context, api.Relation) error) error {
	if j.stored == "" {
		return create(ctx, j.node.Relation)
	}
	incoming := j.beside(incomingSuffix)
	return steps(ctx,
		func(ctx context.Context) error {
			if j.onPostgres() { // clearLeftovers has seen to it
				return nil
			}
			return j.exec(ctx, dropping(kind, incoming))
		},
		func(ctx context.Context) error { return create(ctx, incoming) },
		j.makeWay,
		func(ctx context.Context) error { return j.exec(ctx, renaming(kind, incoming, j.node.Relation)) },
	)
}

func (j *job) createTable(ctx context.Context, table api.Relation) error {
	create := "create table " + table.String()
	if j.onPostgres() && j.config.Get("unlogged").Bool(false) {
		create = "create unlogged table " + table.String()
	}
	if j.hasContract() {
		return j.createContracted(ctx, create, table.String())
	}
	return j.createAs(ctx, create+" as", j.result.SQL)
}

// createAs keeps the query on the statement's first line, so that the engine's line numbers are the compiled file's.
func (j *job) createAs(ctx context.Context, words, query string) error {
	return j.execUsers(ctx, words+" ("+query+"\n)")
}

// lookAgain is for a model that builds on what is stored, which a hook or a cascade may have dropped since the run began.
func (j *job) lookAgain(ctx context.Context) error {
	entries, err := j.session.Relations(ctx, j.place())
	j.stored = ""
	if entry, found := project.FindEntry(j.session, entries, j.place().Name); found {
		j.stored = project.KindOf(entry)
	}
	return err
}
