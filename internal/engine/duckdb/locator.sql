{{define "largest table"}}select coalesce(max(estimated_size), 0) from duckdb_tables(){{end}}

{{define "size and file"}}
select t.estimated_size, d.path
from duckdb_tables() as t join duckdb_databases() as d using (database_name)
where d.readonly and lower(t.table_name) = lower({{.Literal .Of.Name}})
  and lower(t.schema_name) = lower({{with .Of.Schema}}{{$.Literal .}}{{else}}current_schema(){{end}})
  and lower(t.database_name) = lower({{with .Of.Database}}{{$.Literal .}}{{else}}current_database(){{end}})
{{end}}

{{define "hashes"}}
select cast(hash({{range $i, $part := .Key}}{{if $i}}, {{end}}{{$.Exact .SQL .Type}}{{end}}) >> 32 as uinteger) as asof_hash, {{.RowID}} as asof_row
from {{.Table}} as t
{{end}}

{{define "write hashes"}}
copy ({{template "hashes" .}}) to {{.Literal .File}} (format parquet, compression uncompressed, dictionary_size_limit 0)
{{end}}

{{define "rows of the key"}}
select coalesce(string_agg(asof_row, ' '), '') from read_parquet({{.Literal .File}})
where asof_hash = cast(hash({{range $i, $part := .Key}}{{if $i}}, {{end}}cast({{.Value}} as {{$.TypeName .Type}}){{end}}) >> 32 as uinteger)
{{end}}

{{/* DuckDB skips blocks for one row id, but not for a list of them. */}}
{{define "located rows"}}
(select * from {{.Table}} where false{{range .Rows}}
union all select * from {{$.Table}} where {{$.RowID}} = {{.}}{{end}})
{{end}}
