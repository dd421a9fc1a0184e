{{/*
A run has one row that is its header, then rows for keys, then former rows. Since a key's
time in "since", the run wrote all that the key has; NULL stands for all time.
*/}}
{{define "create journal"}}
create table {{.Journal}} (run bigint, holds {{.Text}}, key_text {{.Text}}, since {{.TypeName .Clock}}, detail {{.Text}}
  {{- range .Slots}}, {{$.Quote .Name}} {{.Type}}{{end}})
{{end}}

{{define "note keys"}}
insert into {{.Journal}} (run, holds, key_text, since, detail)
select {{.Entry.Run}}, 'header', cast(null as {{.Text}}), cast(null as {{.TypeName .Clock}}), cast({{.Header}} as {{.Text}})
{{- with .Keys}}
union all
select {{$.Entry.Run}}, 'key', key_text, cast(since as {{$.TypeName $.Clock}}), cast(former_end as {{$.Text}})
from (
{{.}}
) as written
{{- end}}
{{end}}

{{define "keep images"}}
insert into {{.J.Journal}} (run, holds, key_text, {{join .Slots ", "}})
select {{.J.Entry.Run}}, '{{.Images.Kind}}', {{.Images.KeyText}}, {{join .Values ", "}}
from {{.Images.From}}
{{end}}

{{/*
A change starts later than every time that its key has, so that time alone finds the version that it
closed and the one that it opened. An open version may have ended in NULL even where others do not.
*/}}
{{define "continued keys" -}}
{{with .Plan -}}
select {{$.KeyText}} as key_text, c.starts_at as since, {{if .OpenEnd}}{{.TimeText (print "t." $.End)}}{{else}}null{{end}} as former_end
from {{.Changes}} as c
{{- if .OpenEnd}}
left join {{.History}} as t on {{.IsChangedRow}}
{{- end}}
{{- end}}
{{- end}}

{{define "keys that events continued" -}}
select {{.KeyText}} as key_text, since, null as former_end
from (
  select {{template "keys" .Plan}}, min(starts_at) as since from {{.Rebuild.Rebuilt}} where origin <> 'stored' group by {{template "keys" .Plan}}
) as c
{{- end}}

{{define "keys written to" -}}
{{with .Rebuild -}}
select {{template "keys" .}} from {{.Stored}} union select {{template "keys" .}} from {{.Rebuilt}}
{{- else -}}
select {{template "keys" .Plan}} from {{.Plan.Differences}} where outcome is not null
{{- end}}
{{- end}}

{{define "rewritten keys" -}}
select {{.KeyText}} as key_text, null as since, null as former_end from ({{template "keys written to" .}}) as c
{{- end}}

{{define "rows of the rewritten keys" -}}
{{$p := .Plan -}}
(select t.*{{range $p.Keys}}, {{.Indexed}} as {{$.Own}}{{.Alias}}{{end}} from {{$p.History}} as t) as t
join ({{template "keys written to" .}}) as c on {{$p.SameKeyAs (print "t." .Own) "c."}}
{{- end}}

{{define "a row of each key written to" -}}
(
  select {{range .Plan.Keys}}c.{{.Alias}} as {{$.Own}}{{.Alias}}, {{end}}{{range .Columns}}t.{{$.Plan.Quote .Name}}, {{end}}
    row_number() over (partition by {{range $i, $key := .Plan.Keys}}{{if $i}}, {{end}}c.{{.Alias}}{{end}} order by t.{{.End}} desc nulls first) as {{.Own}}age
  from {{template "rows of the rewritten keys" .}}
) as t
where {{.Own}}age = 1
{{- end}}

{{define "forget runs"}}
delete from {{.Journal}}
where run < {{.Call}}
  and run < (select min(run) from (select run from {{.Ledger}} where outcome <> 'refused' order by run desc limit {{.Reach}}) as reached)
{{end}}

{{define "journal entries"}}
select detail from {{.}} where holds = 'header' order by run
{{end}}

{{/* 10, 10.0 and 10.00 are one key, and so are 0 and -0. */}}
{{define "number as text" -}}
case when {{.}} in ('-0', '-0.0') then '0' when {{.}} like '%.%' and lower({{.}}) not like '%e%' then rtrim(rtrim({{.}}, '0'), '.') else {{.}} end
{{- end}}
