{{define "granted on trino"}}
select privilege_type, grantee from information_schema.table_privileges
where grantee <> current_user and table_schema = lower({{.Schema}}) and table_name = lower({{.Name}})
{{end}}

{{define "delete where exists"}}
delete from {{.Table}}
{{if .KeyIsList}}
where exists (select 1 from {{.Increment}} as increment where true {{- range .Key}} and increment.{{.}} = {{$.Table}}.{{.}}{{end}})
{{else}}
where ({{index .Key 0}}) in (select {{index .Key 0}} from {{.Increment}})
{{end}}
{{template "and" .Predicates}}
{{end}}
