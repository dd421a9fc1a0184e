{{define "schemas with a ledger"}}
select distinct table_schema
from information_schema.tables
where table_catalog = current_catalog and table_schema <> coalesce(current_schema, '') and lower(table_name) like {{.}}
order by 1
{{end}}
