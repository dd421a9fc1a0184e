{{define "values to erase"}}
select 1 as found{{range $i, $name := .Columns}}, cast({{.}} as {{$.Text}}) as c{{$i}}{{end}} from {{.Table}} where {{.Condition}}
{{end}}

{{define "erase rows"}}
delete from {{.Table}} where {{.Condition}}
{{end}}

{{define "erase columns"}}
update {{.Table}} set {{join .Columns " = null, "}} = null where {{.Condition}}
{{end}}

{{define "messages with examples"}}
select run, message from {{.}} where outcome = 'refused' or message like '%skipped: %'
{{end}}

{{define "erase messages"}}
update {{.Ledger}} set message = 'erased, since it may have quoted an erased key' where run in ({{.Runs}})
{{end}}

{{define "source less the erased"}}
select {{join .Selected ", "}}
from (
  select *{{template "erased hashes" .Erased}} from (
{{.Source}}
  ) as source
) as hashed
{{- with .Erased.In ""}}
where not ({{.}})
{{- end}}
{{end}}

{{define "erased hashes"}}{{range $i, $hash := .Ways}}, {{.}} as {{$.Own}}hash{{$i}}{{end}}{{end}}

{{define "erased and back"}}
select {{range .In.Keys}}{{.Stored}} as {{.Alias}}, {{end}}'erased_back' as damage
from (select *{{template "erased hashes" .Erased}} from {{.In.History}} as t) as t
where {{or (.Erased.In "") "false"}}
{{- range $column := .Columns}}{{with $.Erased.In .Name}}
  or ({{.}}) and t.{{$.In.Quote $column.Name}} is not null
{{- end}}{{end}}
{{end}}
