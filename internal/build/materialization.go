package build

import (
	"context"
	"strings"

	"asof/internal/project"
)

// materialization is one way to build a node.
type materialization struct {
	// check refuses a config that the materialization cannot follow. It may be nil.
	check func(*job) error
	build func(*job, context.Context) error
	// macros are dbt's own for this work, which a project may not override.
	macros string
	// createsInPlace is set where dbt's first run makes the table under its final name.
	createsInPlace bool
}

const (
	sharedMacros = " run_hooks apply_grants get_grant_sql get_revoke_sql get_create_index_sql"
	viewMacros   = sharedMacros + " create_view_as get_create_view_as_sql"
	tableMacros  = sharedMacros + " create_table_as get_create_table_as_sql"
	seedMacros   = sharedMacros + " should_full_refresh create_csv_table reset_csv_table load_csv_rows get_seed_column_quoted_csv"

	materializedViewMacros = sharedMacros + " should_full_refresh get_create_materialized_view_as_sql refresh_materialized_view"

	externalMacros    = tableMacros + " write_to_file external_location"
	incrementalMacros = tableMacros + ` should_full_refresh get_merge_sql get_delete_insert_merge_sql get_insert_into_sql
		get_incremental_default_sql get_incremental_append_sql get_incremental_merge_sql get_incremental_delete_insert_sql
		get_merge_update_columns process_schema_changes check_for_schema_changes sync_column_schemas alter_relation_add_remove_columns`
	snapshotMacros = sharedMacros + ` strategy_dispatch snapshot_check_strategy snapshot_timestamp_strategy
		snapshot_check_all_get_existing_columns snapshot_hash_arguments snapshot_get_time current_timestamp
		build_snapshot_table build_snapshot_staging_table snapshot_staging_table snapshot_merge_sql post_snapshot create_columns
		get_snapshot_table_column_names get_dbt_valid_to_current unique_key_fields unique_key_join_on unique_key_is_null unique_key_is_not_null`
)

// materialization returns the node's, or why asof would not build it as dbt does.
func (j *job) materialization() (how materialization, err error) {
	switch name := j.node.Materialized(); {
	case j.node.Kind == project.Snapshot:
		how = materialization{build: (*job).takeSnapshot, macros: snapshotMacros, createsInPlace: true}
	case j.node.Kind == project.Seed && name == "seed":
		how = materialization{build: (*job).loadSeed, macros: seedMacros, createsInPlace: true}
	case j.node.Kind == project.Seed:
		return how, j.config.Get("materialized").Errorf("a seed cannot be materialized as %s", name)
	case name == "view":
		how = materialization{build: (*job).buildView, macros: viewMacros}
	case name == "table":
		how = materialization{build: (*job).buildTable, macros: tableMacros}
	case name == "incremental":
		how = materialization{check: (*job).checkIncremental, build: (*job).buildIncremental, macros: incrementalMacros, createsInPlace: true}
	case j.adapter.materializations[name].build != nil:
		how = j.adapter.materializations[name]
	default:
		return how, j.config.Get("materialized").Errorf("asof cannot run the materialization %q; it has view, table, incremental, "+
			"ephemeral and external on DuckDB, and materialized_view in place of external on PostgreSQL", name)
	}
	if how.check != nil {
		if err := how.check(j); err != nil {
			return how, err
		}
	}
	return how, j.project.CheckNotOverridden(j.node, strings.Fields(how.macros))
}
