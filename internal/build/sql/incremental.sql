{{/* The aliases in capitals are dbt's: a project's predicates and conditions use them. */}}

{{define "append"}}
insert into {{.Table}} ({{join .Columns ", "}})
select {{join .Columns ", "}} from {{.Increment}}
{{end}}

{{define "delete in"}}
delete from {{.Table}} as DBT_INTERNAL_DEST
where ({{join .Key ", "}}) in (select {{join .Key ", "}} from {{.Increment}} as DBT_INTERNAL_SOURCE)
{{template "and" .Predicates}}
{{end}}

{{define "delete using"}}
{{if .KeyIsList}}
delete from {{.Table}} as DBT_INCREMENTAL_TARGET
using {{.Increment}} as increment
where true {{- range .Key}} and increment.{{.}} = DBT_INCREMENTAL_TARGET.{{.}}{{end}}
{{else}}
delete from {{.Table}}
where ({{index .Key 0}}) in (select ({{index .Key 0}}) from {{.Increment}})
{{end}}
{{template "and" .Predicates}}
{{end}}

{{define "merge"}}
merge into {{.Table}} as DBT_INTERNAL_DEST
using {{.Increment}} as DBT_INTERNAL_SOURCE
on {{if .Key}}true{{else}}false{{end}} {{- range .Key}} and DBT_INTERNAL_SOURCE.{{.}} {{$.Equals}} DBT_INTERNAL_DEST.{{.}}{{end}}
{{template "and" .Predicates}}
when matched {{template "and" .UpdateIf}}
  then update set {{join .Assignments ", "}}
when not matched {{template "and" .InsertIf}}
  then insert ({{join .Columns ", "}}) values (DBT_INTERNAL_SOURCE.{{join .Columns ", DBT_INTERNAL_SOURCE."}})
{{end}}

{{define "and"}}{{range .}} and ({{.}}){{end}}{{end}}
