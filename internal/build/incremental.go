package build

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/project"
	"asof/internal/report"
)

func (j *job) strategy() string {
	name := j.config.Get("incremental_strategy").Text()
	if name == "" || name == "default" {
		return j.adapter.strategy
	}
	return name
}

func (j *job) onSchemaChange() string {
	return cmp.Or(j.config.Get("on_schema_change").Text(), "ignore")
}

func (j *job) checkIncremental() error {
	if !slices.Contains([]string{"append", "delete+insert", "merge"}, j.strategy()) {
		return j.config.Get("incremental_strategy").Errorf("asof cannot run the incremental strategy %s; it has append, delete+insert and merge", j.strategy())
	}
	for _, key := range []string{"merge_update_condition", "merge_insert_condition", "merge_update_set_expressions"} {
		if value := j.config.Get(key); value.Bool(false) && !j.adapter.extendsMerge {
			j.project.Warn(value.Errorf("%s is for DuckDB, and has no effect on %s", key, j.adapter.title))
			j.config = j.config.Without(key)
		}
	}
	for _, key := range []string{"merge_clauses", "merge_on_using_columns"} {
		if value := j.config.Get(key); value.Bool(false) && j.strategy() == "merge" {
			return value.Errorf("asof cannot follow %s; it merges on unique_key", key)
		}
	}
	if j.config.Get("merge_update_columns").Bool(false) && j.config.Get("merge_exclude_columns").Bool(false) {
		return j.config.Get("merge_exclude_columns").Errorf("set merge_update_columns or merge_exclude_columns, not both")
	}
	if !slices.Contains([]string{"ignore", "fail", "append_new_columns", "sync_all_columns"}, j.onSchemaChange()) {
		j.project.Warn(j.config.Get("on_schema_change").Errorf(
			"on_schema_change is %q, which counts as ignore; there are also fail, append_new_columns and sync_all_columns", j.onSchemaChange()))
		j.config = j.config.Without("on_schema_change")
	}
	return nil
}

func (j *job) buildIncremental(ctx context.Context) error {
	// The model has asked is_incremental of the database as it is now, so this must too.
	if err := j.lookAgain(ctx); err != nil {
		return err
	}
	if j.stored != "table" || j.isFullRefresh() {
		return j.buildTable(ctx)
	}
	return j.transaction(ctx, j.checkContract, j.addIncrement)
}

// increment is what the templates in sql/incremental.sql are given.
type increment struct {
	Table, Increment string
	Key              []string
	// KeyIsList is set even for a list of one, which dbt treats apart from a plain key.
	KeyIsList                        bool
	Predicates, Columns, Assignments []string
	UpdateIf, InsertIf               []string
	// Equals compares the keys of a merge.
	Equals string
}

func (j *job) addIncrement(ctx context.Context) error {
	scratch, createAs := j.session.Scratch(j.place(), "increment")
	if err := j.createAs(ctx, createAs, j.result.SQL); err != nil {
		return err
	}
	columns, err := j.followSchemaChange(ctx, scratch)
	if err != nil {
		return err
	}
	key := j.config.Get("unique_key")
	in := increment{
		Table: j.table(), Increment: scratch, Columns: j.quoted(columns),
		Key: slices.DeleteFunc(key.Texts(), func(part string) bool { return part == "" }), KeyIsList: key.IsList(),
		Predicates:  j.config.Get("predicates").Or(j.config.Get("incremental_predicates")).Texts(),
		Assignments: j.assignments(columns),
		UpdateIf:    j.config.Get("merge_update_condition").Texts(), InsertIf: j.config.Get("merge_insert_condition").Texts(),
		Equals: "=",
	}
	if j.adapter.mayMatchNulls && !in.KeyIsList && j.project.Root.Settings.Get("flags", "enable_truthy_nulls_equals_macro").Bool(false) {
		in.Equals = "is not distinct from"
	}
	write := "append"
	if j.strategy() == "merge" && len(in.Key)+len(in.InsertIf) > 0 { // Snowflake takes no merge on false
		write = "merge"
	} else if j.strategy() == "delete+insert" && len(in.Key) > 0 {
		if err := j.execUsers(ctx, render(j.adapter.deleteKeys, in)); err != nil {
			return err
		}
	}
	if j.result.Rows, err = j.session.Exec(ctx, render(write, in)); err != nil {
		return project.WithDetail(err)
	}
	j.result.Message = report.Counted(j.result.Rows, "row")
	return j.exec(ctx, "drop table "+scratch)
}

// assignments are what a merge sets in a row that it finds.
func (j *job) assignments(columns []string) []string {
	var assignments []string
	expressions := j.config.Get("merge_update_set_expressions")
	for _, field := range expressions.Fields() {
		assignments = append(assignments, field.Key+" = "+field.Value.Text())
	}
	unquoted := func(names []string) []string {
		for i, name := range names {
			names[i] = strings.Trim(name, `"`)
		}
		return names
	}
	if chosen := j.config.Get("merge_update_columns").Texts(); chosen != nil {
		all := columns
		columns = unquoted(chosen)
		for i, name := range columns { // a name may be in another letter case
			if at := engine.IndexOfName(all, name); at >= 0 {
				columns[i] = all[at]
			}
		}
	}
	left := unquoted(append(j.config.Get("merge_exclude_columns").Texts(), expressions.Keys()...))
	for _, name := range columns {
		if !engine.HasName(left, name) {
			assignments = append(assignments, fmt.Sprintf("%s = DBT_INTERNAL_SOURCE.%[1]s", j.session.Quote(name)))
		}
	}
	return assignments
}
