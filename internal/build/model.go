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
	if j.stored != "view" || !j.adapter.replacesAnyView {
		if err := j.makeWay(ctx); err != nil {
			return err
		}
	}
	return j.createAs(ctx, "create or replace "+j.words(j.adapter.viewKind)+"view "+j.table()+j.words(j.adapter.viewWords)+" as", query)
}

// words are none where the adapter has no such function.
func (j *job) words(spell func(*job) string) string {
	if spell == nil {
		return ""
	}
	return spell(j)
}

func (j *job) buildTable(ctx context.Context) error {
	if keeps := j.adapter.keepsStored; keeps != nil && j.stored == "table" && keeps(j) {
		return j.transaction(ctx)
	}
	return j.transaction(ctx, j.checkContract, j.replaceTable, j.createIndexes)
}

func (j *job) replaceTable(ctx context.Context) error {
	if err := j.replace(ctx, "table", j.createTable); err != nil {
		return err
	}
	return j.execUsers(ctx, j.words(j.adapter.finishTable))
}

// replace builds beside a relation that exists, because the model may read it, and others may meanwhile.
func (j *job) replace(ctx context.Context, kind string, create func(context.Context, api.Relation) error) error {
	if j.stored == "" || j.stored == kind && j.adapter.replacesAnyTable {
		return create(ctx, j.node.Relation)
	}
	incoming := j.beside(incomingSuffix)
	return steps(ctx,
		func(ctx context.Context) error {
			if j.adapter.setsAside { // clearLeftovers has seen to it
				return nil
			}
			return j.exec(ctx, j.dropping(kind, incoming))
		},
		func(ctx context.Context) error { return create(ctx, incoming) },
		j.makeWay,
		func(ctx context.Context) error { return j.exec(ctx, j.renaming(kind, incoming, j.node.Relation)) },
	)
}

func (j *job) createTable(ctx context.Context, table api.Relation) error {
	before, after := j.tableWords()
	if j.hasContract() {
		return j.createContracted(ctx, table.String())
	}
	return j.createAs(ctx, before+table.String()+after+" as", j.result.SQL)
}

// tableWords stand before and after a new table's name and columns.
func (j *job) tableWords() (before, after string) {
	if j.adapter.createTable == nil {
		return "create table ", ""
	}
	return j.adapter.createTable(j)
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
