{{define "from tables" -}}
from {{.D.Quote .R.Database}}.information_schema.tables
where table_schema = {{.D.Literal .R.Schema}}{{with .R.Name}} and table_name = {{$.D.Literal .}}{{end}} and table_type <> 'TEMPORARY TABLE'
{{- end}}

{{define "relations"}}
select table_name, table_type in ('VIEW', 'MATERIALIZED VIEW'), table_type = 'MATERIALIZED VIEW'
{{template "from tables" .}}
{{end}}

{{define "comment"}}
select coalesce(comment, '') {{template "from tables" .}}
{{end}}

{{define "kind and comment"}}
select case when is_transient = 'YES' then 'transient' else '' end, coalesce(comment, '') {{template "from tables" .}}
{{end}}

{{define "no rows"}}
select * from ({{.}}
) limit 0
{{end}}

{{define "version"}}
select system$last_change_commit_time({{.}})
{{end}}
