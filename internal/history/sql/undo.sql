{{define "measure"}}
select count(*), count(case when {{.IsOpen}} and ({{range $i, $part := .Key}}{{if $i}} or {{end}}{{.SQL}} is not null{{end}}) then 1 end)
from {{.From}}
{{end}}

{{define "past runs"}}
select run, kind, run_at, outcome, source, detail, new_keys, changed_keys, overwritten_keys, deleted_keys, unchanged_keys
from {{.Ledger}}
where outcome <> 'refused' and {{template "is of the present table" .}}
order by run
{{end}}

{{define "journaled keys"}}
select distinct key_text from {{.Journal}} where holds = 'key' and run in ({{.Runs}})
{{end}}

{{/* What the run left alone of each key, with the version that it closed open again and the overwritten values back, and then the rows that it replaced. */}}
{{define "rows before a run"}}
{{with .Kept -}}
select {{join . ",\n  "}}
from {{$.Rows}} as t
left join (
  select key_text as {{$.Own}}key, since as {{$.Own}}since, detail as {{$.Own}}end from {{$.Journal}} where run = {{$.Entry.Run}} and holds = 'key'
) as written on {{$.Own}}key = {{$.KeyText}}
{{- with $.Overwritten}}
left join (
  select key_text as {{$.Own}}owner, {{join . ", "}} from {{$.Journal}} where run = {{$.Entry.Run}} and holds = 'version'
) as overwritten on {{$.Own}}owner = {{$.Own}}key
{{- end}}
where {{$.Own}}key is null or {{$.Own}}since is not null and coalesce({{$.From}} < {{$.Own}}since, true)
{{- if $.Images}}
union all
{{end}}
{{- end}}
{{- with .Images -}}
select {{join . ",\n  "}}
from {{$.Journal}} where run = {{$.Entry.Run}} and holds = 'version'
{{- end}}
{{end}}

{{define "restore events"}}
insert into {{.Log}} ({{join .Names ", "}})
select {{join .Values ", "}}
from {{.Journal}} where run = {{.Run}} and holds = 'event' and {{.RunSlot}} in ({{.Runs}})
{{end}}

{{define "mark runs"}}
update {{.Ledger}}
set outcome = {{if .Undone}}case when outcome = 'created' then 'created, undone' else 'undone' end
  {{- else}}case when outcome = 'created, undone' then 'created' when kind = 'repair' then 'done' else 'recorded' end{{end}}
where run in ({{.Runs}})
{{end}}
