package build

import (
	"cmp"
	"context"

	"asof/internal/engine"
	"asof/internal/project/document"
)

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
		kind := cmp.Or(map[string]string{"view": "view", "external": "view", materializedView: "materialized view"}[j.node.Materialized()], "table")
		if err := comment(kind+" "+j.table(), j.node.Properties); err != nil {
			return err
		}
	}
	described := j.node.Properties.Get("columns").Items()
	if !j.config.Get("persist_docs", "columns").Bool(false) || described == nil {
		return nil
	}
	columns, err := j.describe(ctx, j.table())
	for i := 0; i < len(described) && err == nil; i++ {
		if column, found := engine.FindColumn(columns, described[i].Get("name").Text()); found {
			err = comment("column "+j.table()+"."+j.session.Quote(column.Name), described[i])
		}
	}
	return err
}
