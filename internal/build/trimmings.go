package build

import (
	"context"
	"errors"
	"fmt"

	"asof/internal/project/api"
	"asof/internal/project/document"
)

func (j *job) createIndexes(ctx context.Context) error {
	for i, index := range j.config.Get("indexes").Items() {
		columns := inParentheses(index.Get("columns").Texts())
		if columns == "" {
			return index.Errorf("an index needs columns, as in {columns: [id], unique: true}")
		}
		create := "create index"
		if index.Get("unique").Bool(false) {
			create = "create unique index"
		}
		// The index of the table that this one replaces keeps its name until the commit.
		name := j.session.Quote(api.MD5(fmt.Sprint(j.table(), i, j.project.InvocationID)))
		if err := j.exec(ctx, fmt.Sprintf("%s %s on %s %s", create, name, j.table(), columns)); err != nil {
			return index.Errorf("cannot create the index: %w", err)
		}
	}
	return nil
}

// persistDocs writes the descriptions as comments on the relation and its columns.
func (j *job) persistDocs(ctx context.Context) error {
	comment := func(on string, described *document.Value) error {
		text, err := j.project.Description(j.node, described)
		if err != nil || text == "" {
			return err
		}
		return j.exec(ctx, "comment on "+on+" is "+j.session.Literal(text))
	}
	if j.config.Get("persist_docs", "relation").Bool(false) {
		kind := "table "
		if name := j.node.Materialized(); name == "view" || name == "external" {
			kind = "view "
		}
		if err := comment(kind+j.table(), j.node.Properties); err != nil {
			return err
		}
	}
	described := j.node.Properties.Get("columns").Items()
	if !j.config.Get("persist_docs", "columns").Bool(false) || described == nil {
		return nil
	}
	columns, err := j.describe(ctx, j.table())
	for i := 0; i < len(described) && err == nil; i++ {
		if column, found := findColumn(columns, described[i].Get("name").Text()); found {
			err = comment("column "+j.table()+"."+j.session.Quote(column.Name), described[i])
		}
	}
	return err
}

// applyGrants only warns, as dbt-duckdb does: DuckDB has no users.
func (j *job) applyGrants(context.Context) error {
	if j.config.Get("grants").Bool(false) {
		j.project.Warn(errors.New("DuckDB has no users, so grants have no effect"))
	}
	return nil
}
