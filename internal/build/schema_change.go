package build

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/project"
)

// followSchemaChange alters the table as on_schema_change says, and returns the columns to write.
func (j *job) followSchemaChange(ctx context.Context, scratch string) ([]string, error) {
	stored, err := j.describe(ctx, j.table())
	if err != nil {
		return nil, err
	}
	incoming, err := j.describe(ctx, scratch)
	if err != nil {
		return nil, err
	}
	changes := compareColumns(stored, incoming)
	var longer []engine.Column
	if j.adapter.lengthensTexts {
		longer, changes.retyped = j.longerTexts(stored, changes.retyped)
	}
	switch mode := j.onSchemaChange(); {
	case mode == "ignore" && changes.removed != nil && (j.strategy() != "merge" || !j.adapter.extendsMerge):
		return nil, fmt.Errorf("the model no longer has %s; set on_schema_change, or pass --full-refresh", strings.Join(engine.Names(changes.removed), ", "))
	case mode == "ignore":
		kept := slices.DeleteFunc(engine.Names(stored), func(name string) bool { return engine.HasName(engine.Names(changes.removed), name) })
		return kept, j.retype(ctx, longer, true)
	case mode == "fail" && changes.String() != "":
		return nil, fmt.Errorf("the model's columns differ from its table's (%s), and on_schema_change is fail; change that, or pass --full-refresh", changes)
	case mode == "append_new_columns":
		changes.removed, changes.retyped = nil, nil
	}
	if err := steps(ctx,
		func(ctx context.Context) error { return j.retype(ctx, longer, true) },
		func(ctx context.Context) error { return j.retype(ctx, changes.retyped, false) }, // as in dbt
	); err != nil {
		return nil, err
	}
	var statements []string
	for _, column := range changes.added {
		statements = append(statements, fmt.Sprintf("alter table %s add column %s %s", j.table(), j.session.Quote(column.Name), j.session.TypeName(column.Type)))
	}
	for _, column := range changes.removed {
		statements = append(statements, fmt.Sprintf("alter table %s drop column %s", j.table(), j.session.Quote(column.Name)))
	}
	return engine.Names(incoming), project.WithDetail(j.exec(ctx, statements...))
}

// longerTexts picks out the texts that need more room, which they get whatever on_schema_change says, and returns the other changes of type.
func (j *job) longerTexts(stored, retyped []engine.Column) (longer, others []engine.Column) {
	isText := func(t engine.Type) bool { return t.Kind == engine.Text && t.Size >= 0 }
	for _, column := range retyped {
		switch old, _ := engine.FindColumn(stored, column.Name); {
		case !isText(old.Type) || !isText(column.Type):
			others = append(others, column)
		case !old.Type.Holds(column.Type) && !j.hasContract():
			longer = append(longer, column)
		}
	}
	return longer, others
}

// retype changes the types of columns, for which it drops the views that read them.
func (j *job) retype(ctx context.Context, columns []engine.Column, restoreViews bool) error {
	if columns == nil {
		return nil
	}
	if err := j.execUsers(ctx, j.adapter.awaitTurn); err != nil {
		return err
	}
	plan, restore, err := j.session.Dependents(ctx, j.place(), engine.Names(columns))
	for _, column := range columns {
		change := j.session.ChangeType(j.table(), j.session.Quote(column.Name), column.Type)
		if j.adapter.lengthensTexts && strings.HasPrefix(column.Type.Name, "character") { // a cast would cut a longer value short in silence
			change = fmt.Sprintf("alter table %s alter column %s type %s", j.table(), j.session.Quote(column.Name), column.Type.Name)
		}
		plan = append(plan, engine.Statement{SQL: change})
	}
	if restoreViews || !j.adapter.dependentsAreViews {
		plan = append(plan, restore...)
	}
	for i := 0; i < len(plan) && err == nil; i++ {
		err = j.exec(ctx, plan[i].SQL)
	}
	return project.WithDetail(err)
}
