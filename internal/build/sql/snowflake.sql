{{define "granted on snowflake"}}
select privilege_type, grantee from {{.Database}}.information_schema.table_privileges
where privilege_type <> 'OWNERSHIP' and grantee <> current_role() and table_schema = {{.Schema}} and table_name = {{.Name}}
{{end}}
