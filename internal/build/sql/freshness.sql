{{define "latest load"}}
select max({{.Field}}
) as max_loaded_at
from {{.Source}}
{{- with .Filter}}
where {{.}}
{{- end}}
{{end}}

{{define "latest load by query"}}
select (
{{.}}
) as max_loaded_at
{{end}}
