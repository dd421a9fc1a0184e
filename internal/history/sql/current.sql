{{define "create current"}}
create table {{.Name}} as
{{template "live versions" .}}
{{end}}

{{define "clear current"}}
delete from {{.Name}}
{{- if not .AllKeys}}
where {{.ID}} in ({{with .Rebuild}}select version_id from {{.Stored}}{{else}}select closed_id from {{.Differences}} where outcome is not null{{end}})
{{- end}}
{{end}}

{{define "fill current"}}
insert into {{.Name}} ({{join .Kept ", "}})
{{template "live versions" .}}
{{end}}

{{define "live versions" -}}
select {{.Selected}}
from {{.History}} as t
where {{.IsLive}} and ({{range $i, $key := .Keys}}{{if $i}} or {{end}}{{.Indexed}} is not null{{end}})
{{- if not .AllKeys}}
  and t.{{.ID}} in ({{with .Rebuild}}select version_id from {{.Rebuilt}}
    {{- else}}select case when outcome = 'overwritten' then closed_id else version_id end from {{.Changes}} as c{{end}})
{{- end}}
{{- end}}
