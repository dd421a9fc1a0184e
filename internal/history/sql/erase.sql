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
  select *{{range $i, $hash := .Ways}}, {{.}} as {{$.Own}}hash{{$i}}{{end}} from (
{{.Source}}
  ) as source
) as hashed
{{- with .IsErased}}
where not ({{.}})
{{- end}}
{{end}}
