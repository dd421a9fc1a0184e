{{define "staging"}}
select * {{- if .Casts}} replace (
{{- range $i, $cast := .Casts}}{{if $i}},{{end}}
    {{template "cast" $cast}} as {{.Column}}
{{- end}}
){{end}}
from {{.Source}}
{{end}}

{{define "cast"}}
{{- if .Wider -}}
if(cast({{.Column}} as {{.Type}}) <> cast({{.Column}} as {{.Wider}}),
        error('{{.Type}} would round ' || {{.Column}} || '; widen the type here'),
        cast({{.Column}} as {{.Type}}))
{{- else -}}
cast({{.Column}} as {{.Type}})
{{- end}}
{{- end}}
