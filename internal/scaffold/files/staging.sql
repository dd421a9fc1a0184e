{{define "staging"}}
{{- with .Cell}}
-- As in asof track, padding is no change, and an empty cell is NULL.
with cells as (
    select {{template "trimmed" .}}
    from {{$.Source}}
)
{{end}}
select * {{- if .Casts}} replace (
{{- range $i, $cast := .Casts}}{{if $i}},{{end}}
    {{template "cast" $cast}} as {{.Column}}
{{- end}}
){{end}}
from {{if .Cell}}cells{{else}}{{.Source}}{{end}}
{{end}}

{{define "trimmed"}}nullif(nfc_normalize(regexp_replace({{.}}, '^[\s\pZ]+|[\s\pZ]+$', '', 'g')), ''){{end}}

{{define "cast"}}
{{- if .Wider -}}
if(cast(cast(cast({{.Column}} as {{.Type}}) as varchar) as {{.Wider}}) <> cast({{.Column}} as {{.Wider}}),
        error('{{.Type}} would round ' || {{.Column}} || '; widen the type here'),
        cast({{.Column}} as {{.Type}}))
{{- else if .IsText -}}
{{template "trimmed" .Column}}
{{- else if .IsTimestamp -}}
cast(cast({{.Column}} as timestamptz) as {{.Type}})
{{- else -}}
cast({{.Column}} as {{.Type}})
{{- end}}
{{- end}}
