{{define "relations"}}
select table_name, table_type = 'VIEW' from {{.D.Quote .R.Database}}.information_schema.tables
where table_schema = {{.D.Literal .R.Schema}}
{{end}}

{{define "comment"}}
select coalesce(comment, '') from system.metadata.table_comments
where catalog_name = {{.D.Literal .R.Database}} and schema_name = {{.D.Literal .R.Schema}} and table_name = {{.D.Literal .R.Name}}
{{end}}

{{define "still running"}}
select count(*) from system.runtime.queries where starts_with(query, {{.}}) and state not in ('FINISHED', 'FAILED')
{{end}}

{{/* Whether the commit after the one that a run read is that run's. "replace" is a compaction. One that was rolled back is still listed. */}}
{{define "next commit fits"}}
select operation <> 'replace' and coalesce(element_at(summary, 'added-records'), '0') = '{{.Added}}'
from {{.Snapshots}}
where committed_at >= (select committed_at from {{.Snapshots}} where snapshot_id = {{.Base}}) and snapshot_id <> {{.Base}}
  and snapshot_id in (select snapshot_id from {{.Lineage}} where is_current_ancestor)
order by committed_at
limit 1
{{end}}

{{define "roll back"}}
call {{.D.Quote .R.Database}}.system.rollback_to_snapshot({{.D.Literal .R.Schema}}, {{.D.Literal .R.Name}}, {{.ID}})
{{end}}

{{define "count files"}}
select data_files + delete_files, delete_files, size from (
  select {{template "total" "data-files"}} as data_files, {{template "total" "delete-files"}} as delete_files, {{template "total" "files-size"}} as size
  from {{.Snapshots}} where snapshot_id = {{.Current}}
)
{{end}}

{{define "total"}}coalesce(cast(element_at(summary, 'total-{{.}}') as bigint), 0){{end}}
