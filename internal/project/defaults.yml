# What templates find in a node's config where the project sets nothing.
all: {enabled: true, tags: [], meta: {}}
sql: {alias: null, schema: null, database: null, group: null}
built:
  pre-hook: []
  post-hook: []
  persist_docs: {}
  quoting: {}
  column_types: {}
  grants: {}
  packages: []
  docs: {show: true, node_color: null}
  contract: {enforced: false, alias_types: true}
  full_refresh: null
  unique_key: null
  incremental_strategy: null
  on_schema_change: ignore
  on_configuration_change: apply
  event_time: null
model: {access: protected}
seed: {delimiter: ",", quote_columns: null}
snapshot: {strategy: null, updated_at: null, check_cols: null, target_schema: null, target_database: null, dbt_valid_to_current: null}
test:
  schema: dbt_test__audit
  severity: ERROR
  warn_if: "!= 0"
  error_if: "!= 0"
  fail_calc: count(*)
  where: null
  limit: null
  store_failures: null
  store_failures_as: null
source:
  loaded_at_field: null
  freshness: {warn_after: {count: null, period: null}, error_after: {count: null, period: null}, filter: null}
