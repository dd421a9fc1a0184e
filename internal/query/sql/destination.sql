{{define "result"}}
select {{range $i, $name := .Columns}}{{if $i}}, {{end}}{{$.D.Quote $name}}{{end}}
from {{.From}}
{{- if and .Ordered .Order}}
order by {{.Order}}
{{- end}}
{{end}}

{{define "build"}}
{{with .CreateSchema}}{{.}};{{end}}
create {{.Kind}} {{.Built}} as
{{.Query}}
{{end}}

{{define "put in place"}}
{{range .SetAside}}{{.SQL}};{{end}}
{{with .Old}}drop {{$.OldKind}} {{.}};{{end}}
comment on {{.Kind}} {{.Built}} is {{.Comment}};
alter {{.Kind}} {{.Built}} rename to {{.Name}}
{{- range .Restore}};
{{.SQL}}{{end}}
{{end}}

{{define "duckdb comment"}}
select coalesce(comment, '')
from (
  select database_name, schema_name, table_name, comment from duckdb_tables()
  union all
  select database_name, schema_name, view_name, comment from duckdb_views()
)
where database_name = current_database()
  and lower(schema_name) = lower({{with .Relation.Schema}}{{$.D.Literal .}}{{else}}current_schema(){{end}})
  and table_name = {{.D.Literal .Relation.Name}}
{{end}}

{{define "postgres comment"}}
select coalesce(obj_description(cast({{.D.Literal .SQL}} as regclass), 'pg_class'), '')
{{end}}

{{define "copy to parquet"}}
copy (
{{.Query}}
) to {{.Path}} (format parquet, use_tmp_file false, preserve_order false)
{{end}}
