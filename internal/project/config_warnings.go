package project

import (
	"slices"
	"strings"

	"asof/internal/project/document"
	"asof/internal/suggest"
)

const knownConfigKeys = `access alias batch_size begin check_cols column_types concurrent_batches contract csv_read_options
database dbt_valid_to_current delimiter docs enabled event_time fast format freshness full_refresh grants group hard_deletes
incremental_predicates incremental_strategy indexes invalidate_hard_deletes json_read_options location lookback materialized
merge_clauses merge_exclude_columns merge_insert_condition merge_on_using_columns merge_returning_columns merge_update_columns
merge_update_condition merge_update_set_expressions meta on_configuration_change on_schema_change options packages
parquet_read_options persist_docs plugin post-hook pre-hook predicates quote_columns quoting schema snapshot_meta_column_names
sql_header static_analysis strategy tags target_database target_schema unique_key unlogged updated_at
automatic_clustering cluster_by copy_grants query_tag secure snowflake_warehouse table_format tmp_relation_type transient
file_format on_table_exists properties view_security`

// warnOfUnknownKeys only warns, and once for each key, because a project's own macros may read any.
func (p *Project) warnOfUnknownKeys() {
	seen := map[string]bool{}
	for _, n := range p.Nodes {
		for _, field := range n.Config.Fields() {
			if n.Package != p.Root || !n.Kind.IsBuilt() || seen[field.Key] {
				continue
			}
			if seen[field.Key] = true; !isKnownConfigKey(field.Key) {
				hint := suggest.NearestHint(field.Key, strings.Fields(knownConfigKeys))
				p.Warn(field.Value.Errorf("asof does not know the config %q, so only macros can act on it%s", field.Key, hint))
			}
		}
	}
}

func isKnownConfigKey(key string) bool {
	for known := range strings.FieldsSeq(knownConfigKeys) {
		if known == key {
			return true
		}
	}
	return false
}

// warnOfUnusedPaths finds configs that reach no node: under a misspelt folder, or under a mapping such as meta that lacks its +.
func (p *Project) warnOfUnusedPaths() {
	var walk func(level *document.Value, path []string, nodes []*Node)
	walk = func(level *document.Value, path []string, nodes []*Node) {
		for _, field := range level.Fields() {
			if isSetting(field) || field.Value.IsNull() {
				continue
			}
			depth, below := len(path)-1, append(slices.Clip(path), field.Key)
			reached := slices.DeleteFunc(slices.Clone(nodes), func(n *Node) bool { return depth >= len(n.FQN) || n.FQN[depth] != field.Key })
			switch {
			case len(reached) > 0:
				walk(field.Value, below, reached)
			case isKnownConfigKey(field.Key):
				p.Warn(field.Value.Errorf("%s is read as a folder; write +%[1]s to set the config", field.Key))
			default:
				p.Warn(field.Value.Errorf("the configs under %s apply to nothing", strings.Join(below, ".")))
			}
		}
	}
	for _, kind := range []Kind{Model, Seed, Snapshot} {
		nodes := slices.DeleteFunc(slices.Concat(p.Nodes, p.Disabled), func(n *Node) bool { return n.Kind != kind })
		walk(p.Root.Settings.Get(kind.section()), []string{kind.section()}, nodes)
	}
}

// warnOfStrayConfigs finds a config that a property file has beside config, where dbt does not read it either.
func (p *Project) warnOfStrayConfigs() {
	for _, n := range p.Nodes {
		for _, field := range n.Properties.Fields() {
			if n.Package != p.Root || !n.Kind.IsBuilt() || slices.Contains(configsBeside(), field.Key) {
				continue
			}
			if isKnownConfigKey(field.Key) || slices.Contains(hookKeys(), field.Key) {
				p.Warn(field.Value.Errorf("%s has no effect here; move it under config", field.Key))
			}
		}
	}
}
